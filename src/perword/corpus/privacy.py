"""Pseudonyms for whatever could identify a participant, so that no output holds it."""

import re
from dataclasses import replace

import polars as pl

from perword.corpus.corpus import Corpus
from perword.corpus.texts import READER
from perword.notes import note
from perword.text.pseudonyms import build_pseudonyms

_PERSONAL_NAME = re.compile(
    r".*(e.?mail(.?address)?|(first|last|full|sur|given|family|user|participant|subject).?name)"
    r"|(.*[\W_])?(ip(.?(address|addr|hash))?|(tele)?phone(.?(number|nr|no))|address|user.?agent"
    r"|dob|date.?of.?birth|birth.?(date|day)|(worker|assignment|hit|student).?id|survey.?code"
    r"|(prolific|mturk|sona)(.*id)?)|name",
    re.IGNORECASE,
)
_EMAIL = r"[^@\s]+@[^@\s]+\.\w+"
# An MD5 hash, a Prolific ID, an MTurk ID or an IP address, alone or within a label.
_CODE = r"(^|[\W_])([0-9a-fA-F]{32}|[0-9a-f]{24}|A[0-9A-Z]{11,20}|(\d{1,3}\.){3}\d{1,3})($|[\W_])"
# Such an identifier can be replaced anywhere in a condition, as it is no word and no label.
_OPAQUE = re.compile(r"^(?=.*[\d@])\S{8,}$")
_SAMPLE_ROWS = 2000


def pseudonymize(corpus: Corpus) -> Corpus:
    """Replace the identifiers in `participant`, and in columns with one value for each of them."""
    readings = corpus.readings
    if readings is None:
        return corpus
    readers = next((it for it in readings.columns if READER.fullmatch(it)), None)
    readers = "participant" if "participant" in readings else readers
    former = {role: name for name, role in corpus.aliases.items()}
    sample = readings.gather_every(1 + len(readings) // _SAMPLE_ROWS)
    names = [it.name for it in sample if _is_personal(sample, it.name, former, readers)]
    pseudonyms: dict[str, str] = {}
    for values in (readings[name].cast(pl.String) for name in names):
        mapping = build_pseudonyms(values.drop_nulls().unique(maintain_order=True))
        readings = readings.with_columns(values.replace_strict(mapping, default=None))
        pseudonyms = {k: v for k, v in mapping.items() if _OPAQUE.search(k)} | pseudonyms
    if not names:
        return corpus
    note(f"the values of {', '.join(names)} are pseudonyms. --identifiers keeps the originals.")
    personal = tuple(name for name in names if name != readers)
    return replace(corpus, readings=readings, pseudonyms=pseudonyms, personal_columns=personal)


def _is_personal(
    rows: pl.DataFrame, name: str, former: dict[str, str], readers: str | None
) -> bool:
    """Judge a column by its name in the file, or by its values."""
    column = rows[name]
    if name in ("text", "word", "sentence") or column.dtype not in (pl.String, pl.Int64):
        return False
    values = column.drop_nulls().unique().cast(pl.String)
    if values.is_in(["0", "1"]).all():
        return False
    own_name = former.get(name, name)
    is_named = bool(_PERSONAL_NAME.fullmatch(own_name))
    # These are personal only with one value for each participant: a stimulus has a name too.
    is_vague = own_name.casefold() in ("name", "address")
    if (is_named and not is_vague) or values.str.contains(_EMAIL).any():
        return True
    has_codes = (values.str.contains(_CODE) & values.str.contains(r"\d")).any()
    if readers is None or not (is_named or has_codes):
        return False
    is_constant = pl.col(name).drop_nulls().n_unique() <= 1
    return name == readers or rows.group_by(readers).agg(is_constant)[name].all()
