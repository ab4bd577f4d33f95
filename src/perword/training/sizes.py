"""The named sizes of each kind of network, with the settings that train them."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Dimensions:
    vocabulary: int
    """The most subwords and brackets. A small corpus may yield fewer."""
    layers: int
    heads: int
    width: int


@dataclass(frozen=True)
class Size:
    dimensions: Dimensions | None
    """None for a pretrained network, which has its own."""
    batch: int
    """Tokens to a step. A token is a subword or a bracket."""
    tokens: int
    """The most to train on, counting repeats."""
    epochs: int
    """The most passes over the data."""
    learning_rate: float
    weight_decay: float = 0.1
    parts: int = 2
    """A step is made of this many runs of sequences, each of about one length."""
    mixed_precision: bool = True
    window: int = 256
    """A plain transformer's context, in subwords."""


_TINY = Size(Dimensions(512, 2, 2, 32), 1024, 100_000, 50, 1e-2, mixed_precision=False, window=64)
_SMALL = Size(Dimensions(4096, 4, 4, 256), 4096, 20_000_000, 14, 2e-3)
# Without brackets to predict, a small corpus is learned by heart sooner.
_SMALL_FOR_WORDS = replace(_SMALL, epochs=7)
_MEDIUM = Size(Dimensions(16_384, 8, 8, 512), 16_384, 300_000_000, 14, 7e-4, parts=8, window=512)

# Sartran et al. (2022): 400,000 steps of 16 sentences.
_PAPER = Size(Dimensions(32_768, 16, 8, 1024), 1024, 400_000 * 1024, 14, 3.75e-5, weight_decay=0)

_TRANSFORMER_XL = {
    "tiny": _TINY,
    "small": _SMALL,
    "medium": _MEDIUM,
    # The same network and data in steps that fill a GPU. Adam's rate grows with their square root.
    "large": replace(_PAPER, batch=32_768, learning_rate=2e-4),
    "paper": _PAPER,
}
SIZES = {
    "grammar": _TRANSFORMER_XL,
    "grammar-no-compose": _TRANSFORMER_XL,
    "transformer-xl": _TRANSFORMER_XL | {"small": _SMALL_FOR_WORDS},
    "rnng": {
        "tiny": _TINY,
        "small": replace(
            _SMALL, dimensions=Dimensions(4096, 2, 4, 256), tokens=12_000_000, parts=1
        ),
        "medium": replace(_MEDIUM, dimensions=Dimensions(16_384, 2, 8, 512), learning_rate=1e-3),
        # Yoshida et al. (2025): batches of 512 sentences.
        "paper": Size(
            Dimensions(20_000, 2, 1, 256), 32_768, 2_000_000_000, 18, 1e-3, weight_decay=0, parts=8
        ),
    },
    "transformer": {
        "tiny": _TINY,
        "small": _SMALL_FOR_WORDS,
        "medium": _MEDIUM,
        # The monolingual models of Wilcox et al. (2023).
        "paper": Size(
            Dimensions(32_000, 6, 8, 512), 32_768, 2_000_000_000, 14, 5e-4, parts=8, window=512
        ),
    },
}

# Each rate is half of the best in short runs from DistilGPT2, as a whole run is many times longer.
_FINE_TUNING = Size(None, 2048, 100_000_000, 2, 5e-4, weight_decay=0, window=1024)
FINE_TUNING = {
    "grammar": _FINE_TUNING,
    "grammar-no-compose": _FINE_TUNING,
    "transformer": replace(_FINE_TUNING, epochs=1, learning_rate=1.5e-4),
}
