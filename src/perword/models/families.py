"""The families of decoder that perword runs itself, described as data.

A configuration with anything not described here gets no `Shape`, and runs through transformers.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

Config = dict[str, Any]
Activation = Literal["gelu", "gelu_tanh", "relu", "silu"]

_ACTIVATIONS: dict[str, Activation] = {
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_fast": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "relu": "relu",
    "silu": "silu",
    "swish": "silu",
}
_POSITIONS_IF_UNSTATED = 2048


@dataclass(frozen=True)
class Rotary:
    """Rotary position encoding (Su et al. 2021) of the first `width` features of each head."""

    width: int
    base: float
    interleaved: bool = False
    llama3: Config | None = None


@dataclass(frozen=True)
class Shape:
    """A decoder's dimensions, its wiring, and the names of its weights."""

    names: dict[str, str]
    layers: int
    heads: int
    key_heads: int
    head_width: int
    positions: int
    activation: Activation
    epsilon: float
    tied: bool
    wiring: Literal["pre_norm", "post_norm", "parallel"] = "pre_norm"
    rms_norm: bool = False
    rotary: Rotary | None = None
    first_position: int = 0
    scaled: bool = True
    transposed: bool = False
    """Whether a block's matrices are stored as (inputs, outputs)."""
    qkv_by_head: bool = False
    """Whether the fused projection is ordered by head first, not by query, key and value."""
    spans: dict[int, int] = field(default_factory=dict)
    """For each layer with local attention, how many positions it sees."""

    @property
    def attention_scale(self) -> float:
        """The factor of the products of queries and keys."""
        return self.head_width**-0.5 if self.scaled else 1.0


class _Unsupported(Exception):
    pass


def _require(config: Config, **expected: object) -> None:
    if any(config.get(name, value) != value for name, value in expected.items()):
        raise _Unsupported


