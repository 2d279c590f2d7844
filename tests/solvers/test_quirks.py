"""What single solvers need."""

import re
import tomllib
from pathlib import Path

import highspy
import pytest

from divsel_solvers import Status, get_solver
from tests.solvers.test_backends import market_split


@pytest.mark.parametrize("name", ["cplex"], indirect=True)
def test_reaching_a_goal_is_no_interruption(name):
    solver = get_solver(name, **{"mip.limits.lowerobjstop": 1e5})
    outcome = solver.solve(market_split(slack=True), start=None, time_limit=10.0)
    assert outcome.status is Status.FEASIBLE and outcome.point and outcome.bound <= 5.001


def test_highs_lets_its_workers_go_before_its_thread_ends(monkeypatch):
    calls, reset = [], highspy.Highs.resetThreadScheduler
    spy = staticmethod(lambda waits: calls.append(waits) or reset(waits))
    monkeypatch.setattr(highspy.Highs, "resetThreadScheduler", spy)
    assert get_solver("highs").fault() is None and False in calls


def test_highspy_is_new_enough_to_load_beside_or_tools():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    floor = re.search(r"highspy>=([\d.]+)", " ".join(project["project"]["dependencies"]))[1]
    assert tuple(map(int, floor.split("."))) > (1, 15, 1)
