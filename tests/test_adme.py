"""Real compounds: Biogen's public ADME set. These are skipped where it is absent."""

import pytest

import divsel
from divsel import Apart, Budget, Quota, Sharpe

SHARPE = Sharpe("tanimoto", "smiles")


@pytest.mark.parametrize(
    ("asked", "value", "size"),
    [
        ({"objective": SHARPE}, 2.98, 1),
        ({"objective": divsel.Underrepresentation("series")}, 0.2, 150),
        ({"objective": SHARPE, "max_size": 48}, 2.95, 1),
        ({"objective": divsel.Coverage("scaffold"), "max_size": 96}, 96, 96),
        ({"constraints": [Quota(0.18, on="series")]}, 200, 200),
        ({"objective": SHARPE, "constraints": [Budget(1500, "heavy_atoms")]}, 2.95, 1),
        ({"constraints": [Apart(0.4, "tanimoto", "smiles")]}, 250, 250),
    ],
    ids=["sharpe", "series", "48 wells", "scaffolds", "quota", "budget", "apart"],
)
def test_requests_are_proven_optimal(asked, value, size, adme_tables):
    cal, new = (table.assign(scaffold=divsel.scaffolds(table.smiles)) for table in adme_tables)
    result = divsel.select(
        cal.predicted,
        cal.measured,
        new.predicted,
        fdr=0.2,
        good_below=1.5,
        z_cal=cal,
        z_new=new,
        **asked,
    )
    assert result.status == "optimal" and result.value >= value and len(result) >= size
    assert len(result.conformal) == 341


@pytest.mark.parametrize(
    ("rows", "size", "optimum"), [(100, 10, 15.8896), (170, 47, 240.7138), (342, 100, 1012.2466)]
)
def test_optima_that_other_code_has_proven(rows, size, optimum, adme_tables):
    smiles = adme_tables[1].sort_values("predicted", kind="stable").smiles[:rows]
    solution = divsel.solve(divsel.Problem(smiles, Sharpe("tanimoto"), size, size))
    assert solution.status == "optimal"
    assert (size / solution.value) ** 2 == pytest.approx(optimum, abs=1e-4)
