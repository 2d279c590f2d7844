"""Every feature, through Python and through the command, at three sizes."""

import sys

from tests.benchmarks import jobs
from tests.benchmarks.timing import show

SIZES = [(100, 30), (1_000, 500), (10_000, 5_000)]  # calibration rows, candidates
OWN_SIZES = {
    "exact rewards": [(30, 10), (100, 30), (160, 50)],
    "path": [(100, 30), (500, 100), (1_000, 500)],
    "simulate": [(0, 20), (0, 200), (0, 2_000)],  # splits
}


def run(args):
    rows = []
    names = [*jobs.requests(1), "solve", "compare", "path", "simulate"]
    for name in names[4::11] if args.quick else names:
        for n, m in OWN_SIZES.get(name, SIZES)[: 1 if args.quick else 3]:
            seconds, memory, gap = jobs.through_python(name, n, m, args.seed)
            whole, whole_memory = jobs.through_command(name, n, m, args.seed)
            rows.append(
                {"feature": name, "n": n, "m": m, "Python, s": seconds, "MiB": round(memory)}
                | {"gap": round(gap, 5), "command, s": whole, "its MiB": round(whole_memory, 0)}
            )
            print(*rows[-1].values(), file=sys.stderr, flush=True)
    show("Each feature (the command's time is its whole process)", rows)
