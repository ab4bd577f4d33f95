"""The training loop. A step depends only on the seed and its number, so a run resumes exactly."""

import dataclasses
import itertools
import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from perword.errors import PerwordError
from perword.files import replacing
from perword.models import devices, heap
from perword.models.distribution import BITS_PER_NAT
from perword.models.request import Integers
from perword.notes import progress
from perword.training.optimiser import Optimiser
from perword.training.plan import Plan
from perword.training.processes import Processes
from perword.training.sequences import Sequences

VALIDATIONS = 20
PATIENCE = 5
_WARM_UP, _FINAL_RATE = 0.08, 0.002
_SECONDS_BETWEEN_SAVES = 60
_LEAST_STEPS_IN_AN_EPOCH = 100


@dataclass
class Course:
    """How far a run has come. Losses are in bits per token."""

    steps: int = 0
    tokens: int = 0
    seconds: float = 0.0
    bits: float = 0.0
    """The training loss, summed since the last validation."""
    curve: list[dict[str, float]] = field(default_factory=list)
    """At each validation: `steps`, `tokens`, `training_loss`, `dev_loss`."""

    @property
    def best(self) -> int:
        return int(np.argmin([point["dev_loss"] for point in self.curve]))

    @property
    def stalled(self) -> bool:
        return bool(self.curve) and len(self.curve) - 1 - self.best >= PATIENCE


def relative_rate(done: float) -> float:
    """A linear warm-up, then a cosine."""
    if done < _WARM_UP:
        return done / _WARM_UP
    falling = math.cos(math.pi / 2 * min(1, (done - _WARM_UP) / (1 - _WARM_UP))) ** 2
    return _FINAL_RATE + (1 - _FINAL_RATE) * falling


class Trainer:
    """`network(sequences, noise)` gives the loss of each token, in nats."""

    def __init__(
        self,
        network: nn.Module,
        plan: Plan,
        training: Sequences,
        dev: Sequences,
        processes: Processes,
        dtype: torch.dtype,
        thread_safe: bool,
    ) -> None:
        self.network, self.plan, self.processes = network, plan, processes
        self.training, self.dev, self.in_epoch = training, dev, training.tokens
        self.optimiser = Optimiser(network, processes.device, dtype, plan.size.weight_decay)
        self.best = self.optimiser.weights.to("cpu", copy=True)
        self.course = Course()
        self.part_size = plan.size.batch // plan.size.parts
        self.in_threads = processes.device.type == "cpu" and thread_safe
        heap.reuse_pages()

    @property
    def done(self) -> float:
        return self.plan.share_done(self.course.steps, self.course.tokens, self.in_epoch)

    def run(self, file: Path, report: Callable[[Course], None]) -> None:
        """Train on from the state in `file`, if there is one. The network ends at its best."""
        if file.exists():
            self._restore(file)
        course, parts = self.course, self.plan.size.parts
        batches = self.training.shuffled_batches(self.part_size, self.plan.seed)
        batches = itertools.islice(batches, course.steps * parts, None)
        shown, next_save = 0, time.monotonic() + _SECONDS_BETWEEN_SAVES
        with progress(f"Training the {self.plan.kind}", 1000) as advance:
            while self.done < 1 and not course.stalled:
                start, before = time.monotonic(), self.done
                self.step(list(itertools.islice(batches, parts)))
                if validates := self._validation_is_due(before):
                    self._validate()
                course.seconds += time.monotonic() - start
                if self.processes.first and (validates or time.monotonic() > next_save):
                    start = time.monotonic()
                    self._save(file)
                    next_save = start + max(_SECONDS_BETWEEN_SAVES, 50 * (time.monotonic() - start))
                    if validates:
                        report(course)
                advance(int(self.done * 1000) - shown)
                shown = int(self.done * 1000)
        self.network.cpu()
        self.optimiser.lend(self.best)

    def step(self, batches: list[Integers]) -> None:
        course, processes, optimiser = self.course, self.processes, self.optimiser
        tokens = sum(int(self.training.lengths[rows].sum()) for rows in batches)
        shares = -(-processes.count // len(batches))
        parts = [rows[share::shares] for rows in batches for share in range(shares)]
        own = [n for n in range(processes.rank, len(parts), processes.count) if len(parts[n])]

        def learn(number: int) -> tuple[Tensor, Sequence[Tensor]]:
            seed = np.random.SeedSequence([self.plan.seed, course.steps, number]).generate_state(1)
            noise = torch.Generator(processes.device).manual_seed(seed.item())
            loss = self.network(self.training.read(parts[number]), noise).sum()
            return loss.detach(), optimiser.gradients(loss / tokens)

        nats, shared = torch.zeros((), device=processes.device), self.in_threads and len(own) > 1
        for loss, gradients in devices.two_at_once(learn, own) if shared else map(learn, own):
            optimiser.accumulate(gradients)
            nats += loss
        processes.sum(optimiser.gradient)
        course.bits += processes.sum(nats).item() * BITS_PER_NAT
        if not math.isfinite(course.bits):
            raise PerwordError(
                f"Training diverged at step {course.steps + 1:,}. Train again into a new folder, "
                f"with a --learning-rate below {self.plan.size.learning_rate:g}."
            )
        before = self.done
        course.steps, course.tokens = course.steps + 1, course.tokens + tokens
        optimiser.step(self.plan.size.learning_rate * relative_rate((before + self.done) / 2))
        heap.release(slack=2**30)

    def _validation_is_due(self, before: float) -> bool:
        course = self.course
        last = course.curve[-1] if course.curve else {"steps": 0, "tokens": 0}
        epoch_passed = (
            course.tokens - last["tokens"] >= self.in_epoch
            and course.steps - last["steps"] >= _LEAST_STEPS_IN_AN_EPOCH
        )
        return epoch_passed or int(self.done * VALIDATIONS) > int(before * VALIDATIONS)

    @torch.no_grad()
    def _validate(self) -> None:
        course, processes = self.course, self.processes
        batches = self.dev.batches(np.arange(len(self.dev)), self.part_size)
        nats = torch.zeros(len(batches), device=processes.device)
        for number in range(processes.rank, len(batches), processes.count):
            nats[number] = self.network(self.dev.read(batches[number])).sum()
        since = course.tokens - (course.curve[-1]["tokens"] if course.curve else 0)
        course.curve.append(
            {
                "steps": course.steps,
                "tokens": course.tokens,
                "training_loss": course.bits / since,
                "dev_loss": processes.sum(nats).sum().item() * BITS_PER_NAT / self.dev.tokens,
            }
        )
        course.bits = 0.0
        if course.best == len(course.curve) - 1:
            self.best.copy_(self.optimiser.weights)

    def _save(self, file: Path) -> None:
        state = {**self.optimiser.state, "best": self.best}
        with replacing(file) as temporary:
            temporary.write_bytes(
                save(state, {"course": json.dumps(dataclasses.asdict(self.course))})
            )

    def _restore(self, file: Path) -> None:
        try:
            with safe_open(file, "pt") as stored:
                self.course = Course(**json.loads(stored.metadata()["course"]))
                state = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
        except SafetensorError as error:
            raise PerwordError(f"{file} is damaged. Delete it to train from the start.") from error
        self.optimiser.restore(state, self.course.steps)
        self.best.copy_(state["best"])
