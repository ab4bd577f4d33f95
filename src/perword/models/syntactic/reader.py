"""Reading sentences with a grammar or its baseline: words in, a value for each subword out."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np
import torch

from perword.errors import PerwordError
from perword.models import devices
from perword.models.language_model import Model
from perword.models.request import Floats, Request, Scores
from perword.models.syntactic.beam import Beam, Shift
from perword.models.syntactic.hypotheses import NONE, Parser
from perword.models.syntactic.marginals import Marginals
from perword.models.syntactic.memory import Stepper
from perword.models.syntactic.networks import load_actions, load_stepper
from perword.models.syntactic.search import Paths
from perword.models.syntactic.sentences import Sentence, divided, moves_before_tokens
from perword.models.transfers import upload_indices
from perword.notes import note, progress
from perword.text.inner_breaks import at_inner_breaks
from perword.text.passages import Passage

_POOL_NUMBERS = (2**22, 2**24)  # In the entries that one step of a batch adds, on a processor.


class SyntacticReader:
    def __init__(self, model: Model) -> None:
        assert model.syntax
        self.model, self.config = model, model.syntax
        self.actions = load_actions(model.checkpoint, self.config)
        self.device = devices.choose(model.device)
        if self.device.type == "mps":  # It lacks the sparse products.
            self.device = torch.device("cpu")
        self.proposer = SyntacticReader(model.parser) if model.parser else None

    @cached_property
    @torch.inference_mode()
    def stepper(self) -> Stepper:
        with devices.room_for(self.model.name):
            return load_stepper(self.model.checkpoint, self.actions, self.device)

    def beam(self, sentences: Sequence[Sentence], request: Request | None = None) -> Beam:
        asked = request.attention if request else ()
        return Beam(Parser(self.stepper, self.config), sentences, asked)

    def read(
        self, passages: Sequence[Passage], request: Request, context_words: int | None = None
    ) -> Scores:
        apart = at_inner_breaks(passages)
        passages = apart.passages
        sentences = [divided(passage, self.actions) for passage in passages]
        by_piece = np.concatenate([sentence.sizes for sentence in sentences])
        sizes = np.bincount(apart.rows, by_piece).astype(np.int64)
        if request == Request():
            return Scores(sizes)
        places = np.cumsum([0, *(sentence.sizes.sum() for sentence in sentences)])
        named = ("surprisal", "lexical_surprisal", "stack_size")
        corrections = ("correction", "lexical_correction")
        keys = [*named, *corrections, *request.alphas, *request.attention]
        results = {key: np.full(places[-1], np.nan) for key in keys}
        searches = bool(self.config.labels) and not any(passage.tree for passage in passages)

        def score(batch: Sequence[int]) -> Iterator[None]:
            beam = self.beam([sentences[index] for index in batch], request)
            marginals = Marginals(results, [places[index] for index in batch])
            some = [passages[index] for index in batch]
            for _, shifts in self.searched(beam, some) if searches else self._followed(beam, some):
                for shift in shifts:
                    self._add_entropies(shift, request, results, marginals.add(shift))
                yield

        usable = self._usable(passages)
        self.in_batches(score, {index: sentences[index] for index in usable}, searches)
        return Scores(
            sizes,
            entropy={alpha: results[alpha] for alpha in request.alphas},
            attention={query: results[query] for query in request.attention},
            **{key: results[key] for key in named},
            **{key: Scores(sizes).by_word(results[key], "sum") for key in corrections},
        )

    def in_batches(
        self,
        work: Callable[[Sequence[int]], Iterator[None]],
        sentences: dict[int, Sentence],
        searches: bool,
    ) -> None:
        """Share out the sentences, longest first. `work` yields after each token."""
        order = sorted((i for i in sentences if sentences[i]), key=lambda i: -len(sentences[i]))
        # Beside a search's hypotheses, a given parse costs about what its stack holds.
        config = self.config
        numbers = 2 * config.layers * config.width
        numbers *= self.model.beams.action if searches else 16
        # Each step reads all of the weights, so a larger network needs more rows to a step.
        room = int(np.clip(config.layers * config.width * config.feedforward, *_POOL_NUMBERS))
        room *= devices.batch_budget(self.device) // 1024
        size = max(1, room // numbers)
        # Batches come in pairs of equal work.
        pairs = [order[start : start + 2 * size] for start in range(0, len(order), 2 * size)]
        batches = [pair[half::2] for pair in pairs for half in range(min(2, len(pair)))]
        _ = self.stepper, self.proposer and self.proposer.stepper

        @torch.inference_mode()
        def run(batch: Sequence[int]) -> None:
            for token, _ in enumerate(work(batch)):
                advance(sum(len(sentences[index]) > token for index in batch))

        total = sum(map(len, sentences.values()))
        with progress(f"Reading with {self.model.name}", total) as advance:
            devices.run(run, batches, self.device, in_parallel=True, least_to_share=2)

    def searched(
        self, beam: Beam, passages: Sequence[Passage]
    ) -> Iterator[tuple[Paths, list[Shift]]]:
        """Token by token: the network's own search, or the parses that another proposes."""
        tokens, other = range(len(beam.sentences[0])), self.proposer
        if other is None:
            yield from (beam.search(token, self.model.beams) for token in tokens)
            return
        proposing = other.beam([divided(passage, other.actions) for passage in passages])
        labels = [self.actions.labels[label] for label in other.config.labels]
        (own_moves,) = upload_indices(self.device, [*labels, beam.parser.close, NONE])
        for token in tokens:
            proposed, _ = proposing.search(token, self.model.beams)
            paths = Paths(
                proposed.origins.to(self.device), own_moves[proposed.moves.to(self.device)]
            )
            yield paths, beam.follow(token, paths)

    def _followed(
        self, beam: Beam, passages: Sequence[Passage]
    ) -> Iterator[tuple[Paths, list[Shift]]]:
        """Token by token along the passages' trees, or with no brackets at all."""
        routes: list[list[list[int]]] = [
            moves_before_tokens(passage.tree, self.actions)
            if passage.tree
            else [[]] * len(sentence)
            for passage, sentence in zip(passages, beam.sentences, strict=True)
        ]
        for token in range(len(routes[0])):
            going = [route[token] for route in routes if token < len(route)]
            steps = list(itertools.zip_longest(*going, fillvalue=NONE))
            moves = np.array(steps, dtype=np.int64).reshape(-1, len(going)).T
            paths = Paths(*upload_indices(self.device, np.arange(len(going)), moves))
            yield paths, beam.follow(token, paths)

    def _usable(self, passages: Sequence[Passage]) -> list[int]:
        unknown = [self.actions.unknown_labels(passage.tree or ()) for passage in passages]
        if labels := sorted(set().union(*unknown)):
            problem = (
                f"{sum(map(bool, unknown)):,} of {len(passages):,} trees have labels that "
                f"{self.model.name} was not trained on ({', '.join(labels[:10])})"
            )
            if all(unknown):
                raise PerwordError(f"{problem}. Use its labels, or leave out --trees.")
            note(f"{problem}, so their sentences have no values.")
        return [index for index, found in enumerate(unknown) if not found]

    def _add_entropies(
        self, shift: Shift, request: Request, results: dict[object, Floats], places: np.ndarray
    ) -> None:
        if request.alphas:  # Only a network without brackets is asked.
            summary = self.stepper.softmax.summary(shift.before.state, alphas=request.alphas)
            for alpha, values in summary.entropy.items():
                results[alpha][places] = values.cpu().numpy()
