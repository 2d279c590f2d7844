"""The limits of size are refused early, and hold up to their edge."""

import numpy as np
import pytest

import divsel
from divsel.data import attributes
from divsel.model.constraints import apart
from divsel.strategies import error_rate as fdr_stages
from divsel.strategies import filling
from divsel.strategies import plate as plate_stages


def select(n, m, **options):
    x = np.random.default_rng(0).normal(size=(n + m, 2))
    pred, good = x[:, 0], x[:, 0] > 2
    return divsel.select(pred[:n], good[:n], pred[n:], z_cal=x[:n], z_new=x[n:], **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 8_001, "objective": divsel.Sharpe("tanimoto")}, "limit is 8,000"),
        ({"size": 8_001, "constraints": [divsel.Apart(0.5, "tanimoto")]}, "limit is 8,000"),
        (
            {"size": 1, "objective": divsel.MaxMin("tanimoto"), "owned": ["?"] * 100_001},
            "limit is 100,000",
        ),
    ],
)
def test_refusal_comes_before_any_smiles_is_parsed(options, message):
    with pytest.raises(divsel.InputError, match=message):
        divsel.select([0], [True], [1], z_cal=["?"], z_new=["?"], **options)


def test_many_measured_rows_do_not_push_a_plate_over_the_limit(monkeypatch):
    for module in (attributes, plate_stages):
        monkeypatch.setattr(module, "MAX_SIMILAR_ROWS", 300)
    assert len(select(1_000, 250, size=5, objective=divsel.Sharpe())) == 5


def test_apart_says_when_it_cannot_try_every_candidate(monkeypatch):
    monkeypatch.setattr(filling, "SHORTLIST", 20)
    monkeypatch.setattr(filling, "MAX_SIMILAR_ROWS", 50)
    with pytest.raises(divsel.InputError, match="at most 50 rows, not all 60"):
        select(30, 60, size=3, constraints=[divsel.Apart(0)])


def test_apart_counts_its_pairs_in_blocks_and_forbids_the_same(monkeypatch):
    z, constraint = np.random.default_rng(0).normal(size=(40, 2)), divsel.Apart(0.9)
    whole = constraint.rows(z)[0].toarray()
    monkeypatch.setattr(apart, "MAX_CLOSE_PAIRS", 400)
    np.testing.assert_array_equal(constraint.rows(z)[0].toarray(), whole)
    with pytest.raises(divsel.InputError, match="limit of 400"):
        divsel.Apart(0).rows(z)


def test_the_names_of_a_users_attributes_mean_nothing():
    class Own:
        limit = named_groups = wanted_shares = 3

        def rows(self, z):
            return np.ones(len(z)), 0, self.limit

    quota = divsel.Quota(max_share=1.0, on=1)
    assert len(select(20, 20, size=3, constraints=[Own(), quota], order="balanced")) == 3


def test_a_largest_share_for_each_of_thousands_of_groups():
    rng = np.random.default_rng(0)
    pred, shop = rng.normal(size=9000), rng.zipf(1.05, 9000) % 3000
    tables = {
        "z_cal": shop[:2000],
        "z_new": shop[2000:],
        "constraints": [divsel.Quota(max_share=0.01)],
    }
    result = divsel.select(
        pred[:2000], rng.normal(pred + 1)[:2000] > 0, pred[2000:], fdr=0.2, **tables
    )
    assert len(result) > 3000 and np.bincount(shop[2000:][result.indices]).max() <= 0.01 * len(
        result
    )
    assert len(result.problem.rows) < 20 and result.status == "optimal"


def test_of_too_many_rows_the_diverse_order_keeps_the_best_predicted(monkeypatch):
    monkeypatch.setattr(fdr_stages, "MAX_SIMILAR_ROWS", 100)
    pred, z = np.random.default_rng(0).normal(size=(2, 600))
    tables = {"z_cal": z[:300], "z_new": z[300:], "objective": divsel.Sharpe()}
    result = divsel.select(pred[:300], pred[:300] > -1, pred[300:], fdr=0.2, **tables)
    assert len(result) and pred[300:][result.eligible].min() >= np.sort(pred[300:])[-50]
