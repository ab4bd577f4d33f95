import contextlib
import io
import re
import runpy
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from perword.cli.main import main

TUTORIALS = Path(__file__).parents[2] / "docs" / "tutorials"


@dataclass
class Followed:
    """What a reader of a tutorial has at its end."""

    folder: Path
    page: str
    printed: str = ""
    variables: dict = field(default_factory=dict)

    def blocks(self, language):
        return re.findall(rf"^```{language}\n(.*?)^```", self.page, re.DOTALL | re.MULTILINE)

    @property
    def misquoted(self):
        """The lines of quoted output whose numbers are not what the commands printed."""
        numbers = re.compile(r"\d[\d,]*(?:\.\d+)?")
        printed = set(numbers.findall(self.printed))
        quoted = "".join(self.blocks("text")).splitlines()
        return [line for line in quoted if not printed.issuperset(numbers.findall(line))]


def run_command(command, patch):
    program, *arguments = shlex.split(command)
    if program == "python":
        patch.setattr(sys, "argv", arguments)
        runpy.run_path(str(TUTORIALS / arguments[0]), run_name="__main__")
        return
    assert program == "perword"
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert stop.value.code == 0, command


@pytest.fixture(scope="module")
def follow(tmp_path_factory):
    """Run a tutorial's commands and then its Python, in an empty folder."""

    def follow(name, instead=()):
        page = (TUTORIALS / f"{name}.md").read_text("utf-8")
        followed = Followed(tmp_path_factory.mktemp(name), page.replace(*instead or ("", "")))
        with (
            pytest.MonkeyPatch.context() as patch,
            contextlib.redirect_stdout(io.StringIO()) as out,
        ):
            patch.chdir(followed.folder)
            patch.setenv("PERWORD_CACHE", str(followed.folder / "cache"))
            for block in followed.blocks("sh"):
                run_command(block.replace("\\\n", " "), patch)
            for block in followed.blocks("python"):
                exec(block, followed.variables)
        followed.printed = out.getvalue()
        return followed

    return follow
