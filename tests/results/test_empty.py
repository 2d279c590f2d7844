"""An empty selection says why."""

import numpy as np
import pytest

import divsel
from tests.cases import draw_predictions, select_split

PERFECT = [0] * 19, [0] * 19, list(range(1, 11))  # K is 5 at fdr 0.1
GROUPS = {"z_cal": ["a", "b"] + ["a"] * 17, "z_new": ["a"] * 9 + ["b"]}


def reason(*arguments, **options):
    result = divsel.select(*arguments, assume_random=True, **options)
    assert (result.status, len(result)) == ("empty", 0) and result.check([]).valid
    assert " ".join(result.reason.split()) in " ".join(result.summary().split())
    return result.reason


def test_too_few_calibration_rows():
    text = reason([0, 1, 2], [0, 0, 0], [5, 6], fdr=0.1)
    assert "smallest p-value is 1/4" in text and "at least 9 calibration rows" in text


def test_nothing_passes_at_this_alpha():
    data = range(19), [0] * 19, [17.5, 16.5, -1]
    text = reason(*data, fdr=0.1)
    assert "smallest fdr at which any would have is 0.225" in text and "beforehand" in text
    assert len(divsel.select(*data, fdr=0.225)) == 2 and not len(divsel.select(*data, fdr=0.224))


def test_max_size_below_what_the_guarantee_allows():
    text = reason(*PERFECT, fdr=0.1, max_size=4)
    assert "guarantee allows is 5" in text and "More calibration rows" in text


def test_markowitz_negative_for_every_set():
    text = reason(*PERFECT, fdr=0.1, objective=divsel.Markowitz("group", gamma=9), **GROUPS)
    assert "gamma = 9 is too large for sets of size 5" in text


def test_the_constraint_at_fault_is_named_and_the_other_is_not():
    limits = [divsel.Quota(max_count=6), divsel.Quota(min_share={"b": 0.4})]
    text = reason(*PERFECT, fdr=0.1, constraints=limits, **GROUPS)
    assert "Quota(min_share={'b': 0.4})" in text and "max_count" not in text


def test_a_min_size_that_no_set_meets():
    assert "At most 10 candidates pass at fdr = 0.1, and min_size needs 11" in reason(
        *PERFECT, fdr=0.1, min_size=11
    )


def test_the_walk_passed_the_last_valid_step():
    reasons = []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        pred, good = draw_predictions(rng, 90, skill=0.5, base=0.3)
        options = {"fdr": 0.3, "objective": divsel.MaxMin(), "draws": 2, "order": "prediction"}
        result = select_split(pred, good, rng.normal(size=90), 60, **options)
        if len(result.conformal) > 1 and not len(result):
            reasons.append(result.reason)
    assert reasons and all("price of diversity" in text for text in reasons)


def test_time_ran_out_before_any_set():
    class Halves:
        final_only = True

        def rows(self, z):
            return z.T, z.sum(axis=0) // 2, z.sum(axis=0) // 2

    options = {"z_new": np.random.default_rng(1).integers(100, size=(70, 8)), "time_limit": 0.2}
    text = reason([0] * 99, [0] * 99, [1] * 70, fdr=0.2, constraints=[Halves()], **options)
    assert "infeasibility is not proven" in text


def test_a_group_with_no_eligible_candidate_is_named():
    tables = {"z_cal": GROUPS["z_cal"], "z_new": ["a"] * 10}
    result = divsel.select(
        *PERFECT, fdr=0.1, objective=divsel.Underrepresentation(), assume_random=True, **tables
    )
    assert (len(result), result.value) == (10, 0) and "No candidate of 'b'" in result.summary()


@pytest.mark.parametrize("objective", [None, divsel.Sharpe("group")])
def test_no_step_has_no_problem_and_an_empty_path(objective):
    result = divsel.select([9] * 19, [0] * 19, range(10), fdr=0.1, objective=objective, **GROUPS)
    assert (result.step, result.problem, len(result.path())) == (0, None, 0)
    assert not result.check([0]).valid and not result.e_values.any()


@pytest.mark.parametrize("listed", ["include", "exclude"])
def test_listed_candidates_do_not_count_towards_the_fdr_that_would_pass(listed):
    data = range(19), [0] * 19, [30, 31, 17.5, 16.5]
    assert "any would have is 0.3." in reason(*data, fdr=0.2, **{listed: [0, 1]})
    assert len(divsel.select(*data, fdr=0.3, **{listed: [0, 1]}))


def test_every_candidate_is_listed():
    text = reason(*PERFECT, fdr=0.1, include=[0], exclude=range(1, 10))
    assert "Every candidate is included or excluded." in text
