"""Running the code of a page of the manual."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from divsel.cli import main

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def python(*arguments, folder):
    settings = {"cwd": folder, "env": os.environ | {"MPLBACKEND": "Agg"}, "encoding": "utf-8"}
    ran = subprocess.run([sys.executable, *arguments], capture_output=True, **settings)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def run_page(text, table_maker, capsys):
    """Run the blocks in order, in the current folder. `table_maker` is examples/chembl.py.

    Returns each `text` block that follows Python, beside what that Python printed.
    """
    names, printed, outputs = {}, None, []
    for language, code in BLOCK.findall(text):
        if language == "text" and printed is not None:
            outputs.append((code, printed))
        printed = None
        if language == "python":
            capsys.readouterr()
            exec(code, names)
            printed = capsys.readouterr().out
        for line in code.replace("\\\n", "").splitlines() * (language == "sh"):
            if line.startswith("divsel "):
                assert main(shlex.split(line, comments=True)[1:]) == 0
            elif line.startswith("python examples/chembl.py"):
                python(table_maker, folder=Path.cwd())
    return outputs
