"""How long the pages take: that of a 100 MB log, and that of a repository with a big history.

    python -m benchmarks.pages [--megabytes N] [--jobs N] [--database-url URL]

The log goes through the stand-in for GitHub and the real diagnosis. The history is made up.
"""

import argparse
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import requests
from playwright.sync_api import sync_playwright

from drci.bot.notes import LINEAGE
from drci.diagnosis import SIGNATURE_VERSION
from drci.model import Category, Failure, Job, Landing, Provider, Status, Summary
from drci.store import RepoStore, Store, tables
from drci.store.rows import encode
from tests.fake_github import FakeGitHub
from tests.harness import InProcess
from tests.pages.stories import (
    NO_NETWORK_OF_ITS_OWN,
    OOM,
    failing_pull,
    link,
    one_rank_runs_out_of_memory,
)

REPEATS, OPEN_PULLS = 5, 500
CAUSE_IS_ON_SCREEN = "document.querySelector('.cause').getBoundingClientRect().y < innerHeight"
JOBS_PER_RUN, DAYS, FAILURE_RATE = 50, 90, 0.05
CATEGORIES = (Category.TEST_FAILURE, Category.GPU_OOM, Category.HARDWARE, Category.UNKNOWN)


def big_log(megabytes: int) -> bytes:
    """The cause is in the middle, as far from both ends as it can be."""
    line = "[rank{}]: step {} loss 2.31 lr 3.0e-04 grad_norm 0.82 tokens/s 41230 memory 61.2GiB\n"
    steps = range(megabytes * 10**6 // 2 // len(line.format(0, 99_999)))
    progress = "".join(line.format(step % 4, step // 4) for step in steps)
    return (progress + one_rank_runs_out_of_memory() + "\n" + progress).encode()


def made_up_jobs(count: int, now: datetime, failure: Failure) -> Iterator[Job]:
    """Every fifth run is on the base. Half of the failed jobs pass on a retry."""
    random, runs = Random(0), count // JOBS_PER_RUN
    for index in range(count):
        run = index // JOBS_PER_RUN
        end = now - timedelta(days=DAYS) * (1 - run / runs)
        job = Job(f"job-{index}", f"CI / {index % JOBS_PER_RUN}", Provider.ACTIONS, Status.PASSED)
        where = {"branch": "main"} if run % 5 == 0 else {"pull": run // 3 + 2}
        job = replace(job, sha=f"{run:040x}", code=f"run:{run}", host=f"gpu-{index % 97}", **where)
        job = replace(job, gpus=4, started_at=end - timedelta(minutes=20), finished_at=end)
        if random.random() < FAILURE_RATE:
            kind = random.randrange(400)
            other = replace(failure, signature=str(kind), cause=str(kind), tests=(f"test_{kind}",))
            seen = replace(other, category=CATEGORIES[kind % 4]) if kind > 20 else failure
            yield replace(job, status=Status.FAILED, failures=(seen,))
            if random.random() < 0.5:
                yield replace(job, key=f"retry-{index}", finished_at=end + timedelta(seconds=1))
        else:
            yield job


def made_up_lineage(count: int, now: datetime) -> tuple[Landing, ...]:
    on_base = range(0, count // JOBS_PER_RUN, 5)[::-1][:1000]
    return tuple(Landing(sha=f"{run:040x}", pull=run, title="A change", at=now) for run in on_base)


def add_pulls(data: RepoStore, like: Summary) -> None:
    for number in range(2, OPEN_PULLS + 1):
        summary = replace(like, pull=replace(like.pull, number=number), jobs=like.jobs * 50)
        data.pulls.save(summary.pull)
        data.pulls.save_summary(summary)


def load(store: Store, repo_id: int, jobs: Iterator[Job]) -> None:
    """In bulk: a transaction for each job would take many minutes."""
    columns = ("key", "name", "sha", "code", "branch", "pull", "status")
    while batch := list(islice(jobs, 10_000)):
        rows, signatures = [], []
        for job in batch:
            own = {"repo_id": repo_id, "at": job.finished_at}
            rows.append(
                {name: getattr(job, name) for name in columns} | own | {"data": encode(job)}
            )
            own |= {"job_key": job.key, "version": SIGNATURE_VERSION}
            signatures += [own | {"signature": each.signature} for each in job.failures]
        with store.database.transaction() as transaction:
            transaction.execute(tables.jobs.insert(), rows)
            if signatures:
                transaction.execute(tables.signatures.insert(), signatures)


def measure(name: str, visit: Callable[[], object]) -> None:
    seconds, cpu_before = [], time.process_time()
    for _ in range(REPEATS):
        start = time.perf_counter()
        visit()
        seconds.append(time.perf_counter() - start)
    cpu = (time.process_time() - cpu_before) / REPEATS
    print(f"| {name} | {seconds[0]:.3f} | {median(seconds):.3f} | {cpu:.3f} |", flush=True)


def fetch(address: str, expected: str) -> None:
    assert expected in requests.get(address).text


def measure_in_chromium(program: str, address: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=NO_NETWORK_OF_ITS_OWN)
        page = browser.new_page()

        def visit() -> None:
            page.goto(address)
            assert page.evaluate(CAUSE_IS_ON_SCREEN)

        measure(
            "For comparison, a 404 in Chromium",
            lambda: page.goto(address.replace("/jobs/", "/none/")),
        )
        measure("The log, with the cause on screen in Chromium", visit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=300_000)
    parser.add_argument("--database-url", help="an empty PostgreSQL database; SQLite without it")
    options = parser.parse_args()
    with TemporaryDirectory() as folder, FakeGitHub(Path(folder) / "github") as github:
        drci = InProcess(github, Path(folder), public=True, database_url=options.database_url)
        repo, store, log = (
            github.create_repo("acme/trainer"),
            drci.bot.store,
            big_log(options.megabytes),
        )
        pr, run = failing_pull(drci, repo, log)
        failure = store.of(repo.id).jobs.get(f"actions-{run.jobs['unit'].id}").failures[0]
        load(store, repo.id, made_up_jobs(options.jobs, github.now(), failure))
        data = store.of(repo.id)
        data.notes.put(LINEAGE, "main", made_up_lineage(options.jobs, github.now()))
        add_pulls(data, data.pulls.summary(pr.number))
        job, home = link(pr, "diagnosis"), f"{drci.url}/repos/{repo.id}"

        print(f"A log of {len(log) / 1e6:.0f} MB, and {options.jobs:,} jobs in {DAYS} days.\n")
        print(
            "| Page | First visit, s | Median, s | CPU without the browser, s |\n|---|--:|--:|--:|"
        )
        measure("The log at its cause", partial(fetch, job, OOM))
        measure("The log, one rank", partial(fetch, f"{job}&rank=2", OOM))
        measure("The log, a rank with no line", partial(fetch, f"{job}&rank=9", "wrote nothing"))
        if chromium := shutil.which("chromium"):
            measure_in_chromium(chromium, job)
        for days in (7, 30, 90):
            measure(f"The repository, {days} days", partial(fetch, f"{home}?days={days}", "gpu-"))
        measure(f"The list of {OPEN_PULLS} open PRs", partial(fetch, f"{home}/pulls", "#500"))
        measure("A PR with 50 jobs", partial(fetch, f"{home}/pulls/2", "From this PR"))
        data.notes.drop(LINEAGE, "main")
        measure("The repository, 7 days, no lineage", partial(fetch, f"{home}?days=7", "gpu-"))
        drci.close()


if __name__ == "__main__":
    main()
