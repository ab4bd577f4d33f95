"""Where a text's spaces and sentence boundaries fall, when the user's table does not say."""

import polars as pl

from perword.text.typography import (
    UNSPACED_LETTERS,
    UNSPACED_MARKS,
    as_displayed,
    evaluate_by_type,
    mostly_unspaced,
)

_QUOTES = '"“”„‟«»'
_CLOSERS = rf"\p{{Pe}}{_QUOTES}'’"
_STOPS = r"\p{Sentence_Terminal}…"
_TRAILING = rf"[\p{{Pe}}{_STOPS},;:%،؛’]"
_ENGLISH_CLITICS = r"(?i)^(n['’]t|['’](s|re|ve|ll|d|m))\p{P}*$"
_ABBREVIATIONS = (
    "Mr|Mrs|Ms|Messrs|Dr|Prof|St|Mt|Sr|Sra|Rev|Gen|Col|Capt|Lt|Sgt|Sen|Rep|Gov|Mme|Mlle|Hr|Fr"
    "|Ft|Adm|Maj|Cpl|Cmdr|Pres|Hon|Supt|[Aa]pprox|sog|med|Dipl|[Vv]gl|ggf|inkl|evtl|Abb|Dra|Dott"
    r"|Nr|Fig|vs|cf|ca|bzw|e\.g|i\.e|z\.B|d\.h"
)
# These may also end a sentence, as initials may: "Acme Corp. CEO", but "Acme Corp. The".
_AFTER_NAMES = "Corp|Inc|Co|Ltd|Bros|Dept|Univ|Assn|Ave|Blvd|Rd|Jr"
_ENGLISH_OPENERS = (
    "The|An?|This|That|These|Those|There|I|You|He|She|It|We|They|My|Your|His|Her|Its|Our|Their"
    "|And|But|So|Then|However|If|When|While|After|Although|As|In|On|At|For|What|Why|How|Who"
    "|(No|Some|Every|Any)(body|one|thing)|No|None|Some|Many|Most|All|Both|Each|Every|Where|Yet|Now"
    "|Because|Since|Later|Afterwards|Meanwhile|Unfortunately|Here|To|With|By|From|Not|Yes|Let"
)
_BEFORE_NUMBERS = "[Nn]os?|pp?|[Vv]ol|[Cc]h|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec"
_REPORTING_VERBS = (
    "said|says|asked|asks|shouted|cried|yelled|exclaimed|whispered|replied|answered|called"
    "|demanded|wondered|screamed|muttered|added|inquired|snapped|gasped"
)
# In German, Danish and others, a number with a stop is an ordinal.
_BEFORE_ORDINALS = "[AaIi]m|[Vv]om|[Zz]u[mr]|[Bb]eim|ins|[Dd](e[mnrs]|ie|as)|(sein|ihr)e[mnrs]?"
_INITIALS = r"[\p{Lu}--I]|\p{L}(\.\p{L})+"
_STARTS_TEXT = pl.col("text").ne_missing(pl.col("text").shift())
# Whether a word matches each of these decides its spacing and sentence.
_PATTERNS = {
    "double_quote": f"^[{_QUOTES}]$",
    "ends_in_s": r"\p{L}{2}s$",
    "opening_mark": r"^[\p{Ps}‘¿¡]+$",
    "trailing_mark": rf"^{_TRAILING}({_TRAILING}|[{_CLOSERS}])*$",
    "closing_mark": f"^[{_CLOSERS}]+$",
    "clitic": _ENGLISH_CLITICS,
    "spaced_script": rf"[[\p{{L}}\p{{N}}]--[{UNSPACED_LETTERS}]]",
    "unspaced_script": f"[{UNSPACED_LETTERS}{UNSPACED_MARKS}]",
    "stop": f"[{_STOPS}][{_CLOSERS}]*$",
    "abbreviation": rf"^\p{{P}}*({_ABBREVIATIONS})\.$",
    "name_abbreviation": rf"^\p{{P}}*({_AFTER_NAMES}|{_INITIALS})\.$",
    "number_abbreviation": rf"^\p{{P}}*({_BEFORE_NUMBERS})\.$",
    "sentence_opener": rf"^\p{{P}}*({_ENGLISH_OPENERS})(,|['’]\p{{Ll}}+)?$",
    "number": r"^\d",
    "ordinal": r"^\d{1,3}\.$",
    "precedes_ordinal": f"^({_BEFORE_ORDINALS})$",
    "quoted_exclamation": f"[?!][{_QUOTES}'’]$",
    "opens_quotation": f"^[{_QUOTES}'‘]",
    "reporting_verb": rf"^({_REPORTING_VERBS})\p{{P}}*$",
    "has_capital": r"\p{Lu}",
    "lower_case": r"^\p{P}*\p{Ll}",
}


