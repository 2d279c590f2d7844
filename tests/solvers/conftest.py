import os

import pytest

from divsel_solvers import BACKENDS


@pytest.fixture(params=BACKENDS)
def name(request):
    """Each solver that is installed. With DIVSEL_ALL_SOLVERS set, a missing one fails."""
    if not (BACKENDS[request.param]().installed() or os.environ.get("DIVSEL_ALL_SOLVERS")):
        pytest.skip(f"{request.param} is not installed")
    return request.param
