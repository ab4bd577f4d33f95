"""A plain transformer, which learns from raw text and is saved in Hugging Face's format."""

import itertools
import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
import torch
import torch.nn.functional as F
from tokenizers import Regex, Tokenizer, pre_tokenizers
from torch import Tensor, nn

from perword.errors import PerwordError
from perword.models.checkpoint import find
from perword.models.request import Integers
from perword.models.syntactic.config import config_of
from perword.models.syntactic.dropout import RATE
from perword.models.tokenizer import Subwords
from perword.text.typography import as_displayed, as_model_sees, mostly_unspaced
from perword.training import subwords
from perword.training.plan import Plan
from perword.trees.lines import numbered_lines

_BOUNDARY = "<|endoftext|>"
_WORDS = r" ?[\p{L}\p{M}]+| ?\p{N}+| ?[^\s\p{L}\p{M}\p{N}]+"
_CHARACTERS_AT_ONCE = 2**20
_CHARACTERS_FOR_SUBWORDS = 10**8


class PlainTextRecipe:
    """Each line is a text. Texts are joined by end and start tokens, and cut into windows."""

    thread_safe = False  # transformers' dropout draws from the one global generator.

    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan, self.folder, self.window = plan, folder, plan.size.window

    def files(self) -> dict[str, str | bytes]:
        from transformers import GPTNeoXConfig

        size = self.plan.size.dimensions
        assert size
        tokenizer, boundary = self._tokenizer(size.vocabulary)
        settings = {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "model_max_length": self.window,
            **dict.fromkeys(["bos_token", "eos_token"], tokenizer.id_to_token(boundary)),
        }
        # Rotary positions, so that a text that began mid-window is read as one that opens it.
        config = GPTNeoXConfig(
            architectures=["GPTNeoXForCausalLM"],
            vocab_size=max(tokenizer.get_vocab().values()) + 1,
            hidden_size=size.width,
            num_hidden_layers=size.layers,
            num_attention_heads=size.heads,
            intermediate_size=4 * size.width,
            max_position_embeddings=self.window,
            hidden_dropout=RATE,
            use_parallel_residual=False,
            tie_word_embeddings=True,
            bos_token_id=boundary,
            eos_token_id=boundary,
        )
        return {
            "tokenizer.json": tokenizer.to_str(),
            "tokenizer_config.json": json.dumps(settings, indent=1),
            "config.json": config.to_json_string(),
        }

    def _tokenizer(self, size: int) -> tuple[Tokenizer, int]:
        if given := self.plan.tokenizer:
            borrowed = None if config_of(given) else Subwords(given)
            if borrowed is None or borrowed.start is None:
                raise PerwordError(
                    f"A transformer cannot use the subwords of {given.name}. Name a causal model "
                    "such as gpt2, or leave out --tokenizer."
                )
            return borrowed.tokenizer, borrowed.start
        # Each file has an equal part in the sample.
        most = _CHARACTERS_FOR_SUBWORDS // _CHARACTERS_AT_ONCE // len(self.plan.files) + 1
        samples = (itertools.islice(_texts(path, quiet=True), most) for path in self.plan.files)
        texts = (text for sample in samples for some in sample for text in some)
        split = pre_tokenizers.Split(Regex(_WORDS), "isolated")
        return subwords.learn(texts, split, size, _BOUNDARY), 0

    @cached_property
    def _subwords(self) -> Subwords:
        return Subwords(find(str(self.folder)))

    def sequences(self, files: list[Path]) -> Iterator[list[int]]:
        window, marks = self.window, (self._subwords.end, self._subwords.start)
        boundary = [token for token in dict.fromkeys(marks) if token is not None]
        waiting: list[int] = []
        for some in (some for path in files for some in _texts(path)):
            for encoding in self._subwords.tokenizer.encode_batch_fast(some):
                waiting += [*encoding.ids, *boundary]
            whole = len(waiting) - len(waiting) % window
            yield from (waiting[start : start + window] for start in range(0, whole, window))
            del waiting[:whole]
        if waiting:
            yield waiting

    def network(self) -> nn.Module:
        from transformers import GPTNeoXConfig, GPTNeoXForCausalLM

        return _Windows(GPTNeoXForCausalLM(GPTNeoXConfig.from_pretrained(self.folder)))

    def subwords_in(self, sequence: Sequence[int]) -> int:
        return len(sequence)

    def weights(self, network: nn.Module) -> dict[str, Tensor]:
        return dict(network.get_submodule("model").named_parameters())


class _Windows(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, sequences: Sequence[Integers], noise: torch.Generator | None = None
    ) -> Tensor:
        device, start = self.model.device, self.model.config.bos_token_id
        rows = [torch.from_numpy(sequence) for sequence in sequences]
        targets = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1).to(device)
        inputs = F.pad(targets[:, :-1].clamp(min=0), (1, 0), value=start)
        self.train(noise is not None)
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(noise.initial_seed() if noise else 0)
            states = self.model.base_model(inputs, use_cache=False).last_hidden_state
        output = self.model.get_output_embeddings().weight
        return F.cross_entropy(
            F.linear(states[targets >= 0], output), targets[targets >= 0], reduction="none"
        ).float()


def _texts(path: Path, quiet: bool = False) -> Iterator[list[str]]:
    """The file's lines, some at a time, with the typography that scoring will show the model."""
    seen = as_model_sees(pl.col("text"), mostly_unspaced(as_displayed(pl.col("text")), None))
    lines = (line for _, line in numbered_lines(path, _CHARACTERS_AT_ONCE, quiet=quiet))
    while True:
        some, characters = [], 0
        while characters < _CHARACTERS_AT_ONCE and (line := next(lines, None)) is not None:
            some.append(line)
            characters += len(line)
        if not some:
            return
        yield [text for text in pl.DataFrame({"text": some}).select(seen).to_series() if text]
