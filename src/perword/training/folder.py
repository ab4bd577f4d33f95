"""A training run's folder: its record, its unfinished work, and at last the model."""

import json
import shutil
from pathlib import Path
from typing import Any

from perword.errors import PerwordError
from perword.files import make_folder, replacing
from perword.models.checkpoint import read_json

FORMAT = 1


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.work = path / "unfinished"
        self.model = self.work / "model"
        self.training_data, self.dev_data = self.work / "training.ids", self.work / "dev.ids"
        self.state = self.work / "state.safetensors"
        self.loss_curve = path / "loss.svg"
        self._record = path / "training.json"

    @property
    def record(self) -> dict[str, Any]:
        record = read_json(self._record)
        if record and record.get("format") != FORMAT:
            raise PerwordError(
                f"{self._record} has format {record.get('format')}, and this perword reads format "
                f"{FORMAT}. Upgrade perword, or give -o a new folder."
            )
        return record

    @property
    def finished(self) -> bool:
        return (self.path / "config.json").exists()

    @property
    def prepared(self) -> bool:
        """Whether the last of the encoded data has been stored."""
        return self.dev_data.with_suffix(".ends").exists()

    def claim(self, plan: dict[str, Any]) -> None:
        """Take an empty folder, or one that holds this same run. Nothing is ever overwritten."""
        if self.path.exists() and not self.path.is_dir():
            raise PerwordError(f"{self.path} is a file. Give -o a new folder.")
        if earlier := self.record.get("plan"):
            differing = [name for name in plan if plan[name] != earlier.get(name)]
            if not differing:
                return
            if self.finished or self.state.exists():
                raise PerwordError(
                    f"{self.path} holds a run that differs in: {', '.join(differing)}. "
                    "Give -o a new folder, or delete this one."
                )
            shutil.rmtree(self.work, ignore_errors=True)  # That run never got to train.
        elif any(not file.name.startswith(".") for file in self.path.glob("*")):
            raise PerwordError(f"{self.path} is not empty. Give -o a new folder.")
        make_folder(self.path)
        self._write({"format": FORMAT, "plan": plan})

    def add_to_record(self, **entries: Any) -> None:
        self._write(self.record | entries)

    def _write(self, record: dict[str, Any]) -> None:
        with replacing(self._record) as temporary:
            temporary.write_text(json.dumps(record, indent=1), encoding="utf-8")

    def add_to_model(self, name: str, content: bytes) -> None:
        make_folder(self.model)
        with replacing(self.model / name) as temporary:
            temporary.write_bytes(content)

    def publish(self) -> None:
        """`config.json` comes last, since it is what makes the folder a model."""
        for file in sorted(self.model.glob("[!.]*"), key=lambda file: file.name == "config.json"):
            with replacing(self.path / file.name) as temporary:
                shutil.copyfile(file, temporary)
        shutil.rmtree(self.work)
