"""A sample that is too small for the targets themselves, so its limits leave room for luck."""

import pytest

from benchmarks.simulation import simulate
from benchmarks.simulation.shapes import SHAPES
from benchmarks.simulation.tally import (
    BLAMED,
    CALLED_NEW,
    CLEARED,
    EVER_GREEN,
    LEFT_WAITING,
    SOUND_MAIN,
)

PULLS = 20


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_verdicts_fit_the_shape(shape):
    tally = simulate(shape, PULLS)
    shares, misses = tally.shares, "\n".join(tally.misses)
    # One spell of a broken main can cover most of so short a run, and may rightly keep it red.
    cleared, called_new = tally.details[CLEARED][SOUND_MAIN], shares[CALLED_NEW]

    assert min(shares[EVER_GREEN].whole, cleared.whole, called_new.whole) > 0
    assert shares[EVER_GREEN].part == 0, misses
    assert shares[LEFT_WAITING].part == 0, misses
    assert shares[BLAMED].part <= 1, misses
    assert cleared.whole - cleared.part <= 2, misses
    assert called_new.whole - called_new.part <= 1, misses
