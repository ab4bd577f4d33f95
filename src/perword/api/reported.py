"""What every result can do: be printed, saved as JSON, and written up as a report."""

import json
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from perword.files import replacing
from perword.report import check_page_name


class Reported(ABC):
    """Prints as a summary, in a terminal or a notebook."""

    @property
    @abstractmethod
    def warnings(self) -> list[str]: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The numbers, and how they were obtained."""

    @abstractmethod
    def html(self) -> str:
        """The report, as one page that needs no other file."""

    @abstractmethod
    def _methods(self) -> tuple[list[str], list[str]]:
        """The paragraphs, and the works that they cite."""

    @abstractmethod
    def _pdfs(self) -> dict[str, bytes]:
        """Each figure, by name."""

    @property
    def methods(self) -> str:
        """A methods section, followed by its references."""
        paragraphs, references = self._methods()
        return "\n\n".join([*paragraphs, "\n".join(references)])

    def to_json(self) -> str:
        """`to_dict`, as JSON."""
        return json.dumps(self.to_dict(), indent=2, ensure_ascii=False, allow_nan=False)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the report to an HTML file."""
        check_page_name(path)
        with replacing(path) as temporary:
            temporary.write_text(self.html(), encoding="utf-8")

    def save_figures(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write each figure of the report to a folder, as PDF."""
        made = {Path(folder, f"{name}.pdf"): pdf for name, pdf in self._pdfs().items()}
        for path, pdf in made.items():
            with replacing(path) as temporary:
                temporary.write_bytes(pdf)
        return list(made)
