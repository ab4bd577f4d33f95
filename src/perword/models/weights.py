"""Reading a checkpoint's tensors one at a time, so that loading holds little beyond the model."""

import pickle
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from perword.errors import PerwordError
from perword.models.checkpoint import Checkpoint

_WRAPPERS = re.compile(r"^((transformer|gpt_neox|model|decoder)\.)*")
_MOST_BYTES_MAPPED = 2**27


class Weights(Mapping[str, Tensor]):
    """Tensors by name, whichever wrapper class the checkpoint was saved from."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.name = checkpoint.name
        self._readers: dict[str, Callable[[], Tensor]] = {}
        self.stored_names: dict[str, str] = {}
        from_torch = _TorchFiles().readers
        for file in checkpoint.weight_files():
            try:
                readers = _safetensors(file) if file.suffix == ".safetensors" else from_torch(file)
            except (SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError) as error:
                raise PerwordError(
                    f"{file} is damaged, or holds something other than tensors. "
                    "Save or download the model again."
                ) from error
            self._readers |= {_plain(name): read for name, read in readers.items()}
            self.stored_names |= {_plain(name): name for name in readers}

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers)

    def __len__(self) -> int:
        return len(self._readers)

    def __contains__(self, name: object) -> bool:
        return name in self._readers

    def __getitem__(self, name: str) -> Tensor:
        if name not in self:
            raise PerwordError(
                f'Model "{self.name}" has no weights for {name}, so it is not a whole language '
                "model. Save it from a class ending in ForCausalLM or LMHeadModel."
            )
        return self._readers[name]()


def _plain(name: str) -> str:
    return _WRAPPERS.sub("", name).replace("embed_out.", "lm_head.")


def _safetensors(file: Path) -> dict[str, Callable[[], Tensor]]:
    def read(name: str) -> Tensor:
        # A mapping of its own, so that the pages are released with the tensor.
        with safe_open(file, "pt") as tensors:
            return tensors.get_tensor(name)

    with safe_open(file, "pt") as tensors:
        return {name: partial(read, name) for name in tensors.keys()}  # noqa: SIM118


class _TorchFiles:
    """OPT is published only in this format. `weights_only` refuses anything that would run.

    One file is open at a time. Its pages are released by opening it afresh now and then.
    """

    def __init__(self) -> None:
        self._file: Path | None = None
        self._tensors: dict[str, Tensor] = {}
        self._bytes_read = 0

    def readers(self, file: Path) -> dict[str, Callable[[], Tensor]]:
        return {name: partial(self._read, file, name) for name in self._open(file)}

    def _open(self, file: Path) -> dict[str, Tensor]:
        mapped = zipfile.is_zipfile(file)  # Files from before PyTorch 1.6 are read whole.
        if file != self._file or (mapped and self._bytes_read > _MOST_BYTES_MAPPED):
            self._file, self._tensors, self._bytes_read = None, {}, 0
            self._tensors = torch.load(file, "cpu", weights_only=True, mmap=mapped)
            self._file = file
        return self._tensors

    def _read(self, file: Path, name: str) -> Tensor:
        tensor = self._open(file)[name]
        self._bytes_read += tensor.nbytes
        return tensor
