"""The App lives through a generated history, and the replay must agree with it."""

import pytest

from benchmarks.replay import measure

# 5,000 for 200, and the lists that a history of any length needs.
REQUESTS_OF_A_PULL, REQUESTS_OF_ANY_REPLAY = 25, 25


def check(outcome, pulls):
    assert len(outcome.said) == pulls and outcome.differing == []
    assert outcome.planted and outcome.found == outcome.planted
    assert outcome.first.total <= REQUESTS_OF_A_PULL * pulls + REQUESTS_OF_ANY_REPLAY
    assert outcome.second.total < 100
    assert outcome.runs_agree and outcome.first.writes == 0


def test_a_short_history():
    check(measure("plain", 6, plant_every=3), 6)


@pytest.mark.slow
@pytest.mark.timeout(1500)
@pytest.mark.parametrize("shape", ["gate", "queue"])
def test_every_kind_of_planted_call(shape):
    check(measure(shape, 25, plant_every=5), 25)
