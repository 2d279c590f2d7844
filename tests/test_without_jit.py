"""As plain Python, kernels check their indices, which compiled code does not."""

import json
from pathlib import Path

import pytest

from tests import kernels
from tests.manual import python


def test_every_kernel_gives_the_same_results_as_plain_python(monkeypatch):
    compiled = kernels.results()
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    plain = json.loads(python("-m", "tests.kernels", folder=Path(__file__).parents[1]))
    assert plain["kernels"] > 0 and plain["missed"] == []
    for (picks, value), (expected_picks, expected) in zip(plain["results"], compiled, strict=True):
        assert picks and picks == expected_picks
        assert value == pytest.approx(expected, rel=1e-9)
