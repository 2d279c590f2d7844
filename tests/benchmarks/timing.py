"""Clocks and tables for the benchmarks."""

import os
import subprocess
import sys
import time

import numpy as np
import pandas as pd


def yardstick():
    """CPU seconds for three million steps of integer arithmetic: the unit across machines."""
    times = []
    for _ in range(3):
        began, remainders = time.process_time(), 0
        for number in range(3_000_000):
            remainders += number * number % 7
        times.append(time.process_time() - began)
    return float(np.median(times))


def timed(work, repeats=1):
    """The result, and the median wall time."""
    times = []
    for _ in range(repeats):
        began, result = time.perf_counter(), work()
        times.append(time.perf_counter() - began)
    return result, float(np.median(times))


def in_a_process(*arguments, **environment):
    """Run Python. Returns what it printed, its wall time, and its peak memory in MiB."""
    line, began = [sys.executable, *map(str, arguments)], time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(line, env=os.environ | environment, **pipes) as child:
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{line} failed:\n{printed}")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return printed, time.perf_counter() - began, usage.ru_maxrss / unit


def geometric_mean(values):
    return float(np.exp(np.nanmean(np.log(np.asarray(values, dtype=float)))))


def show(title, rows):
    table = pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format, na_rep="-")
    print(f"\n## {title}\n\n{table}", flush=True)
