"""How texts are shown to a model, whichever predictor asks."""

from dataclasses import dataclass
from typing import get_args

from perword.errors import PerwordError, require_choice, whole_number
from perword.models import Model
from perword.text.passages import Context, Passage
from perword.trees.treebank import Treebank, Trees

MOST_CONTEXT = 500_000_000  # words, summed over the contexts that are held at once


@dataclass(frozen=True)
class Settings:
    context: Context | None = None
    """By default the text, for a model that can read one."""
    context_words: int | None = None
    verbatim: bool = False

    def __post_init__(self) -> None:
        if self.context is not None:
            require_choice("context", self.context, get_args(Context))
        if self.context_words is not None:
            limit = whole_number("--context-words", self.context_words, 0)
            object.__setattr__(self, "context_words", limit)

    def require_room(self, texts: list[Passage]) -> None:
        """With `context_words`, a causal model is given a copy of each word's context."""
        reach = self.context_words or 0
        sizes = (len(text.words) for text in texts)
        if (total := sum(size * min(size, reach) for size in sizes)) > MOST_CONTEXT:
            raise PerwordError(
                f"With --context-words {reach}, the contexts come to {total:,} words, and the "
                f"limit is {MOST_CONTEXT:,}. Give fewer, leave it out, or divide the long texts."
            )

    def describe(self, model: Model) -> str:
        context = f"the {self.context_for(model)}"
        if self.context_words is not None:
            side = "on each side" if model.kind == "masked" else "before it"
            context = f"at most {self.context_words} words of {context} {side}"
        elif model.kind != "masked":
            context = f"the preceding words of {context}"
        return f"given {context}" + (", exactly as typed" if self.verbatim else "")

    def context_for(self, model: Model) -> Context:
        if model.reads_sentences and self.context_words is not None:
            raise PerwordError(f"{model.name} reads sentences whole. Leave out --context-words.")
        if model.reads_sentences and self.verbatim:
            raise PerwordError(f"{model.name} knows only plain typography. Leave out --verbatim.")
        if model.reads_sentences and self.context == "text":
            raise PerwordError(f"{model.name} reads each sentence alone. Leave out --context text.")
        # An n-gram model is trained on sentences too, each with a start token.
        by_sentence = model.reads_sentences or model.kind == "n-gram"
        return "sentence" if by_sentence else self.context or "text"


def trees_followed(model: Model, trees: Trees) -> Treebank | None:
    """The trees that a grammar follows instead of searching, if the user gave any."""
    return trees.given.get("bracketed") if model.kind == "grammar" else None