def _heads(heads: int, width: int) -> dict[str, Any]:
    return {"heads": heads, "key_heads": heads, "head_width": width // heads}


def _rotary(config: Config, head_width: int, base: float, share: float) -> Rotary:
    """`base` and `share` are from the family's older keys, which the newer ones override."""
    # As in transformers, a `rope_scaling` that was added by hand displaces the saved settings.
    settings = config.get("rope_scaling") or config.get("rope_parameters") or {}
    kind = settings.get("rope_type", settings.get("type", "default"))
    width = int(head_width * settings.get("partial_rotary_factor", share))
    if kind not in ("default", "llama3") or not width or width % 2 or head_width % 2:
        raise _Unsupported
    return Rotary(
        width, settings.get("rope_theta", base), llama3=settings if kind == "llama3" else None
    )


_GPT_NAMES = {
    "block": "h",
    "embedding": "wte",
    "final_norm": "ln_f",
    "head": "lm_head",
    "attention_norm": "ln_1",
}


def _projections(prefix: str, output: str) -> dict[str, str]:
    names = {"query": "q_proj", "key": "k_proj", "value": "v_proj", "output": output}
    return {role: f"{prefix}.{name}" for role, name in names.items()}


_GPT2_NAMES = _GPT_NAMES | {
    "positions": "wpe",
    "mlp_norm": "ln_2",
    "up": "mlp.c_fc",
    "down": "mlp.c_proj",
}


def _gpt_settings(config: Config, tied: bool) -> dict[str, Any]:
    return {
        "activation": _ACTIVATIONS[config["activation_function"]],
        "epsilon": config["layer_norm_epsilon"],
        "tied": config.get("tie_word_embeddings", tied),
    }


def _gpt2(config: Config) -> Shape:
    _require(config, scale_attn_by_inverse_layer_idx=False, add_cross_attention=False)
    return Shape(
        _GPT2_NAMES | {"qkv": "attn.c_attn", "output": "attn.c_proj"},
        layers=config["n_layer"],
        positions=config["n_positions"],
        scaled=config.get("scale_attn_weights", True),
        transposed=True,
        **_heads(config["n_head"], config["n_embd"]),
        **_gpt_settings(config, tied=True),
    )


def _gpt_neo(config: Config) -> Shape:
    kinds = [kind for pattern, times in config["attention_types"] for kind in pattern * times]
    return Shape(
        _GPT2_NAMES | _projections("attn.attention", "out_proj"),
        layers=config["num_layers"],
        positions=config["max_position_embeddings"],
        scaled=False,
        spans={layer: config["window_size"] for layer, kind in enumerate(kinds) if kind == "local"},
        **_heads(config["num_heads"], config["hidden_size"]),
        **_gpt_settings(config, tied=True),
    )


def _gptj(config: Config) -> Shape:
    if not config["rotary_dim"]:
        raise _Unsupported
    return Shape(
        _GPT_NAMES | _projections("attn", "out_proj") | {"up": "mlp.fc_in", "down": "mlp.fc_out"},
        layers=config["n_layer"],
        positions=config["n_positions"],
        wiring="parallel",
        rotary=Rotary(config["rotary_dim"], 10_000, interleaved=True),
        **_heads(config["n_head"], config["n_embd"]),
        **_gpt_settings(config, tied=False),
    )


_LAYERS_NAMES = {
    "block": "layers",
    "embedding": "embed_tokens",
    "head": "lm_head",
    "attention_norm": "input_layernorm",
    "mlp_norm": "post_attention_layernorm",
}


def _depth_and_reach(config: Config) -> dict[str, Any]:
    return {"layers": config["num_hidden_layers"], "positions": config["max_position_embeddings"]}


def _gpt_neox(config: Config) -> Shape:
    heads = _heads(config["num_attention_heads"], config["hidden_size"])
    base, share = config.get("rotary_emb_base", 10_000), config.get("rotary_pct", 0.25)
    names = {
        "embedding": "embed_in",
        "final_norm": "final_layer_norm",
        "qkv": "attention.query_key_value",
        "output": "attention.dense",
        "up": "mlp.dense_h_to_4h",
        "down": "mlp.dense_4h_to_h",
    }
    return Shape(
        _LAYERS_NAMES | names,
        activation=_ACTIVATIONS[config["hidden_act"]],
        epsilon=config["layer_norm_eps"],
        tied=config.get("tie_word_embeddings", False),
        wiring="parallel" if config.get("use_parallel_residual", True) else "pre_norm",
        rotary=_rotary(config, heads["head_width"], base, share),
        qkv_by_head=True,
        **heads,
        **_depth_and_reach(config),
    )


def _opt(config: Config) -> Shape:
    _require(config, layer_norm_elementwise_affine=True, _remove_final_layer_norm=False)
    names = {
        "positions": "embed_positions",
        "attention_norm": "self_attn_layer_norm",
        "mlp_norm": "final_layer_norm",
        "up": "fc1",
        "down": "fc2",
    }
    if pre_norm := config.get("do_layer_norm_before", True):
        names["final_norm"] = "final_layer_norm"
    if config["word_embed_proj_dim"] != config["hidden_size"]:
        names |= {"project_in": "project_in", "project_out": "project_out"}
    return Shape(
        _LAYERS_NAMES | _projections("self_attn", "out_proj") | names,
        activation=_ACTIVATIONS[config["activation_function"]],
        epsilon=1e-5,
        tied=config.get("tie_word_embeddings", True),
        wiring="pre_norm" if pre_norm else "post_norm",
        first_position=2,
        **_heads(config["num_attention_heads"], config["hidden_size"]),
        **_depth_and_reach(config),
    )


def _llama(config: Config) -> Shape:
    _require(config, use_sliding_window=False, partial_rotary_factor=1)
    heads = config["num_attention_heads"]
    head_width = config.get("head_dim") or config["hidden_size"] // heads
    rotary = _rotary(config, head_width, config.get("rope_theta", 10_000), share=1)
    mistral = config["model_type"] == "mistral"
    # A Mistral with `layer_types` is a Ministral, in which only some layers are local.
    if rotary.width != head_width or (mistral and "layer_types" in config):
        raise _Unsupported
    span: Any = mistral and config["sliding_window"]
    names = {"gate": "mlp.gate_proj", "up": "mlp.up_proj", "down": "mlp.down_proj"}
    return Shape(
        _LAYERS_NAMES | _projections("self_attn", "o_proj") | names | {"final_norm": "norm"},
        heads=heads,
        key_heads=config.get("num_key_value_heads") or heads,
        head_width=head_width,
        activation=_ACTIVATIONS[config["hidden_act"]],
        epsilon=config["rms_norm_eps"],
        tied=config.get("tie_word_embeddings", False),
        rms_norm=True,
        rotary=rotary,
        spans=dict.fromkeys(range(config["num_hidden_layers"]), span) if span else {},
        **_depth_and_reach(config),
    )


FAMILIES: dict[str, Callable[[Config], Shape]] = {
    "gpt2": _gpt2,
    "gpt_neo": _gpt_neo,
    "gptj": _gptj,
    "gpt_neox": _gpt_neox,
    "opt": _opt,
    "llama": _llama,
    "mistral": _llama,
    "qwen2": _llama,
}


def shape_of(config: Config) -> Shape | None:
    """The shape that a `config.json` describes, or None if it is not wholly understood."""
    try:
        _require(config, quantization_config=None, auto_map=None, pruned_heads={}, is_causal=True)
        return FAMILIES[config["model_type"]](config)
    except (KeyError, _Unsupported):
        return None


def get_positions(config: dict[str, Any]) -> int:
    """The most subwords that any configuration says its network reads at once."""
    names = (
        "max_position_embeddings",
        "n_positions",
        "max_seq_len",
        "context_length",
        "seq_length",
    )
    stated = ((config.get("text_config") or config).get(name) or 0 for name in names)
    return next((number for number in stated if number > 0), _POSITIONS_IF_UNSTATED)
