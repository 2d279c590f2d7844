import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest

from divsel import Quota
from divsel.cleaning.steps import clean
from divsel.data import molecules
from divsel.data.molecules import Molecules
from divsel.data.options import Options
from divsel.data.outcomes import Outcomes
from divsel.data.rows import Data
from divsel.data.smiles import ScaffoldOf
from divsel.learn import kernel_ridge

SMILES = [f"{'C' * i}{end}" for i in range(1, 9) for end in ("O", "c1ccccc1", "N.Cl", "N", "(")]


def described(n_jobs=None):
    z = Molecules.of(SMILES, to_learn=True, with_scaffolds=True, n_jobs=n_jobs)
    alone = molecules.scaffolds_or_none(SMILES, n_jobs)
    assert list(alone) == list(z.scaffolds)
    return [z.counts.toarray(), z.properties, alone, z.structures(n_jobs)]


def predicted():
    learner = kernel_ridge.KernelRidge()
    rows = learner.prepare(Molecules.of(SMILES, to_learn=True, n_jobs=1))
    outcomes = Outcomes.of(np.arange(20.0), "y", None, 10, None)
    return learner.predict(rows[np.arange(20)], outcomes, rows, 0, False).new


def test_processes_and_chunks_change_nothing(monkeypatch):
    expected = described()
    monkeypatch.setattr(molecules, "CHUNK", 7)
    np.testing.assert_equal(described(n_jobs=2), expected)


def test_describing_and_predicting_run_on_dask(monkeypatch):
    from distributed import Client

    monkeypatch.setattr(molecules, "CHUNK", 15)
    monkeypatch.setattr(kernel_ridge, "BLOCK_ENTRIES", 3000)
    cluster = {"processes": False, "n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1"}
    with Client(**cluster, protocol="tcp://", dashboard_address=None) as client:
        for work in (described, predicted):
            expected, before = work(), client.cluster.scheduler.n_tasks
            with joblib.parallel_config(backend="dask"):
                np.testing.assert_equal(work(), expected)
            assert client.cluster.scheduler.n_tasks > before


def test_workers_load_little():
    code = (
        "import sys; from divsel.chem.descriptors import describe;"
        "describe(['CCO'], ['TPSA'], True, True);"
        "print({'pandas', 'numba', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_fingerprints_are_compact():
    z = Molecules.of(SMILES[:4])
    for matrix in (z.counts, z.bits()):
        assert (matrix.dtype, matrix.indices.dtype) == (np.uint8, np.int32)


@pytest.mark.parametrize("final_only", [False, True])
def test_rows_left_out_before_cleaning_are_never_parsed(final_only):
    quota = Quota(max_count={"C1CC1": 1}, on=ScaffoldOf("s"), final_only=final_only)
    options = Options.of(fdr=0.5, constraints=[quota])
    z = pd.DataFrame({"s": ["CCO", "Cc1ccccc1", "CC1CC1", "no structure"]})
    data = Data.of([1.0], [True], [3.0, 2.0, 1.0], z[:1], z[1:], options)
    data = clean(data.leaving_out(np.arange(4) > 1, "far down"), options)
    block = (data.terms + data.final_terms)[0][1]
    assert block.scaffold.iloc[-1] == "c1ccccc1" and 1 in quota.rows(block)[2]


@pytest.mark.parametrize(
    ("usual", "charged"),
    [
        ("CS(N)(=O)=O", "C[S+2](N)([O-])[O-]"),
        ("CC[P@](C)(=O)OC", "CC[P@+](C)([O-])OC"),
        ("CCN=[N+]=[N-]", "CC[N-][N+]#N"),
    ],
)
def test_a_group_drawn_with_other_charges_is_the_same_compound(usual, charged):
    assert list(Molecules.of([usual, charged, "CCO"]).structures()) == [0, 0, 1]
