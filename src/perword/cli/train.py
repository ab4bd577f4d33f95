"""`perword train`."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


def train(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="KIND",
            help="From bracketed trees: grammar, rnng, transformer-xl (just the words) or "
            "grammar-no-compose. From raw text: transformer, which with --from also takes the "
            "words of trees.",
        ),
    ],
    files: Annotated[list[Path], typer.Argument(metavar="FILES...", help="Gzipped or not.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="A new folder for the model.")
    ],
    size: Annotated[
        str | None,
        _option("tiny|small|medium|large|paper", "Default: small, which suits a laptop."),
    ] = None,
    pretrained: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="MODEL", help="Fine-tune this causal model, such as distilgpt2."
        ),
    ] = None,
    steps: Annotated[int | None, _option("N", "Train for this many steps.")] = None,
    tokens: Annotated[
        int | None, _option("N", "Train for this many subwords and brackets, counting repeats.")
    ] = None,
    data_tokens: Annotated[
        int | None, _option("N", "Use only the first N subwords of the files.")
    ] = None,
    dev: Annotated[
        list[Path] | None, _option("FILE", "Validate on this. Default: 2% of FILES. Repeatable.")
    ] = None,
    seed: Annotated[int, _option("N", "For the weights, batches and dropout. Default: 0.")] = 0,
    tokenizer: Annotated[str | None, _option("FOLDER", "Use this model's subwords.")] = None,
    batch: Annotated[int | None, _option("N", "Tokens to a step. Default: by size.")] = None,
    learning_rate: Annotated[
        float | None, _option("RATE", "At its peak. Default: by size.")
    ] = None,
    device: Annotated[str | None, _option("NAME", "By default a CUDA GPU, if any.")] = None,
) -> None:
    """Train a Transformer Grammar or another language model.

    The same command again resumes a run that was stopped.
    """
    from perword.api import training

    training.train(
        kind,
        files,
        output,
        size=size,
        pretrained=pretrained,
        steps=steps,
        tokens=tokens,
        data_tokens=data_tokens,
        dev=dev,
        seed=seed,
        tokenizer=tokenizer,
        batch=batch,
        learning_rate=learning_rate,
        device=device,
    )
