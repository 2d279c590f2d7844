"""``divsel solvers``."""

from argparse import Namespace

from divsel_solvers import BACKENDS


def run(args: Namespace) -> int:
    """Try each solver on a small model, and print what happened."""
    for name, backend in BACKENDS.items():
        print(f"{name:8}{backend().fault() or 'works'}")
    return 0
