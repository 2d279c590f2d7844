"""``divsel solvers``."""

from argparse import Namespace

from divsel.data.solver_choice import OWN_CHOICES
from divsel_solvers import BACKENDS


def run(args: Namespace) -> int:
    """Try each solver on a small model, and print what happened."""
    for name, backend in BACKENDS.items():
        print(f"{name:8}{backend().fault() or 'works'}")
    for name, meaning in OWN_CHOICES.items():
        print(f"{name:8}{meaning}")
    return 0
