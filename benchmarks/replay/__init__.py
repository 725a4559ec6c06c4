"""Does `drci replay` say what the App said, find the planted wrong calls, and keep to its budget?

    python -m benchmarks.replay [--pulls N] [--seed S] [--shape NAME]

The App lives through a generated history, and its check is noted at each closing. The command then
replays that history twice, with an empty cache and with a full one. Every request that the stand-in
sees is counted: those to the API, and the downloads from its storage.
"""

import json
import os
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from click.testing import CliRunner

from benchmarks.replay.world import PlantedWorld
from benchmarks.simulation.shapes import SHAPES
from drci.cli import main
from tests.fake_github import FakeGitHub
from tests.harness import InProcess


@dataclass(frozen=True)
class Cost:
    requests: int
    downloads: int
    writes: int
    cpu_seconds: float
    """The stand-in's share included."""

    @property
    def total(self):
        return self.requests + self.downloads


@dataclass(frozen=True)
class Outcome:
    said: dict
    """By pull request, the App's answer and verdicts."""
    replayed: dict
    planted: set
    found: set
    """The wrong calls that the replay is certain of."""
    suspected: set
    first: Cost
    second: Cost
    runs_agree: bool

    @property
    def differing(self):
        return sorted(n for n in self.said if self.said[n] != self.replayed.get(n))


def measure(shape, pulls, seed=0, plant_every=10):
    with tempfile.TemporaryDirectory() as folder, FakeGitHub(folder) as github:
        with closing(InProcess(github, Path(folder))) as drci:
            drci.never_wait_for_the_disk()
            world = PlantedWorld(github, drci, SHAPES[shape], f"{seed} {shape}")
            world.live(pulls, plant_every)
            github.flush()
        (report, first), (again, second) = (_replay(github, pulls, folder) for _ in range(2))
    calls = [((c["pull"], c["kind"], c["outcome"]), c["certain"]) for c in report["wrong_calls"]]
    return Outcome(
        said={number: _gist(check) for number, check in world.said.items()},
        replayed={each["pull"]: _gist(each) for each in report["pulls"]},
        planted=world.planted,
        found={call for call, is_certain in calls if is_certain},
        suspected={call for call, is_certain in calls if not is_certain},
        first=first,
        second=second,
        runs_agree=report == again,
    )


def _replay(github, pulls, folder):
    github.advance(timedelta(hours=2))
    github.requests.clear()
    github.downloads.clear()
    env = {name: None for name in os.environ if name.startswith("DRCI_")} | {
        "DRCI_GITHUB_URL": github.url,
        "GITHUB_TOKEN": github.token_for("contributor"),
        "XDG_CACHE_HOME": str(Path(folder, "cache")),
    }
    arguments = ["replay", "acme/trainer", "--last", str(pulls), "--format", "json"]
    started = time.process_time()
    result = CliRunner().invoke(main, arguments, env=env, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    writes = sum(call.method != "GET" for call in github.requests)
    cost = Cost(len(github.requests), len(github.downloads), writes, time.process_time() - started)
    return json.loads(result.stdout), cost


def _gist(check):
    verdicts = sorted(
        (each["verdict"], each["reason"], each["excused"], [job["name"] for job in each["jobs"]])
        for each in check.get("findings", ())
    )
    return check.get("answer"), verdicts
