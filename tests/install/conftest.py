import pytest


@pytest.fixture(scope="session")
def locales():
    """Environment variables under which Python's default encoding is not UTF-8."""
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    # Windows gives a pipe its legacy code page.
    return {"ASCII": ascii_only, "cp1252": ascii_only | {"PYTHONIOENCODING": "cp1252"}}
