"""`select_regions`."""

import numpy as np
import pandas as pd
import pytest

import divsel
from divsel.results.record import Record


def intervals(rng, size):
    """Intervals that are too narrow for their noise, so that 45% of them miss."""
    centre, spread = rng.normal(size=size) * 2, rng.uniform(0.1, 2.5, size)
    half = rng.uniform(0.5, 1.2, size)
    y = centre + spread * rng.normal(size=size)
    return np.column_stack([centre - half, centre + half]), y, half / spread


def test_it_is_select_on_the_informative_rows():
    regions, y, confidence = intervals(np.random.default_rng(0), 400)
    z = pd.DataFrame({"x": y}, index=[f"r{i}" for i in range(400)])
    options = {"objective": divsel.Sharpe(), "z_cal": z[:300], "z_new": z[300:]}
    result = divsel.select_regions(
        *(regions[:300], y[:300], regions[300:]),
        **{"confidence_cal": confidence[:300], "confidence_new": confidence[300:]},
        **{"fcr": 0.25, "max_width": 2, "exclude": 0, **options},
    )
    low, high = regions.T
    kept = np.flatnonzero((high - low <= 2) & (low * high > 0))
    cal, new = kept[kept < 300], kept[kept >= 300]
    covered = ((low <= y) & (y <= high))[cal]
    options |= {"z_cal": z.iloc[cal], "z_new": z.iloc[new]}
    expected = divsel.select(confidence[cal], covered, confidence[new], fdr=0.25, **options)
    assert len(result) and list(result.ids) == list(expected.ids)
    assert list(result.indices + 300) == list(new[expected.indices])
    assert set(result.problem.positions) == set(np.flatnonzero(result.eligible))
    frame, dropped = result.to_frame(), np.setdiff1d(range(100), new - 300)
    pd.testing.assert_frame_equal(frame.iloc[new - 300], expected.to_frame(), check_dtype=False)
    assert (result.p_values[dropped] == 1).all() and not frame.selected.iloc[dropped].any()
    assert result.check(result.indices).valid
    assert "not informative" in result.check([*result.indices, dropped[0]]).reason
    assert Record.loads(result.to_json()).check(list(result.ids)).valid
    assert f"{len(new)} of 100 candidates have an informative region" in result.summary()


def test_the_false_coverage_rate_is_at_most_alpha(repeats):
    missed = []
    for seed in range(repeats(300)):
        regions, y, confidence = intervals(np.random.default_rng(seed), 260)
        picks = (
            200
            + divsel.select_regions(
                *(regions[:200], y[:200], regions[200:]),
                **{"confidence_cal": confidence[:200], "confidence_new": confidence[200:]},
                **{"fcr": 0.2, "exclude": 0},
            ).indices
        )
        wrong = (y[picks] < regions[picks, 0]) | (y[picks] > regions[picks, 1])
        missed.append(wrong.sum() / max(len(picks), 1))
    assert 0.1 < np.mean(missed) < 0.2 + np.std(missed) / len(missed) ** 0.5


@pytest.mark.parametrize(
    "form",
    [
        lambda sets: sets,
        lambda sets: [sorted(labels) for labels in sets],
        lambda sets: np.array([[k in labels for k in range(4)] for labels in sets]),
        lambda sets: np.array([[[k in labels] for k in range(4)] for labels in sets]),
    ],
)
def test_sets_of_labels(form):
    result = divsel.select_regions(
        *(form([{1, 2}] * 9), [2] * 9, form([{1}, {1, 2, 3}, {0, 1}, set(), {2, 3}])),
        **{"confidence_cal": [1] * 9, "confidence_new": [1, 2, 3, 4, 5]},
        **{"fcr": 0.2, "max_width": 2, "exclude": 0},
    )
    assert list(result.indices) == [4, 0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"regions_new": [(2, 1)]}, "regions_new has an interval that is missing or reversed"),
        ({"y_cal": [np.nan]}, "y_cal has a missing"),
        ({"confidence_new": [1, 2]}, "lengths differ"),
        ({"fcr": 10}, "fcr must be"),
        ({"regions_cal": [{"a"}], "regions_new": [{"a"}]}, "same labels"),
    ],
)
def test_refusals(changes, message):
    given = {"regions_cal": [(0, 2)], "y_cal": [1], "regions_new": [(0, 2)], "fcr": 0.5}
    with pytest.raises(divsel.InputError, match=message):
        divsel.select_regions(**given | {"confidence_cal": [1], "confidence_new": [1]} | changes)
