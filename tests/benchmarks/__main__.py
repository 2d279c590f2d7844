"""Measure divsel against its targets: ``python -m tests.benchmarks [PART ...] [--quick]``."""

import argparse
import os
import platform
from importlib import import_module

from tests.benchmarks.timing import yardstick

# A child process inherits its parent's peak memory, so the parts that measure it come first.
PARTS = [
    "scale",
    "libraries",
    "interfaces",
    "quality",
    "exact",
    "instances",
    "large",
    "molecules",
    "compounds",
    "orders",
    "learning",
    "plates",
    "campaigns",
    "errors",
    "trust",
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; default: all")
parser.add_argument("--quick", action="store_true", help="a tiny run, to see that it works")
parser.add_argument("--seed", type=int, default=50_000, help="the first seed of the data")
args = parser.parse_args()
if unknown := set(args.parts) - set(PARTS):
    parser.error(f"there is no part {min(unknown)!r}")

args.yardstick = yardstick()
print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
print(f"one yardstick is {args.yardstick:.3f} s")
for part in sorted(args.parts or PARTS, key=PARTS.index):
    import_module(f"tests.benchmarks.{part}").run(args)
