"""Finding a model's files, in a folder or on the Hugging Face hub, and telling versions apart."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from perword import cache
from perword.errors import PerwordError

_CHOICES = (
    "Give a Hugging Face name (such as gpt2, gpt2-medium, distilgpt2, EleutherAI/pythia-160m or "
    "HuggingFaceTB/SmolLM2-135M), a folder written by save_pretrained, or an .arpa file."
)
_ADAPTER_FILE = "adapter_config.json"
_SLOW_TO_READ = 2**30  # bytes
_TOKENIZER_FILES = [
    "tokenizer*",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "*.model",
]
_WEIGHT_FILES = {
    "model.safetensors": "model*.safetensors*",
    "pytorch_model.bin": "pytorch_model*.bin*",
}


def read_json(path: Path) -> dict[str, Any]:
    """A model's JSON file; empty if there is none."""
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError, RecursionError) as error:
        raise PerwordError(f"{path} is damaged ({error}). Save or download it again.") from error


@dataclass(frozen=True)
class Checkpoint:
    """One version of one model. Equal `revision`s mean equal files."""

    name: str
    path: Path
    revision: str
    on_hub: bool = False
    stamp: str | None = None
    """For local files, their sizes and times when `revision` was computed."""

    def require_unchanged(self) -> None:
        if not self.on_hub and _stamp(_model_files(self.path)) != self.stamp:
            raise PerwordError(f"{self.name} has changed since it was opened. Open it again.")

    @property
    def config(self) -> dict[str, Any]:
        return read_json(self.path / "config.json")

    def tokenizer_folder(self) -> Path:
        """The folder, once it holds the tokenizer's files."""
        if not all((self.path / f).is_file() for f in ("tokenizer.json", "tokenizer_config.json")):
            self._download(_TOKENIZER_FILES)
        if not _matching(self.path, ["tokenizer.json", "vocab.*", "*.model"]):
            raise PerwordError(
                f'Model "{self.name}" has no tokenizer. Save it beside the weights, with '
                "tokenizer.save_pretrained(folder)."
            )
        return self.path

    def tokenizer_files(self) -> list[Path]:
        """The tokenizer's files, downloaded if need be."""
        return _matching(self.tokenizer_folder(), _TOKENIZER_FILES)

    def weight_files(self) -> list[Path]:
        """The files of weights, downloaded if need be."""
        for pattern in _WEIGHT_FILES.values():
            if not self.weights_at_hand():
                self._download([pattern])
        if files := self.weights_at_hand():
            return files
        raise PerwordError(
            f'Model "{self.name}" has no weights: {" or ".join(_WEIGHT_FILES)} (or a part of it) '
            "is missing. Save or download the model again."
        )

    def weights_at_hand(self) -> list[Path]:
        for name in _WEIGHT_FILES:
            if (self.path / name).is_file():
                return [self.path / name]
            shards = read_json(self.path / f"{name}.index.json").get("weight_map", {}).values()
            files = [self.path / Path(shard).name for shard in sorted(set(shards))]
            if files and all(file.is_file() for file in files):
                return files
        return []

    def _download(self, patterns: list[str]) -> None:
        if not self.on_hub:
            return
        from huggingface_hub import snapshot_download

        try:
            snapshot_download(self.name, revision=self.revision, allow_patterns=patterns)
        except Exception as error:  # The hub's client and its transport share no error type.
            _refuse_gated(self.name, error)
            raise PerwordError(
                f'Could not download model "{self.name}": {_first_line(error)} '
                "Check the connection and run again; finished files are kept."
            ) from error


def find(name: str, revision: str | None = None) -> Checkpoint:
    """Locate a model without loading it. A hub model already downloaded needs no network."""
    try:
        path = Path(name).expanduser()
        on_disk = path.is_file() or (path / "config.json").is_file()
    except (OSError, RuntimeError) as error:  # No such name is allowed, or no such ~user.
        raise PerwordError(f'Unknown model "{name}": {_first_line(error)}. {_CHOICES}') from error
    if on_disk:
        if revision is not None:
            raise PerwordError(
                f"{name} is on this computer, so it has no revisions to choose from."
            )
        files = _model_files(path.resolve())
        return Checkpoint(name, path.resolve(), _digest(files), stamp=_stamp(files))
    if (path / _ADAPTER_FILE).is_file():
        raise _build_adapter_error(name)
    if (path / "training.json").is_file():
        raise PerwordError(
            f"{name} has not finished training. Run its `perword train` command again to resume."
        )

    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    if "@" in name and revision is None:
        name, revision = name.rsplit("@", 1)
    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
        if not isinstance(config, str):
            config = hf_hub_download(name, "config.json", revision=revision)
    except Exception as error:  # The hub's client and its transport share no error type.
        _refuse_gated(name, error)
        if isinstance(error, errors.RemoteEntryNotFoundError):
            with suppress(errors.EntryNotFoundError, OSError):
                hf_hub_download(name, _ADAPTER_FILE, revision=revision)
                raise _build_adapter_error(name) from error
        at = f' at revision "{revision}"' if revision else ""
        local = "the folder has no config.json" if path.is_dir() else "there is no such folder"
        raise PerwordError(
            f'Unknown model "{name}"{at}: {local}, and the hub gave none '
            f"({_first_line(error)}). {_CHOICES}"
        ) from error
    snapshot = Path(config).parent
    return Checkpoint(name, snapshot, snapshot.name, on_hub=True)


def _refuse_gated(name: str, error: Exception) -> None:
    from huggingface_hub.errors import GatedRepoError

    if isinstance(error, GatedRepoError) or isinstance(error.__cause__, GatedRepoError):
        raise PerwordError(
            f'Model "{name}" is gated. Accept its terms at https://huggingface.co/{name}, then log '
            "in with `hf auth login`, or set HF_TOKEN."
        ) from error


def _build_adapter_error(name: str) -> PerwordError:
    return PerwordError(
        f'"{name}" is a PEFT adapter, not a whole model. Merge it into its base model with '
        "merge_and_unload(), save that and its tokenizer with save_pretrained, and name the result."
    )


def _stamp(files: list[Path]) -> str:
    stats = [(str(file), file.stat()) for file in files]
    return cache.key([(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats])


def _digest(files: list[Path]) -> str:
    """A checksum of the files. That of a large model is remembered until they are touched."""

    def compute() -> pl.DataFrame:
        return pl.DataFrame({"digest": [cache.key(*map(cache.file_digest, files))]})

    large = sum(file.stat().st_size for file in files) > _SLOW_TO_READ
    return (cache.remembered(_stamp(files), compute) if large else compute()).item()


def _model_files(folder: Path) -> list[Path]:
    if folder.is_file():
        return [folder]
    return _matching(folder, ["config.json", *_TOKENIZER_FILES, *_WEIGHT_FILES.values()])


def _matching(folder: Path, patterns: list[str]) -> list[Path]:
    return sorted({file for pattern in patterns for file in folder.glob(pattern) if file.is_file()})


def _first_line(error: Exception) -> str:
    """The root of the matter: the hub's client wraps a plain answer in general advice."""
    cause = error.__cause__ or error
    return (str(cause).strip() or type(cause).__name__).splitlines()[0].split(" (Request ID")[0]
