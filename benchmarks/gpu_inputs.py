"""Simulated texts and trees, and random models, for `gpu.py`. Nothing is downloaded."""

import functools
import itertools
import random

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

SYLLABLES = [c + v for c in "bcdfghjklmnprstvwz" for v in "aeiou"]
# The number of word types of each tag. Their frequencies follow Zipf's law.
TYPE_COUNTS = {"D": 8, "P": 20, "C": 4, "R": 10, "A": 10_000, "V": 15_000, "N": 40_000}
# Each label's expansions and their weights. Prepositions and conjunctions attach ambiguously.
RULES = {
    "S": {"NP VP": 8, "PP NP VP": 1, "S C S": 1.5},
    "NP": {"D N": 5, "D A N": 2, "N": 2, "R": 2, "N N": 1, "NP PP": 3, "NP C NP": 0.5},
    "VP": {"V NP": 4, "V": 1, "V NP PP": 2, "V PP": 2, "V S": 1, "V VP": 2, "VP C VP": 0.5},
    "PP": {"P NP": 1},
}
BOUNDARY_TOKEN = "<|endoftext|>"
GROUPED = {"num_attention_heads": 4, "num_key_value_heads": 2, "intermediate_size": 688}
SMALL = {"hidden_size": 256, "num_hidden_layers": 4, "num_attention_heads": 4}
# The model type, its settings, and the dtype of the checkpoint.
ARCHITECTURES = {
    "gpt2": ("gpt2", {"activation_function": "gelu_pytorch_tanh"}, torch.float32),
    "7b": ("llama", {"max_position_embeddings": 4096}, torch.bfloat16),
    "roberta": ("roberta", {"max_position_embeddings": 514}, torch.float32),
    "small gpt2": ("gpt2", {"n_embd": 256, "n_layer": 4, "n_head": 4}, torch.float32),
    "small gpt_neox": ("gpt_neox", SMALL | {"intermediate_size": 1024}, torch.float16),
    "small mistral": ("mistral", SMALL | GROUPED | {"sliding_window": 100}, torch.bfloat16),
    "small gemma2": ("gemma2", SMALL | GROUPED | {"vocab_size": 32_000}, torch.float32),
    "small roberta": ("roberta", SMALL | {"intermediate_size": 1024}, torch.float32),
}


@functools.cache
def build_lexicon():
    generator = random.Random(0)
    return {
        tag: (
            [
                "".join(generator.choices(SYLLABLES, k=1 + (rank + 1).bit_length() // 6))
                for rank in range(count)
            ],
            list(itertools.accumulate(1 / rank for rank in range(1, count + 1))),
        )
        for tag, count in TYPE_COUNTS.items()
    }


def simulate_phrase(label, generator, depth=0):
    """Return a bracketed tree and its words."""
    if label in TYPE_COUNTS:
        types, cumulative_weights = build_lexicon()[label]
        (word,) = generator.choices(types, cum_weights=cumulative_weights)
        return f"({label} {word})", [word]
    rules = RULES[label]
    (rule,) = generator.choices(list(rules), rules.values()) if depth < 12 else list(rules)[:1]
    trees, words = zip(
        *(simulate_phrase(child, generator, depth + 1) for child in rule.split()), strict=True
    )
    return f"({label} {' '.join(trees)})", [*itertools.chain(*words)]


def simulate_sentences(word_count, seed):
    """Return trees and sentences of 12 to 70 words, with about `word_count` words in all."""
    generator, trees, sentences = random.Random(seed), [], []
    while word_count > 0:
        tree, words = simulate_phrase("S", generator)
        if 12 <= len(words) <= 70:
            trees.append(f"{tree[:-1]} (. .))")
            sentences.append(" ".join(words) + ".")
            word_count -= len(words)
    return trees, sentences


def simulate_stories(word_count, seed):
    """Return texts of about 700 words, which fit GPT-2's window, as the peers need."""
    seeds = range(seed * 1000, seed * 1000 + word_count // 700)
    return [" ".join(simulate_sentences(680, story_seed)[1]) for story_seed in seeds]


@functools.cache
def train_tokenizer():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=20_000,
        special_tokens=[BOUNDARY_TOKEN, "<pad>", "<mask>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(simulate_sentences(200_000, seed=0)[1], trainer)
    return tokenizer.to_str()


def write_random_model(name, directory, device):
    """Save a model of `ARCHITECTURES` with random weights, and return its directory."""
    model_type, settings, dtype = ARCHITECTURES[name]
    tokenizer = Tokenizer.from_str(train_tokenizer())
    special = dict.fromkeys(["bos_token", "eos_token"], BOUNDARY_TOKEN) | {"pad_token": "<pad>"}
    if model_type == "roberta":
        boundary = (BOUNDARY_TOKEN, 0)
        tokenizer.post_processor = processors.RobertaProcessing(boundary, boundary)
        special |= {"mask_token": "<mask>", "cls_token": boundary[0], "sep_token": boundary[0]}
    directory = directory / name.replace(" ", "-")
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special)
    wrapped.save_pretrained(directory)
    config = transformers.AutoConfig.for_model(
        model_type, bos_token_id=0, eos_token_id=0, **settings
    )
    torch.manual_seed(0)
    with torch.device(device):
        get_loader(config).from_config(config, dtype=dtype).save_pretrained(directory)
    return directory


def get_loader(config):
    masked = config.model_type == "roberta"
    return transformers.AutoModelForMaskedLM if masked else transformers.AutoModelForCausalLM


def write_simulated_treebank(path, word_count):
    path.write_text("\n".join(simulate_sentences(word_count, seed=1)[0]), encoding="utf-8")
    return path
