"""The tables of a study file that describe corpora, models, and tables of predictors."""

# ruff: noqa: RUF012 (pydantic copies mutable defaults)

from typing import Any, Literal, Self

import pydantic

from perword.corpus.card import Part, Repair
from perword.corpus.exclusions import parse_rules
from perword.corpus.eye.skipping import SKIPPED
from perword.errors import PerwordError, require_choice
from perword.models.language_model import DTYPES
from perword.predictors.settings import Settings as Showing
from perword.stats import Expression
from perword.study.validation import Settings, Texts
from perword.training.sizes import SIZES


class Supplied(Settings):
    """Something that the user may have to supply."""

    supply: str | None = None
    """How to get it. With this, its absence leaves analyses out rather than being a mistake."""


class TableSettings(Supplied):
    """Files of one layout, read as a corpus card's are."""

    file: Texts
    url: Texts = []
    checksum: Texts = []
    separator: str | None = None
    header: bool = True
    encoding: str | None = None
    sheet: str | None = None
    split: Texts = []
    repairs: list[Repair] = []
    columns: dict[str, str] = {}
    join: Literal["position", "order", "word"] = "position"
    average: bool = False
    check_words: bool = True

    @pydantic.model_validator(mode="after")
    def _one_for_each_file(self) -> Self:
        if not self.file or not all(name.strip() for name in self.file):
            raise PerwordError("file must name one file or more.")
        for name in ("url", "checksum"):
            if getattr(self, name) and len(getattr(self, name)) != len(self.file):
                raise PerwordError(f"give one {name} for each file.")
        return self

    def parts(self) -> list[Part]:
        """One for each entry of `file`."""
        fields = {"separator", "header", "encoding", "sheet", "split", "repairs"}
        shared: Any = self.model_dump(include=fields, exclude_defaults=True)
        own = {name: getattr(self, name) for name in ("file", "url", "checksum")}
        return [
            shared | {name: values[i] for name, values in own.items() if values}
            for i in range(len(self.file))
        ]


class Spelling(Settings):
    text: int | str
    position: int
    word: str


class CorpusSettings(Supplied):
    source: str
    table: TableSettings | None = None
    layout: str | None = None
    respell: list[Spelling] = []
    # The rest are options of `perword.load`.
    data: str | None = None
    columns: dict[str, str] | str | None = None
    words: str | None = None
    condition_columns: list[str] | str = []
    region_columns: list[str] | str = []
    critical: str | None = None
    trees: Texts = []
    language: str | None = None
    alignment: str | None = None
    skipped: str = "missing"
    exclude: Texts = []
    split: Texts = []
    sheet: str | None = None
    encoding: str | None = None
    identifiers: bool = False
    context: Literal["text", "sentence"] | None = None
    context_words: int | None = None
    verbatim: bool | None = None

    @pydantic.field_validator("skipped", "exclude", "context_words")
    @classmethod
    def _valid(cls, value: Any, field: pydantic.ValidationInfo) -> Any:
        if field.field_name == "skipped":
            require_choice("treatment of skipped words", value, SKIPPED)
        elif field.field_name == "exclude":
            parse_rules(value)
        else:
            Showing(context_words=value)
        return value

    @pydantic.model_validator(mode="after")
    def _table_as_it_is(self) -> Self:
        if self.table and (given := [*self.options, *["respell"] * bool(self.respell)]):
            raise PerwordError(
                f"a table's rows are used as they are, so {given[0]} does not apply. Choose rows "
                "with an analysis's `where`, or name the file as `source`."
            )
        return self

    @property
    def options(self) -> dict[str, Any]:
        own = {"source", "table", "layout", "respell", "supply"}
        return self.model_dump(exclude=own, exclude_defaults=True)


class Training(Settings):
    """The arguments of `perword.train`."""

    kind: str
    files: Texts
    size: str | None = None
    pretrained: str | None = None
    steps: int | None = None
    tokens: int | None = None
    data_tokens: int | None = None
    dev: Texts = []
    seed: int = 0
    tokenizer: str | None = None
    batch: int | None = None
    learning_rate: float | None = None

    @pydantic.model_validator(mode="after")
    def _known(self) -> Self:
        require_choice("kind of model", self.kind, SIZES)
        require_choice("size", self.size or "small", SIZES[self.kind])
        return self


class ModelSettings(Supplied):
    name: str
    train: Training | None = None
    parameters: pydantic.PositiveFloat | None = None
    # The rest are options of `perword.model`.
    revision: str | None = None
    dtype: str | None = None
    device: str | None = None
    window: int | None = None
    restart_windows: bool = False
    overlap: int | None = None
    parser: "ModelSettings | None" = None
    action_beam: int | None = None
    word_beam: int | None = None
    fast_track: int | None = None

    @pydantic.field_validator("dtype")
    @classmethod
    def _known(cls, dtype: str) -> str:
        require_choice("dtype", dtype, DTYPES)
        return dtype

    @property
    def options(self) -> dict[str, Any]:
        own = {"name", "train", "parameters", "supply", "parser"}
        return self.model_dump(exclude=own, exclude_defaults=True)

    @property
    def to_train(self) -> list["ModelSettings"]:
        """Those of the model and its parser that the study trains."""
        return [model for model in (self, self.parser) if model and model.train]

    def __str__(self) -> str:
        return self.name if self.revision is None else f"{self.name}@{self.revision}"


class ValueSettings(Settings):
    """A predictor that is an expression: of a table's columns, or else of the corpus's."""

    value: str
    table: str | None = None
    per_word: Literal["mean", "sum"] | None = None

    @pydantic.model_validator(mode="after")
    def _readable(self) -> Self:
        if Expression.parse(self.value).shifts and self.table:
            raise PerwordError("a table's value cannot use lag or lead. Lag the predictor instead.")
        if self.table and self.per_word:
            raise PerwordError("per_word is for readings. For a table, give it average = true.")
        return self
