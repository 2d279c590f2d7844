"""The code in each release's manual still runs as written. What it prints may differ."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.manual import run_page

REPOSITORY = os.environ.get("DIVSEL_REPOSITORY", Path(__file__).parents[1])
IN_BOTH = ["api", "architecture", "command", "guide", "solvers", "verifying"]
PAGES = [
    *((commit, "README.md") for commit in ("ba7dfcf", "2dad56a")),
    *(("ba7dfcf", f"docs/{name}.md") for name in [*IN_BOTH, "formulations", "method"]),
    *(("2dad56a", f"docs/{name}.md") for name in IN_BOTH),
]
"""The pages that have code, in 0.1.0 and in 0.2.0."""


def released(commit, path):
    """A file as it was in that release."""
    if shutil.which("git") is None:
        pytest.skip("git is not installed")
    git = ["git", "-C", REPOSITORY]
    if subprocess.run([*git, "cat-file", "-e", commit], capture_output=True).returncode:
        pytest.skip("set DIVSEL_REPOSITORY to a clone with the full history")
    return subprocess.check_output([*git, "show", f"{commit}:{path}"], encoding="utf-8")


@pytest.mark.parametrize(("commit", "page"), PAGES)
def test_a_page_of_a_released_manual_runs(commit, page, tmp_path, monkeypatch, capsys):
    text, table_maker = released(commit, page), tmp_path / "chembl.py"
    assert "```python" in text or "\ndivsel " in text
    table_maker.write_text(released(commit, "examples/chembl.py"), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for _, printed in run_page(text, table_maker, capsys):
        assert printed
