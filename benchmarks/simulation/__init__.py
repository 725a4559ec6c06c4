"""A seeded simulation that plays log text through the whole bot, in five shapes of CI.

    python -m benchmarks.simulation [--pulls N] [--seed S] [--shape NAME] [--explain]

drci runs without config against the stand-in for GitHub, and only its check is read. Every rate is
in `assumptions`.
"""

import tempfile
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from benchmarks.simulation.assumptions import PULLS_PER_REPOSITORY
from benchmarks.simulation.shapes import SHAPES
from benchmarks.simulation.tally import Tally
from benchmarks.simulation.world import World
from tests.fake_github import FakeGitHub
from tests.harness import InProcess


def simulate(shape, pulls, seed=0):
    tally = Tally()
    for done in range(0, pulls, PULLS_PER_REPOSITORY):
        with (
            tempfile.TemporaryDirectory() as folder,
            FakeGitHub(folder) as github,
            closing(InProcess(github, Path(folder))) as drci,
        ):
            _never_wait_for_the_disk(drci.bot.store.database.engine)
            world = World(github, drci, SHAPES[shape], f"{seed} {shape} {done}", tally)
            world.live(min(PULLS_PER_REPOSITORY, pulls - done))
            github.flush()
    return tally


def _never_wait_for_the_disk(engine):
    engine.dispose()
    sa.event.listen(engine, "connect", lambda c, _: c.execute("PRAGMA synchronous=0"))
