"""b(c), against every order of the draws from a small urn."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import nhypergeom

from divsel.conformal import urn
from divsel.conformal.certificate import Certificate


def chance_of_failing(n, m, bounds):
    places = np.array(list(combinations(range(n + m), n)))  # of the calibration rows
    candidates_before = places - np.arange(n)
    return (candidates_before[:, : len(bounds)] > np.array(bounds)).any(axis=1).mean()


@pytest.mark.parametrize("risk", [0.5, 0.2, 0.1, 0.01])
@pytest.mark.parametrize(
    ("n", "m", "wells"), [(1, 9, 9), (4, 12, 9), (7, 7, 4), (10, 5, 5), (8, 9, 30)]
)
def test_the_bounds_hold_in_every_order_of_a_small_urn(n, m, wells, risk):
    found = urn.bounds(n, m, wells, n, risk)
    assert list(found) == sorted(found) and all(bound < wells for bound in found)
    assert chance_of_failing(n, m, found) <= risk
    assert chance_of_failing(n, m, urn._on_a_ladder(n, m, n, risk)) <= risk


def test_the_count_of_lattice_paths_equals_enumeration():
    n, m, limits = 6, 9, np.array([2, 2, 5, 7])
    endings = urn._log_endings(n, m, np.arange(4)[:, None], np.arange(8))
    assert urn._chance_that_all_hold(limits, endings) == pytest.approx(
        1 - chance_of_failing(n, m, limits)
    )


@pytest.mark.parametrize(
    ("n", "m", "wells", "expected"),
    [
        (1_600, 47_699, 96, [69]),
        (800, 4_691, 96, [21, 32, 42, 51, 60, 68, 77, 84, 92]),
        (240, 717, 48, [11, 17, 22, 27, 31, 35, 39, 44, 47]),
    ],
)
def test_the_bounds_at_usual_sizes(n, m, wells, expected):
    assert list(Certificate(n, m, wells=wells, confidence=0.9).most_bad) == expected


def test_the_ladder_of_a_large_table_spends_no_more_than_the_risk():
    n, m = 5_000, 40_000
    found = np.array(urn.bounds(n, m, 8_000, n, 0.1))
    rungs = np.flatnonzero(np.diff(found, append=np.inf))
    assert len(found) > urn.MOST_COUNTS
    assert 0.03 < nhypergeom.sf(found[rungs], n + m, m, rungs + 1).sum() <= 0.1
