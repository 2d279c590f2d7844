"""The code in the first release's manual still runs as written. What it prints may differ."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.manual import run_page

RELEASE = "ba7dfcf"
REPOSITORY = os.environ.get("DIVSEL_REPOSITORY", Path(__file__).parents[1])
PAGES_WITH_CODE = [
    "README.md",
    "docs/api.md",
    "docs/architecture.md",
    "docs/command.md",
    "docs/formulations.md",
    "docs/guide.md",
    "docs/method.md",
    "docs/solvers.md",
    "docs/verifying.md",
]


def released(path):
    """A file as it was in that release."""
    if shutil.which("git") is None:
        pytest.skip("git is not installed")
    git = ["git", "-C", REPOSITORY]
    if subprocess.run([*git, "cat-file", "-e", RELEASE], capture_output=True).returncode:
        pytest.skip("set DIVSEL_REPOSITORY to a clone with the full history")
    return subprocess.check_output([*git, "show", f"{RELEASE}:{path}"], encoding="utf-8")


@pytest.mark.parametrize("page", PAGES_WITH_CODE)
def test_a_page_of_the_first_manual_runs(page, tmp_path, monkeypatch, capsys):
    text, table_maker = released(page), tmp_path / "chembl.py"
    assert "```python" in text or "\ndivsel " in text
    table_maker.write_text(released("examples/chembl.py"), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for _, printed in run_page(text, table_maker, capsys):
        assert printed
