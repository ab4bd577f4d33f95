"""Tiny models, and plain versions of them that read one action at a time in float64."""

import json
import math
import re
from dataclasses import dataclass, replace
from functools import cache

import pytest
import torch
import torch.nn.functional as F
import transformers
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

import perword as pw

from ..scoring.conftest import tiny  # noqa: F401


@pytest.fixture(scope="session")
def trained(simulated_trees, tiny, tmp_path_factory):  # noqa: F811
    """The folder of a kind, trained so briefly that many parses stay likely.

    "grammar from gpt2" is fine-tuned from a tiny random model of that family.
    """

    @cache
    def train(kind, steps=6):
        folder = tmp_path_factory.mktemp(kind) / "model"
        kind, _, base = kind.partition(" from ")
        options = {"pretrained": tiny(base), "batch": 256} if base else {"size": "tiny"}
        pw.train(kind, simulated_trees, folder, steps=steps, **options)
        if steps < 10:  # Biases and gains must differ from where they start, to be tested.
            noise = torch.Generator().manual_seed(0)
            weights = load_file(folder / "model.safetensors")
            shaken = {
                k: v + 0.1 * torch.randn(v.shape, generator=noise) for k, v in weights.items()
            }
            save_file(shaken, folder / "model.safetensors")
        return folder

    return train


@dataclass(frozen=True)
class Prefix:
    actions: tuple = ()
    log_probability: float = 0.0
    stack: tuple = ()
    phrases: tuple = ()
    """The slot and label of each open phrase."""
    next: object = None
    attention: object = None
    ended: float = 0.0
    read: tuple = ()


class Plain:
    """An action is `("(", label)`, `(")", label)` or `("w", subword)`."""

    def __init__(self, folder):
        self.config = json.loads((folder / "config.json").read_text())
        self.labels, self.subwords = self.config["labels"], self.config["subwords"]
        self.w = {k: v.double() for k, v in load_file(folder / "model.safetensors").items()}
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def spell(self, part):
        return [("w", index) for index in self.tokenizer.encode(part + " ").ids]

    def number(self, action):
        kind, which = action
        if kind == "w":
            return which
        return self.subwords + self.labels.index(which) + len(self.labels) * (kind == ")")

    def dense(self, name, x):
        return self.w[f"{name}.weight"] @ x + self.w.get(f"{name}.bias", 0)

    def start(self):
        return self.read(Prefix(), ("w", (self.config["base"] or {"start": 0})["start"]))

    def step(self, prefix, action, legal=None):
        total = prefix.log_probability + self.cost(prefix, action, legal)
        after = self.read(prefix, action)
        return replace(after, actions=(*prefix.actions, action), log_probability=total)

    def along(self, actions):
        prefixes = [self.start()]
        for action in actions:
            prefixes.append(self.step(prefixes[-1], action))
        return prefixes

    def legal(self, prefix, subword, most_in_a_row=8):
        kinds = "".join(kind for kind, _ in prefix.actions)
        found = [subword] if prefix.phrases else []
        if len(prefix.phrases) > 1 and kinds[-1] != "(":
            found.append((")", prefix.phrases[-1][1]))
        if not kinds.endswith("(" * most_in_a_row):
            found += [("(", label) for label in self.labels]
        return found


def contributions(x, a, v, output, bias, gain, shift):
    """The input plus the attention's output, and each key's size in it by each weighting."""
    heads = v.shape[1]
    f = torch.einsum("jhd,whd->jhw", v, output.reshape(len(x), heads, -1)) + bias / heads
    total = x + (a * f).sum((0, 1))
    u = a * f
    u[-1] += x / heads
    spread = (total.var(correction=0) + 1e-5).sqrt()
    normed = gain * (u - u.mean(-1, keepdim=True)) / spread + a * shift / heads
    sizes = {"raw": a, "norm": a * f, "residual": normed}
    return total, {name: size.norm(dim=-1) for name, size in sizes.items()}


