"""Each similarity against its definition."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import divsel
from divsel.similarity import base, similarity_of
from tests import naive

SMILES = ["CCO", "c1ccccc1O", "CC(=O)Nc1ccc(O)cc1", "OCC", "C1CCCCC1"]


def matrix(z, similarity):
    return divsel.Problem(z, divsel.Sharpe(similarity)).similarity


def test_rbf():
    z = np.random.default_rng(0).normal(size=(20, 3)) * [1e-8, 1, 1e200] + [0, 1e6, 0]
    np.testing.assert_allclose(matrix(z, "rbf"), naive.rbf(z / [1, 1, 1e200]), atol=1e-8)


def test_two_categories_count_as_a_column_of_zeros_and_ones():
    z = pd.DataFrame({"x": [0.3, 1.2, 5.0, 2.0], "kind": ["a", "b", "a", "a"]})
    found = divsel.Problem(z, divsel.Sharpe(on=["x", "kind"])).similarity
    np.testing.assert_allclose(found, naive.rbf(np.column_stack([z.x, z.kind == "a"])))


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.coo_array, pd.DataFrame])
@pytest.mark.parametrize("most", [1, 4])
def test_tanimoto(form, most):
    counts = np.random.default_rng(0).binomial(most, 0.2, (15, 6)) * (np.arange(15) > 1)[:, None]
    np.testing.assert_allclose(matrix(form(counts), "tanimoto"), naive.tanimoto(counts))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_cosine(form):
    expected = [[1, 0, 0.5, 0, 0], [0, 1, 0.5, 0, 0], [0.5, 0.5, 1, 0, 0]] + [[0, 0, 0, 1, 1]] * 2
    z = np.array([[2.0, 0], [-1e-200, 0], [0, 1e200], [0, 0], [0, 0]])
    np.testing.assert_allclose(matrix(form(z), "cosine"), expected)


def test_smiles_agree_with_rdkit():
    from rdkit import Chem, DataStructs
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    morgan = GetMorganGenerator(radius=2, fpSize=2048)
    prints = [morgan.GetFingerprint(Chem.MolFromSmiles(text)) for text in SMILES]
    expected = [DataStructs.BulkTanimotoSimilarity(one, prints) for one in prints]
    np.testing.assert_allclose(matrix(SMILES, "tanimoto"), expected)


def test_benzene_and_cyclohexane_are_two_scaffolds():
    problem = divsel.Problem(divsel.scaffolds(SMILES), divsel.Coverage())
    assert list(problem.groups) == [0, 1, 1, 0, 2]


def test_a_function_is_called_on_the_swept_rows_only():
    sizes = []

    def laplace(a, b):
        sizes.append(len(a))
        return np.exp(-np.abs(a[:, None] - b))

    pred = np.arange(200.0)
    result = divsel.select(
        *(pred[::2], pred[::2] > 150, pred[1::2]),
        **{
            "fdr": 0.2,
            "objective": divsel.Sharpe(laplace),
            "order": "prediction",
            "z_cal": pred[::2],
            "z_new": pred[1::2],
        },
    )
    assert len(result) and max(sizes) == result.last_stage.sweep.last < 50


def test_too_many_rows_are_refused_before_the_matrix_is_made():
    with pytest.raises(divsel.InputError, match="300,000 rows, and the limit is 20,000"):
        divsel.solve(divsel.Problem(np.arange(300_000.0), divsel.Sharpe()))


def test_smiles_are_not_taken_for_categories():
    with pytest.raises(divsel.InputError, match="use the similarity 'tanimoto'"):
        matrix(["C" * length for length in range(1, 80)], "rbf")


@pytest.mark.parametrize("kind", ["rbf", "cosine", "tanimoto", "group", naive.tanimoto])
def test_blocks_columns_and_close_pairs_agree_with_the_matrix(kind, monkeypatch):
    monkeypatch.setattr(base, "BLOCK_ENTRIES", 100)
    z = np.random.default_rng(0).integers(3, size=(30, 2)) * 1.0
    if callable(kind):
        kind = lambda a, b: naive.tanimoto(np.vstack([a, b]))[: len(a), len(a) :]  # noqa: E731
    matrix, lazy = similarity_of(kind, z).matrix, similarity_of(kind, z)
    np.testing.assert_allclose(lazy.block(np.array([4, 2]), np.arange(9)), matrix[[4, 2], :9])
    np.testing.assert_allclose(lazy.block(np.array([7]), np.arange(len(lazy)))[0], matrix[7])
    np.testing.assert_allclose(
        lazy.close_pairs(0.45).toarray(), np.triu(matrix * (matrix > 0.45), 1)
    )
    assert lazy.close_pairs(0.45, most=3) is None and "matrix" not in vars(lazy)
