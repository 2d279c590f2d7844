"""An output that cannot be written is found early, and is named."""

import errno
import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from divsel import InputError
from divsel.cli import main
from divsel.files.writing import check_outputs, deliver

SELECT = "select cal.csv new.csv --prediction pred --outcome y --good-above 1 --fdr 0.25"
needs_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


def test_a_verdict_that_the_terminal_cannot_spell(select, monkeypatch):
    select("--id id --record run.json")
    Path("picks.csv").write_text("id\nβ-carotene\n", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252"))
    assert main(["check", "run.json", "picks.csv"]) == 1
    assert rb"\u03b2-carotene" in written.getvalue()


@pytest.mark.skipif(os.name == "nt", reason="needs permissions on folders")
def test_a_file_in_a_folder_that_cannot_be_written():
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "picks.csv")).touch()
        path.chmod(0o666)
        path.parent.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)  # root may write anywhere
        try:
            with pytest.raises(InputError, match="cannot be written"):
                check_outputs([], out=str(path))
        finally:
            os.seteuid(user)


@needs_full
def test_a_full_device_is_named(select):
    assert "error: /dev/full: No space" in select("--out picks.csv --record /dev/full").refusal
    assert not Path("picks.csv").exists()


@needs_full
def test_a_full_standard_output_is_named(tables):
    line = [sys.executable, "-m", "divsel", *SELECT.split(), "--record", "run.json"]
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    with Path("/dev/full").open("w") as full:
        ran = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True, env=environment)
    assert ran.returncode == 2 and "error: standard output: No space" in ran.stderr


def test_a_closed_pipe_as_windows_reports_it(tables, monkeypatch):
    class Closed(io.BytesIO):
        def write(self, _):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Closed()))
    assert main(SELECT.split()) == 141


def test_a_locked_file_leaves_the_others_as_they_were(tmp_path, monkeypatch):
    def locking(method, place):
        def call(*args, **options):
            if Path(args[place]).name == "open.csv":
                raise PermissionError(errno.EACCES, "Permission denied")
            return method(*args, **options)

        return call

    paths = [tmp_path / name for name in ("a.csv", "open.csv", "z.csv")]
    for path in paths:
        path.write_text("earlier")
    monkeypatch.setattr(Path, "open", locking(Path.open, 0))
    monkeypatch.setattr(Path, "replace", locking(Path.replace, 1))
    with pytest.raises(PermissionError, match=r"open\.csv"):
        deliver(dict.fromkeys(map(str, paths), b"new"))
    assert paths[0].read_text() == paths[2].read_text() == "earlier"
    with pytest.raises(InputError, match="cannot be written"):
        check_outputs([], out=str(paths[1]))
