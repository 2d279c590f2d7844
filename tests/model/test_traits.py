"""What objectives, constraints and measures declare about themselves."""

from importlib import import_module

import numpy as np
import pytest

import divsel
from divsel.data.terms import traits
from divsel.model.objectives import OBJECTIVES


class Mine:
    reads_groups = True

    def describe(self):
        raise AssertionError("a user's own attributes must not be read")


@pytest.mark.parametrize(
    ("term", "lines"),
    [
        (divsel.Coverage("site"), ["The most groups covered, by site"]),
        (divsel.Sharpe(on=["x", "y"]), ["The most variety (Sharpe), by RBF similarity of x, y"]),
        (
            divsel.Markowitz("cosine", gamma=0.5),
            ["Many picks that are little alike (Markowitz), by cosine similarity, with gamma 0.5"],
        ),
        (
            divsel.DistinctHits("precomputed", close=0.4),
            ["The most distinct good picks, by your own similarity, with close 0.4"],
        ),
        (divsel.Budget(1200), ["A total cost of at most 1,200"]),
        (divsel.Apart(0.6, "tanimoto"), ["No two picks above 0.6 in Tanimoto similarity"]),
        (
            divsel.Quota(min_share={"a": 0.25}, min_count=0, max_count=3, on="site"),
            ["At least 25% from a, by site", "At most 3 from each group, by site"],
        ),
        (Mine(), ["Your own: Mine"]),
    ],
)
def test_a_term_describes_itself(term, lines):
    assert traits(term).describe() == lines


def test_the_terms_that_read_groups():
    reading = [divsel.Quota(max_count=1), divsel.Coverage(), divsel.Underrepresentation()]
    assert all(traits(term).reads_groups for term in reading)
    assert not any(traits(term).reads_groups for term in (divsel.Sharpe(), Mine(), None))


def test_only_markowitz_blames_a_setting_for_a_negative_value():
    remark = "gamma = 2 is too large for sets of size 7, the smallest allowed"
    assert divsel.Markowitz(gamma=2).why_negative(7) == remark
    assert divsel.Sharpe().why_negative(7) == ""


def test_only_balanced_groups_can_be_lacking():
    def lacking(objective):
        return divsel.Problem(list("abcd"), objective).measure.groups_lacking(np.array([0]))

    assert lacking(divsel.Underrepresentation(groups=["a", "c"])) == ["c"]
    assert lacking(divsel.Coverage()) == []


@pytest.mark.parametrize("name", OBJECTIVES)
def test_each_measure_names_a_route_that_exists(name):
    measure = OBJECTIVES[name].classes()[1]
    assert callable(import_module(f"divsel.optimise.routes.{measure.route}").prove)