class PlainTransformer(Plain):
    """A stack entry is its depth, and each layer's input there."""

    def cost(self, prefix, action, legal):
        return prefix.next[self.number(action)].item()

    def read(self, prefix, action):
        stack, phrases, composes = prefix.stack, prefix.phrases, self.config["network"] == "grammar"
        depth = len(phrases) + 1 if composes and stack else len(stack)
        if action[0] == "(":
            phrases += ((len(stack), action[1]),)
        elif action[0] == ")":
            phrases, slot = phrases[:-1], phrases[-1][0]
            if composes:
                depth -= 1
                stack = (*stack[:slot], self.forward(action, depth, stack[slot:])[0])
        entry, output, attention = self.forward(action, depth, stack)
        if not (composes and action[0] == ")"):
            stack += (entry,)
        logits = self.w["embedding.weight"] @ output + self.w["output_bias"]
        return Prefix(stack=stack, phrases=phrases, next=logits.log_softmax(0), attention=attention)

    def forward(self, action, depth, visible):
        x = self.w["embedding.weight"][self.number(action)]
        width, heads, inputs, attention = len(x), self.config["heads"], [], []
        rates = 10_000 ** (-torch.arange(0, width, 2).double() / width)
        most = 62 if self.config["network"] == "grammar" else 511
        relative = torch.tensor([depth - other for other, _ in visible] + [0]).clamp(-1, most)
        angles = relative[:, None] * rates
        for layer in range(self.config["layers"]):
            w = {
                k.split(".", 2)[2]: v for k, v in self.w.items() if k.startswith(f"layers.{layer}")
            }
            inputs.append(x)
            seen = torch.stack([states[layer] for _, states in visible] + [x])
            q, k, v = (seen @ w["qkv.weight"].T).view(len(seen), 3, heads, -1).unbind(1)
            r = (torch.cat([angles.sin(), angles.cos()], 1) @ w["position.weight"].T).view_as(k)
            scores = ((q[-1] + w["content_bias"][:, 0]) * k).sum(-1)
            scores += ((q[-1] + w["position_bias"][:, 0]) * r).sum(-1)
            a = (scores / math.sqrt(width / heads)).softmax(0)[..., None]
            gain, shift = w["attention_norm.weight"], w["attention_norm.bias"]
            total, sizes = contributions(x, a, v, w["output.weight"], w["output.bias"], gain, shift)
            attention.append(sizes)
            x = F.layer_norm(total, [width], gain, shift)
            x = x + self.dense(f"layers.{layer}.down", F.gelu(self.dense(f"layers.{layer}.up", x)))
            x = F.layer_norm(x, [width], w["mlp_norm.weight"], w["mlp_norm.bias"])
        return (depth, inputs), x, attention

    @staticmethod
    def attention_entropy(prefix, weighting="norm", layer=-1):
        others = prefix.attention[layer][weighting][:-1]
        shares = others / others.sum(0)
        entropy = -(shares * shares.log2()).sum().item()
        return entropy / math.log2(len(others)) if len(others) > 1 else 0.0


class Last(int):
    """The subword that ends a token."""


