"""Output is whole or absent, and users' text stays text."""

import errno
import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

SELECT = "select cal.csv new.csv --prediction pred --outcome y --good-above 1 --fdr 0.25"
RISKY = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", "{=A1}", "-1.5", "007", "https://a.example"]


def in_a_process(prelude, flags, **settings):
    script = f"{prelude}\nfrom divsel.cli import main\nraise SystemExit(main())"
    line = [sys.executable, "-c", script, *f"{SELECT} {flags}".split()]
    return subprocess.run(line, capture_output=True, text=True, **settings)


@pytest.fixture
def risky(tables):
    new = tables[1].nlargest(len(RISKY), "pred").assign(**{"=note": RISKY})
    new.to_csv("new.csv", index=False)


def test_formulas_are_text_in_csv(select, risky):
    assert list(select().table["'=note"]) == [f"'{cell}" for cell in RISKY[:5]] + RISKY[5:]


def test_formulas_are_text_in_a_workbook(select, risky):
    assert select("--out picks.xlsx").status == 0
    sheet = zipfile.ZipFile("picks.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet and b"hyperlink" not in sheet
    picks = pd.read_excel("picks.xlsx", engine="calamine")
    assert list(picks["=note"].astype(str)) == RISKY and picks.pred.dtype == float


@pytest.mark.parametrize(
    ("name", "read"), [("p.tsv", pd.read_table), ("p.parquet", pd.read_parquet)]
)
def test_other_formats(name, read, select):
    assert select(f"--out {name}").out == "" and list(read(name).id) == list(select().table.id)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--out new.csv", "is an input file"),
        ("--record ./cal.csv", "is an input file"),
        ("--out link.csv", "is an input file"),
        ("--out a.txt --record a.txt", "is also --out"),
        ("--out nowhere/picks.csv", "a folder that exists"),
        ("--plot picture.bmp", "must end in .png"),
    ],
)
def test_outputs_that_are_refused(flags, message, select):
    os.link("new.csv", "link.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in select(flags).refusal
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("error", "status"),
    [(OSError(errno.ENOSPC, "No space left on device"), 2), (KeyboardInterrupt, 130)],
)
def test_a_failure_while_writing_leaves_the_earlier_files(error, status, select, monkeypatch):
    def half_of_the_record(path, content):
        write(path, content[:20])
        if path.suffix == ".json":
            raise error

    write = Path.write_bytes
    write(Path("picks.csv"), b"earlier")
    monkeypatch.setattr(Path, "write_bytes", half_of_the_record)
    assert select("--out picks.csv --record run.json").status == status
    assert sorted(path.name for path in Path().iterdir()) == ["cal.csv", "new.csv", "picks.csv"]
    assert Path("picks.csv").read_bytes() == b"earlier"


@pytest.mark.skipif(os.name == "nt", reason="needs signals and resource limits")
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGKILL", "full"])
def test_a_kill_or_a_full_disk_leaves_the_earlier_file(ending, select):
    assert select("--out picks.csv").status == 0
    Path("picks.csv").write_text("earlier")
    prelude = f"import os, signal; os.fsync = lambda _: os.kill(os.getpid(), signal.{ending})"
    if ending == "full":
        prelude = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (100, 100))"
    ran = in_a_process(prelude, "--out picks.csv")
    assert ran.returncode == {"SIGTERM": 143, "SIGKILL": -signal.SIGKILL, "full": 2}[ending]
    assert Path("picks.csv").read_text() == "earlier" and "Traceback" not in ran.stderr
    assert ending == "SIGKILL" or len(list(Path().iterdir())) == 3


def test_it_runs_where_no_cache_can_be_written(select):
    """Root may write anywhere, so make every test of a folder fail as it would for others."""
    prelude = (
        "import tempfile\ndef refuse(**_): raise PermissionError\ntempfile.TemporaryFile = refuse"
    )
    ran = in_a_process(prelude, "--group site")
    assert ran.stdout.split() == select("--group site").out.split() and "Compiling" in ran.stderr


@pytest.mark.parametrize(
    ("module", "flags", "extra"),
    [
        ("rdkit", "--smiles smiles", "chem"),
        ("matplotlib", "--plot a.png", "plot"),
        ("xlsxwriter", "--out a.xlsx", "excel"),
    ],
)
def test_a_missing_extra_is_named_with_its_install_command(module, flags, extra, tables):
    ran = in_a_process(f"import sys; sys.modules[{module!r}] = None", flags)
    assert ran.returncode == 2 and f'pip install ".[{extra}]"' in ran.stderr


def test_parquet_keeps_its_types(select, tables):
    tables[1].to_parquet("new.parquet", index=False)
    assert select("--out picks.parquet", new="new.parquet").status == 0
    picks = pq.read_table("picks.parquet").drop_columns("p_value")
    assert picks.schema.types == pq.read_schema("new.parquet").types
    assert picks["id"].to_pylist() == list(select().table.id)