def with_layout(words: pl.DataFrame, language: str | None = None) -> pl.DataFrame:
    """Add `space_after`, and `sentence` numbered within the text, to a word table.

    Columns of those names hold the user's own divisions, and come first. `unspaced` says that
    the word's text is in a script without spaces. Rows keep their order.
    """
    given = [name for name in ("sentence", "space_after") if name in words.columns]
    laid = (
        words.select(pl.col("text").rank("dense"), "position", "word", *given)
        .with_row_index("row")
        .sort("text", "position")
    )
    word = pl.col("word")
    matches = {name: word.str.contains(pattern) for name, pattern in _PATTERNS.items()}
    laid = evaluate_by_type(laid, as_displayed(word), **matches)
    unspaced = mostly_unspaced(word, language).over("text")
    laid = laid.with_columns(unspaced=unspaced if laid["unspaced_script"].any() else False)
    laid = _with_quote_roles(laid)
    usual = _usual_spacing(language)
    starts = _starts_sentence()
    if "sentence" in given and laid["sentence"].is_not_null().any():
        # A spreadsheet often labels only the first word of each sentence.
        label = pl.col("sentence").forward_fill().over("text")
        starts = label.ne_missing(label.shift())
    laid = laid.with_columns(
        space_after=pl.col("space_after").fill_null(usual) if "space_after" in given else usual,
        sentence=starts | _STARTS_TEXT,
    )
    number = pl.col("sentence").cum_sum().cast(pl.Int64)
    number = number - pl.when(_STARTS_TEXT).then(number).forward_fill() + 1
    laid = laid.select("row", "space_after", "unspaced", sentence=number)
    return words.with_columns(laid.sort("row").select("sentence", "space_after", "unspaced"))


def _with_quote_roles(laid: pl.DataFrame) -> pl.DataFrame:
    """Add `opens` and `closes`: which rows are an opening, or a closing, quotation mark alone.

    Languages disagree on which shape opens, so marks are taken to alternate.
    """
    word = pl.col("word")
    double, single = pl.col("double_quote"), word == "'"
    if not laid.select((double | single).any()).item():
        return laid.with_columns(opens=False, closes=False)
    inside = word.str.count_matches(f"[{_QUOTES}]").cum_sum().over("text") % 2 == 1
    # After an s it is a possessive or a closing mark, and never opens.
    after_s = pl.col("ends_in_s").shift(fill_value=False)
    laid, may_open = laid.with_columns(may_open=single & ~after_s), pl.col("may_open")
    # A mark that cannot open starts the alternation afresh.
    stretch = (single & ~may_open).cum_sum()
    odd = may_open.cum_sum().over("text", stretch) % 2 == 1
    inside_single = may_open & odd & (single.cum_sum().over("text") < single.sum().over("text"))
    return laid.with_columns(
        opens=(double & inside) | (single & inside_single),
        closes=(double & ~inside) | (single & ~inside_single),
    )


def _usual_spacing(language: str | None) -> pl.Expr:
    leans_right = pl.col("opens") | pl.col("opening_mark")
    leans_left = pl.col("closes") | pl.col("trailing_mark")
    if language in (None, "en"):
        leans_left |= pl.col("clitic")
    # Text without spaces has them only between two words of another script.
    foreign = pl.col("spaced_script") & ~pl.col("unspaced_script")
    joined = (
        leans_right | leans_left.shift(-1) | (pl.col("unspaced") & ~(foreign & foreign.shift(-1)))
    )
    return (_STARTS_TEXT.shift(-1, fill_value=True) | ~joined).fill_null(True)


def _starts_sentence() -> pl.Expr:
    """A sentence starts after a stop that ends no abbreviation, unless in lower case."""
    # Punctuation in a row of its own goes with the word before it.
    trails = pl.col("closes") | pl.col("trailing_mark")
    opener, numbered = (
        pl.col(name).shift(-1).fill_null(False) for name in ("sentence_opener", "number")
    )
    abbreviated = pl.col("abbreviation") | (pl.col("name_abbreviation") & ~opener)
    abbreviated |= pl.col("number_abbreviation") & numbered
    abbreviated |= pl.col("ordinal") & pl.col("precedes_ordinal").shift(fill_value=False) & ~opener
    # A speaker's name follows a quotation within its sentence: "Why?" John asked.
    verb, stop = pl.col("reporting_verb"), pl.col("stop")
    attributed = verb.shift(-2) | (verb.shift(-3) & ~stop.shift(-2))
    attributed &= ~pl.col("opens_quotation").shift(-1) & ~(
        opener & ~(pl.col("word").shift(-1) == "I")
    )
    abbreviated |= pl.col("quoted_exclamation") & attributed.fill_null(False)
    only_closes = pl.col("closing_mark") & trails
    ended = pl.when(~only_closes).then(pl.col("stop") & ~abbreviated).forward_fill()
    has_capitals = pl.col("has_capital").any().over("text")
    continues = pl.col("lower_case") & has_capitals & ~pl.col("unspaced")
    return (ended.shift() & ~trails & ~continues).fill_null(False)
