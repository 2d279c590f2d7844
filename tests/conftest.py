import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

if "PYTEST_XDIST_WORKER" in os.environ:  # the other workers are using the other cores
    threadpool_limits(1)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"

SCALE = float(os.environ.get("DIVSEL_REPEATS", 1))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def repeats():
    """Scales a count of random cases by DIVSEL_REPEATS, for a longer run than the usual one."""
    return lambda count: max(1, round(count * SCALE))


@pytest.fixture(scope="session")
def adme():
    """The folder with a split of Biogen's public ADME set, which does not ship."""
    folder = Path(os.environ.get("DIVSEL_ADME", Path(__file__).parents[2] / "shared/data/adme"))
    if not folder.is_dir():
        pytest.skip("set DIVSEL_ADME to the folder with the ADME tables")
    return folder


@pytest.fixture(scope="session")
def adme_tables(adme):
    return [pd.read_csv(adme / f"{n}.csv", index_col="id") for n in ("calibration", "candidates")]
