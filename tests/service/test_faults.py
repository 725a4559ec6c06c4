"""Kill the service again and again while all else misbehaves. Nothing is lost or done twice."""

import itertools
import random
import resource
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

import psycopg
import pytest
import requests

from drci.service.queue.rescue import DEAD_AFTER_SECONDS
from tests.harness import Served, summaries, summary, wait_for
from tests.service.stories import health, patched, trickling

PULLS, KILLS, EVENTS = 25, 20, 2000
WORKFLOW = (Path(__file__).parents[2] / "examples/drci-cell.yml").read_text()
FILES = {
    ".github/drci.toml": '[suites.smoke]\ncommand = "true"\n',
    ".github/workflows/drci-cell.yml": WORKFLOW,
}
NETWORK_ERROR = "curl: (6) Could not resolve host: mirror.example.org"
PASSING = dict.fromkeys(f"shard {number}" for number in range(12))
# With the rerun of `download`, and the cell.
ALL_PASSED = f"{len(PASSING) + 2} passed"
SHORT_DEADLINE = patched("from drci.github import deadline\ndeadline.FIRST_SECONDS = 10")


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


@contextmanager
def full_disk(replicas):
    """No process of the service can write a byte to any file: database, download or log."""

    def limit(size):
        for each in replicas:
            resource.prlimit(
                each.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY)
            )

    limit(0)
    try:
        yield
    finally:
        limit(resource.RLIM_INFINITY)


@contextmanager
def read_only(url, replica):
    writable = {"autocommit": True, "options": "-c default_transaction_read_only=off"}
    with psycopg.connect(url, **writable) as admin:

        def switch(value):
            admin.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
            admin.execute("SELECT pg_reload_conf()")

        switch("on")
        wait_for(lambda: health(replica).status_code == 503)
        yield
        switch("off")


@contextmanager
def slow_downloads(github):
    """The first few trickle until drci gives them up. Yields their connections."""
    with trickling() as (url, served):
        link = github.storage.link
        github.storage.link = lambda base, *rest: link(url if len(served) < 6 else base, *rest)
        yield served


def play_the_runners(repo, runs):
    for run in [*runs, *repo.dispatches]:
        for job in list(run.running):
            run.finish(job, "success", log="1 passed in 0.01s")


def is_right(pr):
    done = pr.check and pr.check.conclusion == "failure" and '"running": false' in pr.check.text
    return done and summaries(pr) and ALL_PASSED in summary(pr) and error_of(pr) in summary(pr)


def describe(pr):
    check = pr.check and (pr.check.conclusion, pr.check.text)
    return f"#{pr.number}: {check} {[comment.body for comment in pr.bot_comments]}"


def errors_of(replicas):
    lines = (line for each in replicas for line in each.log.read_text().splitlines())
    return "\n".join([line[:3000] for line in lines if '"level": "error"' in line][-20:])


@pytest.mark.slow
@pytest.mark.timeout(3300)
@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_every_pull_request_ends_with_one_right_comment(github, tmp_path, database, request):
    settings = {"executors": "acme/trainer=actions", "time_scale": 0.1, "program": SHORT_DEADLINE}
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
        trickles = stack.enter_context(slow_downloads(github))
        troubles = [nullcontext, nullcontext, partial(full_disk, replicas)]
        if database == "postgres":
            troubles.append(partial(read_only, settings["database_url"], replicas[0]))
        github.chaos(rate=0.2, seed=1)
        for index, trouble in zip(range(PULLS), itertools.cycle(troubles)):
            pr = repo.open_pull({f"change_{index}.py": ""}, author="maintainer", fork=False)
            pulls.append(pr)
            runs.append(pr.ci(PASSING | {"unit": error_of(pr), "download": NETWORK_ERROR}))
            pr.comment("maintainer", "/te-ci")
            time.sleep(chance.uniform(0.05, 1.5))
            with trouble():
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

        try:
            wait_for(settled, seconds=2400)
        except AssertionError:
            wrong = "\n".join(describe(pr) for pr in pulls if not is_right(pr))
            pytest.fail(f"{wrong}\n{errors_of(replicas)}")
        # Long enough for a dead worker's tasks to be taken over, and to do harm if they could.
        time.sleep(DEAD_AFTER_SECONDS + 5)
        assert settled()

    assert len(github.deliveries) >= EVENTS and len(trickles) >= 6
    assert Counter(status >= 500 for _, _, status in github.requests)[True] > 100
    assert [len(pr.bot_comments) for pr in pulls] == [1] * PULLS
    assert [run.attempt for run in runs] == [2] * PULLS
    assert sorted(run.inputs["head"] for run in repo.dispatches) == sorted(pr.head for pr in pulls)
