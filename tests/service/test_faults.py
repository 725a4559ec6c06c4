"""Kill the service again and again while GitHub misbehaves. Nothing is lost or done twice."""

import itertools
import random
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import requests

from drci.service.queue import DEAD_AFTER_SECONDS
from tests.harness import Served, summaries, summary, wait_for

PULLS, KILLS, EVENTS = 25, 10, 500
WORKFLOW = (Path(__file__).parents[2] / "examples/drci-cell.yml").read_text()
FILES = {
    ".github/drci.toml": '[suites.smoke]\ncommand = "true"\n',
    ".github/workflows/drci-cell.yml": WORKFLOW,
}
NETWORK_ERROR = "curl: (6) Could not resolve host: mirror.example.org"
PASSING = dict.fromkeys(["lint", "docs", "types", "wheel"])


def error_of(pr):
    return f"ValueError: tensor_{'x' * pr.number} has the wrong shape"


def balance(replicas):
    """A load balancer that does not notice when a replica is down."""
    turns = itertools.cycle(replicas)

    def deliver(event, guid, body, headers):
        with suppress(requests.RequestException):
            url = f"{next(turns).url}/webhook"
            return requests.post(url, body, headers=headers, timeout=10).status_code
        return 502

    return deliver


def play_the_runners(repo, runs):
    for run in [*runs, *repo.dispatches]:
        for job in list(run.running):
            run.finish(job, "success", log="1 passed in 0.01s")


def is_right(pr):
    done = pr.check and pr.check.conclusion == "failure" and '"running": false' in pr.check.text
    return done and summaries(pr) and "6 passed" in summary(pr) and error_of(pr) in summary(pr)


@pytest.mark.slow
@pytest.mark.timeout(1700)
@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_every_pull_request_ends_with_one_right_comment(github, tmp_path, database, request):
    settings = {"executors": "acme/trainer=actions", "time_scale": 0.1}
    if database == "postgres":
        settings["database_url"] = request.getfixturevalue("postgres").url
    repo = github.create_repo("acme/trainer", files=FILES)
    repo.ci(PASSING | {"unit": None, "download": None})
    replicas = [
        Served(github, tmp_path, **settings) for _ in range(2 if "database_url" in settings else 1)
    ]
    github.on_webhook = balance(replicas)
    chance, pulls, runs = random.Random(1), [], []
    kill_at = set(chance.sample(range(PULLS), KILLS))

    with ExitStack() as stack:
        for replica in replicas:
            stack.enter_context(replica)
        github.chaos(rate=0.2, seed=1)
        for index in range(PULLS):
            pr = repo.open_pull({f"change_{index}.py": ""}, author="maintainer", fork=False)
            pulls.append(pr)
            runs.append(pr.ci(PASSING | {"unit": error_of(pr), "download": NETWORK_ERROR}))
            pr.comment("maintainer", "/te-ci")
            time.sleep(chance.uniform(0.05, 1.5))
            victim = chance.choice(replicas)
            if index in kill_at:
                victim.kill()
            play_the_runners(repo, runs)
            if index in kill_at:
                github.flush()
                victim.start()

        def settled():
            # Asked without a pause, this would take the stand-in's time from the service.
            time.sleep(0.5)
            play_the_runners(repo, runs)
            return all(map(is_right, pulls))

        wait_for(settled, seconds=1400)
        # Long enough for a dead worker's tasks to be taken over, and to do harm if they could.
        time.sleep(DEAD_AFTER_SECONDS + 5)
        assert settled()

    assert len(github.deliveries) >= EVENTS
    assert Counter(status >= 500 for _, _, status in github.requests)[True] > 100
    assert [len(pr.bot_comments) for pr in pulls] == [1] * PULLS
    assert [run.attempt for run in runs] == [2] * PULLS
    assert sorted(run.inputs["head"] for run in repo.dispatches) == sorted(pr.head for pr in pulls)
