"""From a name and options to a `Model`: what kind it is, and which of the options it takes."""

import dataclasses
import os
from typing import Any

from perword.errors import PerwordError, require_choice, whole_number
from perword.models.checkpoint import Checkpoint, find
from perword.models.language_model import DTYPES, OPTIONS, Kind, Model
from perword.models.syntactic.config import MOST_HYPOTHESES, config_of


def model(
    name: str | os.PathLike[str] | Model,
    *,
    revision: str | None = None,
    dtype: str | None = None,
    device: str | None = None,
    window: int | None = None,
    restart_windows: bool = False,
    overlap: int | None = None,
    parser: str | os.PathLike[str] | Model | None = None,
    action_beam: int | None = None,
    word_beam: int | None = None,
    fast_track: int | None = None,
) -> Model:
    """Name a Hugging Face model, a folder that holds one or that `train` wrote, or an ARPA file.

    A model takes the options that apply to it, so that one set can serve several models.

    Args:
        revision: A branch, tag or commit on the hub, such as a training checkpoint.
        dtype: `"bfloat16"` halves a large model's memory, at some cost in accuracy. By default,
            float32.
        device: A PyTorch device. By default a CUDA GPU, if there is one.
        window: The most subwords read at once. By default, the most that the model allows.
        restart_windows: Open every window of a long text with the start token, not only the first.
        overlap: The subwords that a causal model's window shares with the last. By default, half.
        parser: A second grammar, usually an RNNG, that searches for the parses which this one
            scores. By default a grammar searches for its own.
        action_beam: The hypotheses that a grammar's search extends at once. By default, 100.
        word_beam: The parses that it keeps after each word. By default, 10.
        fast_track: The best shifts of each step that are kept whatever their rank. By default, as
            many as the word beam; Yoshida et al. (2025) keep 1.
    """
    if dtype is not None:
        require_choice("dtype", dtype, DTYPES)
    window = None if window is None else whole_number("--window", window, 4)
    options: dict[str, Any] = {
        "dtype": dtype,
        "device": device,
        "window": window,
        "restart_windows": restart_windows,
        "overlap": None if overlap is None else whole_number("--overlap", overlap, 1),
    }
    widths = {"action_beam": action_beam, "word_beam": word_beam, "fast_track": fast_track}
    for option, width in widths.items():
        if width is not None:
            flag = f"--{option.replace('_', '-')}"
            options[option] = whole_number(flag, width, 1, MOST_HYPOTHESES)
    if isinstance(name, Model):
        chosen = name
    elif isinstance(name, str | os.PathLike):
        found = find(os.fspath(name), revision)
        chosen = Model(found, found.name, _kind(found))
    else:
        raise PerwordError(f"A model is one name or path, not {name!r}.")
    if parser is not None and chosen.kind == "grammar":
        options["parser"] = _parser_for(chosen, model(parser, device=device))
    given = {o: options[o] for o in ("device", *OPTIONS[chosen.kind]) if options.get(o)}
    settled = dataclasses.replace(chosen, **given)
    # A search that still has its defaults can be set later, as for the model that `train` returns.
    search = OPTIONS["grammar"]
    unset = {o: getattr(Model, o) for o in search if getattr(chosen, o) == getattr(Model, o)}
    if isinstance(name, Model) and (revision or dataclasses.replace(settled, **unset) != name):
        raise PerwordError(f"{name.name} already has its settings. Give them with its name.")
    return settled


def _parser_for(grammar: Model, parser: Model) -> Model | None:
    if parser.beams != Model(parser.checkpoint, parser.name, parser.kind).beams:
        raise PerwordError(f"Give the widths of the search to {grammar.name}, not to its parser.")
    if parser.checkpoint.revision == grammar.checkpoint.revision:
        return None
    own, proposed = grammar.syntax, parser.syntax
    if not (own and proposed and parser.kind == "grammar") or parser.parser:
        raise PerwordError(f"{parser.name} cannot be a --parser. Name an rnng or a grammar.")
    if unknown := sorted(set(proposed.labels) - set(own.labels)):
        raise PerwordError(
            f"{parser.name} proposes labels that {grammar.name} lacks ({', '.join(unknown[:10])}). "
            "Train both on the same trees."
        )
    return parser


def _kind(found: Checkpoint) -> Kind:
    if found.path.is_file():
        return "n-gram"
    if syntax := config_of(found):
        return "grammar" if syntax.labels else "sentence-level"
    config = found.config
    if config.get("is_encoder_decoder"):
        raise PerwordError(
            f'Model "{found.name}" is an encoder-decoder, which gives no probability to a text '
            "alone. Choose a causal model such as gpt2, or a masked one such as roberta-base."
        )
    architectures = config.get("architectures") or []
    for name in architectures:
        if name.endswith(("Classification", "QuestionAnswering")):
            raise PerwordError(
                f'Model "{found.name}" is a {name}, which does not predict words. '
                "Choose a language model such as gpt2."
            )
    masked = any(name.endswith(("ForMaskedLM", "ForPreTraining")) for name in architectures)
    return "masked" if masked else "causal"
