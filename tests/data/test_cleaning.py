"""One row for each compound, at one precision, with the outcomes out of the terms' sight."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import divsel
from divsel import InputError
from divsel.support.fisher import fisher_tail
from tests.cases import draw_predictions, select_split

N, M = 150, 60
AMINE = "CCN(CC)CCc1ccccc1"
SALTS = [
    f"Cl.{AMINE}",
    "CC[NH+](CC)CCc1ccccc1.[Br-]",
    f"{AMINE}.O=C(O)c1cc2ccccc2c(Cc2c(O)c(C(=O)O)cc3ccccc23)c1O.O",
]
TANIMOTO = divsel.Sharpe("tanimoto", "smiles")


def compounds(seed=0):
    rng = np.random.default_rng(seed)
    pred, _ = draw_predictions(rng, N + M)
    ends = ["c1ccccc1", "C1CC1", "C1CCOC1", "c1ccncc1", "O"]
    smiles = [f"F{'C' * (i // 5 % 7)}N{'C' * (i // 35)}{ends[i % 5]}" for i in range(N + M)]
    table = pd.DataFrame(
        {"pred": pred, "y": rng.normal(pred + 0.5), "smiles": rng.permutation(smiles)},
        pd.Index([f"c{i}" for i in range(N + M)], name="id"),
    ).assign(a=rng.normal(size=N + M), b=rng.normal(size=N + M))
    return table[:N], table[N:]


def select(cal, new, **options):
    options = {"fdr": 0.25, "good_above": 0, "z_cal": cal, "z_new": new} | options
    return divsel.select(cal.pred, cal.y, new.pred, **options)


def assert_same(result, expected):
    assert len(expected) and list(result.ids) == list(expected.ids)
    np.testing.assert_array_equal(
        result.p_values[result.indices], expected.p_values[expected.indices]
    )


@pytest.mark.parametrize(
    ("known_by", "objective"),
    [("id", None), ("nothing", None), ("nothing", divsel.Sharpe(on=["a", "b"])), ("", TANIMOTO)],
)
def test_actives_that_were_tested_again_count_once(known_by, objective):
    cal, new = compounds()
    again = pd.concat([cal, cal[cal.y > 0], cal[cal.y > 0]], ignore_index=known_by != "id")
    result = select(again.sample(frac=1, random_state=0), new, objective=objective)
    assert_same(result, select(cal, new, objective=objective))
    assert len(result.left_out) == len(again) - N and set(result.left_out.table) == {"calibration"}
    assert f"{len(again) - N} replicates merged" in " ".join(result.summary().split())


@pytest.mark.parametrize(
    ("outcomes", "good"),
    [([-1, 2, 3], True), ([-9, -1, 30], False), ([-1, 3], True), ([True, False], False)],
)
def test_the_outcome_is_the_median_or_the_majority(outcomes, good):
    threshold = {} if isinstance(outcomes[0], bool) else {"good_above": 0}
    y = pd.Series(outcomes, index=["one"] * len(outcomes))
    result = divsel.select([5.0] * len(y), y, [1.0], fdr=0.6, **threshold)
    assert result.p_values[0] == (0.5 if good else 1.0)


def test_rows_that_are_equal_by_chance_or_by_position_stay_apart():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        pred, good = draw_predictions(rng, N + M)
        z = rng.integers([2, 6, 40][seed % 3], size=(N + M, 2))
        cal = pd.DataFrame(z[:N], np.arange(N) % 75)  # as two batches that were concatenated
        asked = {"fdr": 0.3, "objective": divsel.Coverage(), "z_cal": cal, "z_new": z[N:]}
        assert divsel.select(pred[:N].round(), good[:N], pred[N:].round(), **asked).left_out.empty


def test_salts_are_one_compound_and_add_no_diversity():
    cal, new = compounds()
    forms = pd.DataFrame({"smiles": [AMINE, *SALTS], "pred": 9.0}, list("wxyz"))
    result = select(cal, pd.concat([forms, new]), objective=TANIMOTO)
    assert len(result.left_out) == 3 and result.eligible[:4].sum() == 1
    assert result.value == pytest.approx(
        select(cal, pd.concat([forms[:1], new]), objective=TANIMOTO).value
    )
    assert list(result.ids) == list(pd.concat([forms, new]).index[result.indices])
    assert result.to_frame().reason[:4].str.startswith("merged with").sum() == 3
    assert not result.check([*result.indices, np.flatnonzero(~result.eligible)[0]])
    assert divsel.Problem(forms, TANIMOTO).similarity.min() == 1
    assert set(divsel.scaffolds(forms.smiles)) == {"c1ccccc1"}


def test_stereoisomers_differ_and_a_measured_candidate_is_left_out():
    cal, new = (table.copy() for table in compounds())
    cal.loc["c0", "smiles"] = "C[C@H](N)C(=O)O"
    new.loc[["c150", "c151"], "smiles"] = "C[C@@H](N)C(=O)O", "C[C@H](N)C(=O)[O-].[Na+]"
    left_out = select(cal, new, objective=TANIMOTO).left_out
    assert left_out.to_numpy().tolist() == [["candidates", "c151", "already measured, as c0"]]


def test_the_row_that_stays_is_not_chosen_by_its_prediction():
    """Each candidate has three forms, best predicted first."""
    cal, new = compounds()
    forms = [
        new.assign(pred=new.pred - i, smiles=new.smiles + salt).rename(lambda n, i=i: f"{n}-{i}")
        for i, salt in enumerate(["", ".Cl", ".O"])
    ]
    gone = [
        set(select(cal, pd.concat(order), objective=TANIMOTO).left_out.id)
        for order in (forms, forms[::-1])
    ]
    assert gone[0] == gone[1] and len(gone[0]) == 2 * M
    assert 30 < sum(name.endswith("-0") for name in gone[0]) < 50


@pytest.mark.parametrize("text", ["NO DATA", "CCO ethanol", "CCO\u00a0é", "CC\nO", ""])
def test_text_that_is_no_structure(text):
    with pytest.raises(InputError, match="does not parse at position 1"):
        divsel.scaffolds(["C[C@H](N)O |&1:1|", text])
    cal, new = compounds()
    result = select(cal, new.assign(smiles=[text, *new.smiles[1:]]), objective=TANIMOTO)
    assert list(result.left_out.id) == ["c150"]
    assert_same(result, select(cal, new[1:], objective=TANIMOTO))


SAVED = {
    "float32": lambda v: v.astype(np.float32),
    "float32 as text": lambda v: v.astype(np.float32).astype(str).astype(float),
    "15 digits": lambda v: np.array([float(f"{x:.15g}") for x in v]),
    "4 digits": lambda v: np.array([float(f"{x:.4g}") for x in v]),
    "float16": lambda v: v.astype(np.float16) if abs(v).max() < 1e4 else v,
    "2 digits": lambda v: np.array([float(f"{x:.2g}") for x in v]),
    "2 decimals but for one row": lambda v: np.append(v[:-1].round(2), v[-1]) if v.min() > 0 else v,
    "2 decimals": lambda v: v.round(2),
    "2 decimals, halves up": lambda v: np.floor(v * 100 + 0.5) / 100,
    "2 decimals, then float32": lambda v: v.round(2).astype(np.float32),
}


@pytest.mark.parametrize("levels", [(1 / 3, 2 / 3), (0.1 + 0.2, 0.625), (-7e5 / 9, 1e-3 / 7)])
@pytest.mark.parametrize("saved", SAVED)
def test_ties_survive_saving(saved, levels):
    shares = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        level = rng.integers(2, size=300)
        pred, good = np.take(levels, level), rng.random(300) < np.take([0.3, 0.85], level)
        tables = [pred[:200], pred[200:]]
        tables[seed % 2] = SAVED[saved](tables[seed % 2])
        result = divsel.select(tables[0], good[:200], tables[1], fdr=0.2)
        expected = select_split(pred, good, None, 200, fdr=0.2)
        np.testing.assert_array_equal(result.p_values, expected.p_values)
        shares.append((~good[200:][result.indices]).sum() / max(len(result), 1))
    assert 0.02 < np.mean(shares) <= 0.2


def test_groups_that_are_numbers_survive_saving():
    pred, good = draw_predictions(np.random.default_rng(0), N + M)
    dose = np.random.default_rng(1).choice([0.1, 0.3], N + M)
    asked = {"fdr": 0.3, "objective": divsel.Underrepresentation(), "z_cal": dose[:N]}
    result = divsel.select(pred[:N], good[:N], pred[N:], z_new=dose[N:].astype("f4"), **asked)
    assert result.value == 0.5


class Nosy:
    """A constraint that keeps what it is shown."""

    def rows(self, z):
        self.seen = list(z)
        return np.zeros((1, len(z))), 0, 1


@pytest.mark.parametrize("filler", [np.nan, 0.0, -1])
@pytest.mark.parametrize(
    "form", [lambda y: y, np.asarray, lambda y: y > 0, lambda y: np.array(y > 0)]
)
def test_a_users_term_never_sees_the_outcomes(form, filler):
    cal, new = compounds()
    nosy, y = Nosy(), form(cal.y)
    threshold = {} if y.dtype == bool else {"good_above": 0}
    tables = {"z_cal": cal.assign(assay=1.0), "z_new": new.assign(y=filler, assay=np.nan)}
    divsel.select(cal.pred, y, new.pred, fdr=0.3, constraints=[nosy], **tables, **threshold)
    assert nosy.seen == ["pred", "smiles", "a", "b"]


def test_outcomes_in_an_array_are_refused():
    cal, new = compounds()
    tables = {"z_cal": cal[["a", "y"]].to_numpy(), "z_new": new[["a", "y"]].assign(y=0).to_numpy()}
    for asked in ({"constraints": [Nosy()]}, {"objective": divsel.Sharpe()}):
        with pytest.raises(InputError, match="would leak"):
            select(cal, new, **tables, **asked)


@pytest.mark.parametrize("name", ["pred_cal", "y_cal", "pred_new", "z_new"])
def test_a_masked_value_is_refused(name):
    given = {
        key: np.array([0.0, 1, 1]) for key in ("pred_cal", "y_cal", "pred_new", "z_cal", "z_new")
    }
    given[name] = np.ma.array(given[name], mask=[0, 1, 0])
    with pytest.raises(InputError, match=f"{name} has a masked value at position 1"):
        divsel.select(**given, fdr=0.5, objective=divsel.Sharpe())


@pytest.mark.parametrize(
    "slip",
    ["North East.", "Ｎorth East", "North-East", "'North East'", "NorthEast?", "North\u200b  East"],
)
def test_a_slip_in_a_groups_name_is_refused(slip):
    with pytest.raises(InputError, match="only in spelling"):
        divsel.Problem(["North East", "South", slip], divsel.Underrepresentation())


def test_signs_tell_groups_apart():
    groups = [
        "5",
        '5"',
        "A'",
        "A",
        "A+",
        "A-",
        "C#",
        "C++",
        "<30",
        ">30",
        "1.5",
        "15",
        "1-5",
        "-15",
    ]
    assert divsel.solve(divsel.Problem(groups, divsel.Coverage())).value == len(groups)


def test_a_study_keeps_each_compound_on_one_side():
    table = compounds()[0]
    asked = {"good_above": 0, "repeats": 5}
    once, twice = (
        divsel.simulate(t.pred, t.y, **asked) for t in (table, table.iloc[np.arange(2 * N) // 2])
    )
    assert once.runs.equals(twice.runs) and "150 replicates merged" in str(twice)


@pytest.mark.parametrize("labels", [lambda i: f"plate {i % 8}", lambda i: f"row {i}", float])
def test_an_index_that_names_no_compounds_merges_nothing(labels):
    cal, new = compounds()
    expected = select(cal, new).indices
    new = new.set_axis([labels(i) if labels(8) != labels(0) else i for i in range(M)])
    result = select(cal.set_axis(list(map(labels, range(N)))), new)
    assert list(result.indices) == list(expected)


@pytest.mark.parametrize("index", [lambda ids: ids, lambda ids: ids.str[1:].astype(int)])
def test_replicates_whose_predictions_and_attributes_differ_a_little(index):
    cal, new = (table.set_axis(index(table.index)) for table in compounds())
    again = pd.concat([cal, cal[cal.y > 0].eval("pred = pred + 0.01").eval("a = a + 0.01")])
    assert len(select(again, new, objective=divsel.Sharpe(on="a")).left_out) == len(again) - N


@pytest.mark.parametrize(
    ("forms", "distinct"),
    [
        (["C[N+](C)(C)CC(=O)[O-]", "C[N+](C)(C)CC(=O)O.[Cl-]"], 1),
        (["CS(=O)c1ccccc1", "C[S+]([O-])c1ccccc1"], 1),
        (["CC(=O)O[Na]", "CC(=O)[O-].[Na+]", "CC(O)=O"], 1),
        (["Nc1ccncc1.OC(=O)c1ccccc1", "NCC.OC(=O)c1ccccc1", "[Na+].[O-]C(=O)c1ccccc1"], 3),
        (["N.N.Cl[Pt]Cl", "N.N.Br[Pt]Br"], 2),
    ],
)
def test_parent_structures(forms, distinct):
    matrix = divsel.Problem(forms, divsel.Sharpe("tanimoto")).similarity
    assert len(np.unique(matrix, axis=0)) == distinct


def test_fishers_test_is_scipys():
    rng = np.random.default_rng(0)
    for _ in range(200):
        sizes = rng.integers(1, 10 ** rng.integers(1, 6), 2)
        matches = rng.binomial(sizes, rng.uniform(0, 0.6) * np.array([rng.uniform(1, 1.6), 1]))
        expected = stats.hypergeom.sf(matches[0] - 1, sizes.sum(), matches.sum(), sizes[0])
        assert fisher_tail(matches, sizes) == pytest.approx(expected, rel=1e-7, abs=1e-200)
