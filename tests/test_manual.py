"""The examples, the benchmarks and the code in the manual all run."""

import os
import re
from pathlib import Path

import pytest

import divsel
from divsel.cli.arguments import parser
from tests.manual import python, run_page

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_runs(script, tmp_path):
    printed = python(script, "--small", folder=tmp_path)
    assert printed and "(empty)" not in printed


@pytest.mark.skipif(os.name == "nt", reason="they measure memory with wait4")
def test_the_benchmarks_run():
    assert "share of the gap" in python("-m", "tests.benchmarks", "--quick", folder=ROOT)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_a_pages_code_runs_and_its_links_lead_somewhere(page, tmp_path, monkeypatch, capsys):
    text = page.read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for shown, printed in run_page(text, ROOT / "examples/chembl.py", capsys):
        assert printed.split() == shown.split()
    links = re.findall(r"]\(([^)#:]+)(?:#[^)]*)?\)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def helps(command):
    for group in getattr(command._subparsers, "_group_actions", []):
        for sub in group.choices.values() if group.choices else ():
            yield from (sub.format_help(), *helps(sub))


def test_every_public_name_and_flag_is_documented():
    pages = {path.stem: path.read_text(encoding="utf-8") for path in PAGES}
    api, command = pages["api"], pages["command"] + pages["campaigns"] + pages["files"]
    assert [name for name in dir(divsel) if name not in api] == []
    flags = {flag for text in helps(parser()) for flag in re.findall(r"--[a-z-]+[a-z]", text)}
    assert {flag for flag in flags if flag not in command} == set()
