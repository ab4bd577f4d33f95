"""The models of a study: found, trained, or left out."""

import dataclasses
from pathlib import Path
from typing import Any

from perword import cache, models
from perword.errors import PerwordError, Unavailable
from perword.models.checkpoint import find
from perword.study.settings import ModelSettings
from perword.study.shelf import Shelf, absent, kept
from perword.study.validation import at
from perword.training.folder import Folder
from perword.training.plan import checked_plan

# Beside its weights, a model needs room for its activations and for the rest of the machine.
MEMORY_MARGIN = 1.5
_STARTING_POINTS = ("tokenizer", "pretrained")  # the arguments of training that name a model


@kept
def opened(shelf: Shelf, model: ModelSettings) -> models.Model:
    """The model, without its weights. One that the study trains must be trained by now."""
    parser = None if model.parser is None else opened(shelf, model.parser)
    if model.train is None:
        return _found(shelf, model, parser)
    with at(model.key):
        trained = models.model(training_folder(shelf, model), parser=parser, **model.options)
    return dataclasses.replace(trained, name=model.name)


def _found(shelf: Shelf, model: ModelSettings, parser: models.Model | None = None) -> models.Model:
    if shelf.local:
        _require_room(model)
    with at(model.key):
        try:
            return models.model(_located(shelf, model.name), parser=parser, **model.options)
        except PerwordError as error:
            if model.supply is None or not str(error).startswith("Unknown model"):
                raise
            problem = f'Model "{model.name}" is not on this machine, and could not be downloaded.'
            raise absent(problem, model) from error


def _located(shelf: Shelf, name: str) -> str:
    """A folder that holds no model, such as one of results, does not hide a model of the hub."""
    path = shelf.path(name)
    return str(path) if path and (path.is_file() or (path / "config.json").is_file()) else name


def _require_room(model: ModelSettings) -> None:
    if model.parameters is None or model.device not in (None, "cpu"):
        return
    import psutil

    needed = model.parameters * (2 if model.dtype == "bfloat16" else 4) * MEMORY_MARGIN
    memory = psutil.virtual_memory().total
    if needed > memory:
        raise Unavailable(
            f'Model "{model.name}" needs about {needed / 1e9:,.0f} GB, and this machine has '
            f'{memory / 1e9:,.0f}. Run with --slurm, or give {model.key} device = "cuda" or '
            'dtype = "bfloat16".'
        )


@kept
def _training(shelf: Shelf, model: ModelSettings) -> dict[str, Any]:
    """The arguments of `perword.train`, with every file found."""
    assert model.train is not None
    arguments = model.train.model_dump()
    for role in ("files", "dev"):
        with at(f"{model.key}.train.{role}"):
            arguments[role] = [shelf.require(name, model) for name in arguments[role]]
    for role in _STARTING_POINTS:
        if name := arguments[role]:
            arguments[role] = _located(shelf, name)
    return arguments


@kept
def training_folder(shelf: Shelf, model: ModelSettings) -> Path:
    """Named for its settings and the content of its files. An upgrade does not train it again."""
    with at(f"{model.key}.train"):
        return cache.model_folder(cache.key(checked_plan(**_training(shelf, model)).describe()))


def future_identity(shelf: Shelf, model: ModelSettings | None) -> object:
    """Stands for `Model.identity` where the model, or its parser, has yet to be trained."""
    if model is None or not model.to_train:
        return model and opened(shelf, model).identity
    weights = training_folder(shelf, model).name if model.train else _found(shelf, model).identity
    return weights, model.options, future_identity(shelf, model.parser)


def train(shelf: Shelf, model: ModelSettings) -> None:
    from perword.api.training import train

    folder = training_folder(shelf, model)
    if training_folder(Shelf(shelf.folder), model).name != folder.name:
        raise PerwordError("its training files changed after the study was started.")
    with at(f"{model.key}.train"):
        train(output=folder, device=model.device, **_training(shelf, model))


def is_trained(shelf: Shelf, model: ModelSettings) -> bool:
    return Folder(training_folder(shelf, model)).finished


def download_for_training(shelf: Shelf, model: ModelSettings) -> None:
    arguments = _training(shelf, model)
    for role in (role for role in _STARTING_POINTS if arguments[role]):
        checkpoint = find(arguments[role])
        checkpoint.tokenizer_folder()
        if role == "pretrained":
            checkpoint.weight_files()


def download(shelf: Shelf, model: ModelSettings) -> None:
    for each in (model, model.parser):
        if each and not each.to_train and (checkpoint := opened(shelf, each).checkpoint).on_hub:
            checkpoint.tokenizer_folder()
            checkpoint.weight_files()