class PlainFineTuned(PlainTransformer):
    """transformers reads the whole prefix afresh. A stack entry is the number of a position."""

    def __init__(self, folder):
        super().__init__(folder)
        config = transformers.AutoConfig.for_model(**self.config["base"]["config"])
        self.model = transformers.AutoModelForCausalLM.from_config(
            config, attn_implementation="eager", dtype=torch.float64
        ).eval()
        self.model.requires_grad_(False)
        for name, parameter in self.model.named_parameters():
            bare = re.sub(r"^((transformer|gpt_neox|model|decoder)\.)*", "", name)
            parameter.copy_(self.w[bare.replace("embed_out", "lm_head")])
        self.states = []
        self.model.get_output_embeddings().register_forward_pre_hook(
            lambda _, inputs: self.states.append(inputs[0][0, -1])
        )
        words = self.model.get_input_embeddings().weight
        self.embedding = torch.cat([words, self.w.get("brackets.weight", words[:0])])
        pieces = [self.tokenizer.id_to_token(index) for index in range(self.subwords)]
        begins = re.compile(r"[Ġ▁,.;:!?%)\]}/'-]|</?s>|<unk>")
        self.continues = torch.tensor([not begins.match(piece) for piece in pieces])

    def spell(self, part):
        *ids, last = self.tokenizer.encode(" " + part).ids
        return [("w", index) for index in (*ids, Last(last))]

    def cost(self, prefix, action, legal):
        return super().cost(prefix, action, legal) - prefix.ended

    def step(self, prefix, action, legal=None):
        after = super().step(prefix, action, legal)
        if not isinstance(action[1], Last):
            return after
        ended = math.log(1 - after.next[: self.subwords][self.continues].exp().sum())
        return replace(after, log_probability=after.log_probability + ended, ended=ended)

    def read(self, prefix, action):
        stack, phrases, composes = prefix.stack, prefix.phrases, self.config["network"] == "grammar"
        read, number = prefix.read, self.number(action)
        if action[0] == "(":
            phrases += ((len(stack), action[1]),)
        elif action[0] == ")":
            phrases, slot = phrases[:-1], phrases[-1][0]
            if composes:
                read += ((number, slot, stack[slot:]),)
                stack = (*stack[:slot], len(read) - 1)
        read += ((number, len(stack), stack),)
        if not (composes and action[0] == ")"):
            stack += (len(read) - 1,)
        following, attention = self.forward(read)
        return Prefix(stack=stack, phrases=phrases, next=following, attention=attention, read=read)

    def forward(self, read):
        """Each position is an action, its place, and the earlier positions that it sees."""
        numbers, places, visible = zip(*read, strict=True)
        mask = torch.full((len(read), len(read)), -1e30, dtype=torch.float64)
        for row, seen in enumerate(visible):
            mask[row, [*seen, row]] = 0
        found = self.model(
            inputs_embeds=self.embedding[None, list(numbers)],
            position_ids=torch.tensor([places]).clamp(max=31),
            attention_mask=mask[None, None],
            output_attentions=True,
            output_hidden_states=True,
            use_cache=False,
        )
        following, state = found.logits[0, -1].double().log_softmax(0), self.states.pop()
        if self.labels:
            moves = self.dense("moves", state).log_softmax(0)
            closers = moves[-2].expand(len(self.labels))
            following = torch.cat([moves[-1] + following, moves[:-2], closers])
        seen, attention = [*visible[-1], len(read) - 1], []
        for layer, block in enumerate(getattr(self.model.base_model, "h", ())):
            if self.model.config.model_type == "gpt2":
                x, a = found.hidden_states[layer][0, seen], found.attentions[layer][0, :, -1, seen]
                v = block.attn.c_attn(block.ln_1(x)).view(len(x), 3, len(a), -1)[:, 2]
                output, norm = block.attn.c_proj, block.ln_2
                parts = (output.weight.T, output.bias, norm.weight, norm.bias)
                attention.append(contributions(x[-1], a.T[..., None], v, *parts)[1])
        return following, attention


class PlainRNNG(Plain):
    """A stack entry is its vector, and each layer's LSTM state."""

    def cell(self, name, x, state):
        h, c = state or (0 * x, 0 * x)
        gates = self.w[f"{name}.weight_ih"] @ x + self.w[f"{name}.weight_hh"] @ h
        i, f, g, o = (gates + self.w[f"{name}.bias_ih"] + self.w[f"{name}.bias_hh"]).chunk(4)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        return o.sigmoid() * c.tanh(), c

    def move(self, action):
        kind, which = action
        return self.labels.index(which) if kind == "(" else len(self.labels) + (kind == "w")

    def cost(self, prefix, action, legal):
        moves = self.dense("moves", prefix.next)
        total = (moves[[self.move(a) for a in legal]] if legal else moves).logsumexp(0)
        cost = moves[self.move(action)] - total
        if action[0] == "w":
            words = self.w["embedding.weight"][: self.subwords] @ prefix.next + self.w["word_bias"]
            cost += words.log_softmax(0)[action[1]]
        return cost.item()

    def read(self, prefix, action):
        stack, phrases = prefix.stack, prefix.phrases
        if action[0] == ")":
            phrases, slot = phrases[:-1], phrases[-1][0]
            stack, (label, *children) = stack[:slot], [vector for vector, _ in stack[slot:]]
            ends = []
            for name, order in (("rightward", children), ("leftward", children[::-1])):
                state = None
                for x in [label, *order]:
                    state = self.cell(name, x, state)
                ends.append(state[0])
            vector = self.dense("composition", torch.cat(ends)).relu()
        else:
            vector = self.w["embedding.weight"][self.number(action)] * self.config["width"] ** 0.5
            phrases += ((len(stack), action[1]),) * (action[0] == "(")
        x, states = vector, []
        for layer in range(self.config["layers"]):
            states.append(self.cell(f"cells.{layer}", x, stack[-1][1][layer] if stack else None))
            x = states[-1][0]
        summary = self.dense("summary", x).relu()
        return Prefix(stack=(*stack, (vector, states)), phrases=phrases, next=summary)


@pytest.fixture(scope="session")
def plain(trained):
    @cache
    def loop(kind):
        own = PlainRNNG if kind == "rnng" else PlainTransformer
        return (PlainFineTuned if " from " in kind else own)(trained(kind))

    return loop
