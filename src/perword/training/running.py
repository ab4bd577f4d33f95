"""A whole run: prepare the data once, train or resume, and leave a model in the folder."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

import torch
from safetensors.torch import save
from torch import Tensor, nn

from perword.errors import PerwordError
from perword.files import locked, unfinished
from perword.notes import note, status
from perword.training.fine_tuning import PlainTextFineTuning, TreebankFineTuning
from perword.training.folder import Folder
from perword.training.loop import PATIENCE, Course, Trainer
from perword.training.plain_text import PlainTextRecipe
from perword.training.plan import Plan
from perword.training.precision import precision_for
from perword.training.processes import Processes
from perword.training.sequences import Sequences, store
from perword.training.treebank import TreebankRecipe
from perword.trees.recognition import tree_format

Draw = Callable[[list[dict[str, float]], Path], None]
_SECONDS_WORTH_WATCHING = 60


class Recipe(Protocol):
    """All that differs between kinds of model. It keeps the model's files in one folder."""

    thread_safe: bool
    """Whether two threads may run the network at once."""

    def files(self) -> dict[str, str | bytes]:
        """The tokenizer and `config.json`. The other methods find them in the folder."""

    def sequences(self, files: list[Path]) -> Iterable[Sequence[int]]: ...

    def network(self) -> nn.Module: ...

    def subwords_in(self, sequence: Sequence[int]) -> int: ...

    def weights(self, network: nn.Module) -> dict[str, Tensor]: ...


def recipe_for(plan: Plan, folder: Path) -> Recipe:
    if plan.kind == "transformer" and not _holds_trees(plan):
        return (PlainTextFineTuning if plan.pretrained else PlainTextRecipe)(plan, folder)
    return (TreebankFineTuning if plan.pretrained else TreebankRecipe)(plan, folder)


def _holds_trees(plan: Plan) -> bool:
    paths = [*plan.files, *plan.dev]
    trees = [path for path in paths if tree_format(path)]
    if trees and not plan.pretrained:
        raise PerwordError(
            f"{trees[0]} holds trees, and a new transformer learns from raw text. Give their "
            "text, fine-tune one with --from, or train a transformer-xl on bracketed trees."
        )
    if trees and (text := [path for path in paths if path not in trees]):
        raise PerwordError(f"{trees[0]} holds trees and {text[0]} raw text. Give only one kind.")
    return bool(trees)


def run(plan: Plan, folder: Folder, device: str | None, draw: Draw) -> None:
    """`draw` saves the loss curve as a picture."""
    processes = Processes(device)
    with locked(folder.path) if processes.first else contextlib.nullcontext():
        recipe = recipe_for(plan, folder.model)
        if processes.first:
            folder.claim(plan.describe())
            for leftover in (*unfinished(folder.path), *unfinished(folder.work)):
                leftover.unlink()
            if not folder.finished and not folder.prepared:
                prepare(plan, folder, recipe, processes.device)
        processes.wait()
        if not folder.finished:
            _train(plan, folder, recipe, processes, draw)
            if processes.first:  # By now nothing maps its files, which Windows would not delete.
                folder.publish()
        processes.wait()


def prepare(plan: Plan, folder: Folder, recipe: Recipe, device: torch.device) -> None:
    for name, content in recipe.files().items():
        folder.add_to_model(name, content.encode() if isinstance(content, str) else content)
    folder.add_to_record(dtype=precision_for(plan.size, device))
    store(_training_sequences(plan, recipe), folder.training_data)
    store(recipe.sequences(plan.dev), folder.dev_data)


def _training_sequences(plan: Plan, recipe: Recipe) -> Iterator[Sequence[int]]:
    """A limit counts only subwords, so that a grammar and its baseline get the same text."""
    if not plan.data_tokens:
        yield from recipe.sequences(plan.files)
        return
    subwords = 0
    for sequence in recipe.sequences(plan.files):
        yield sequence
        if (subwords := subwords + recipe.subwords_in(sequence)) >= plan.data_tokens:
            return
    note(f"the files hold only {subwords:,} of the {plan.data_tokens:,} subwords asked for.")


def trainer_for(plan: Plan, folder: Folder, recipe: Recipe, processes: Processes) -> Trainer:
    training, dev = Sequences.open(folder.training_data), Sequences.open(folder.dev_data)
    if not plan.dev:
        training, dev = training.with_some_held_out()
    for sequences, files in ((training, plan.files), (dev, plan.dev)):
        if not len(sequences):
            raise PerwordError(f"Nothing in {', '.join(map(str, files))} can be used.")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(plan.seed)
        network = recipe.network()
    dtype = getattr(torch, folder.record["dtype"])
    return Trainer(network, plan, training, dev, processes, dtype, recipe.thread_safe)


def _train(plan: Plan, folder: Folder, recipe: Recipe, processes: Processes, draw: Draw) -> None:
    trainer = trainer_for(plan, folder, recipe, processes)
    sizes = {
        "parameters": len(trainer.best),
        "training_tokens": trainer.training.tokens,
        "dev_tokens": trainer.dev.tokens,
    }

    def report(course: Course) -> None:
        folder.add_to_record(**sizes, course=dataclasses.asdict(course))
        point = course.curve[-1]
        if course.seconds > _SECONDS_WORTH_WATCHING:
            draw(course.curve, folder.loss_curve)
        status(
            f"{min(trainer.done, 1):4.0%}  step {course.steps:,}  {course.seconds / 60:.1f} min  "
            f"bits per token: {point['training_loss']:.3f} training, {point['dev_loss']:.3f} dev"
        )

    if processes.first:
        status(
            f"{'Resuming' if folder.state.exists() else 'Training'} a {plan.kind}: "
            f"{sizes['parameters']:,} parameters to learn from {sizes['training_tokens']:,} tokens "
            f"({processes.device.type}, {folder.record['dtype']})."
        )
    trainer.run(folder.state, report)
    processes.wait()
    if processes.first:
        if trainer.course.stalled:
            note(f"stopped early, after {PATIENCE} validations without a gain. The best is kept.")
        folder.add_to_record(**sizes, course=dataclasses.asdict(trainer.course))
        draw(trainer.course.curve, folder.loss_curve)
        weights = {
            name: it.detach().contiguous().clone()
            for name, it in recipe.weights(trainer.network).items()
        }
        folder.add_to_model("model.safetensors", save(weights, {"format": "pt"}))
