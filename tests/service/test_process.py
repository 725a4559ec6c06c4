"""`drci serve` and `drci worker` as an operator runs them."""

import json
import re
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psycopg
import pytest
import requests

from drci.service.queue.rescue import DEAD_AFTER_SECONDS, HEARTBEAT_SECONDS
from tests.harness import Served, summaries, summary, wait_for
from tests.service.stories import ERROR, health, tasks


def test_a_broken_repository_does_not_hold_up_another(github, repo, tmp_path):
    broken = github.create_repo("acme/broken")
    # An answer that no code expects.
    github.fail("GET", "^/repos/acme/broken/", status=200, times=1000)
    with Served(github, tmp_path) as service:
        for index in range(12):
            broken.open_pull({f"{index}.py": ""})
        pr = repo.open_pull({"a.py": ""})
        pr.ci({"unit": ERROR})
        wait_for(lambda: summaries(pr) and tasks(service, r"\w+", "retried") >= 12)
        assert ERROR in summary(pr)
        assert health(service).ok
    assert all(json.loads(line)["message"] for line in service.log.read_text().splitlines())


def test_health_notices_work_that_nobody_takes(github, tmp_path):
    with (
        Served(github, tmp_path) as service,
        closing(sqlite3.connect(tmp_path / "data/drci.sqlite", timeout=30)) as database,
    ):
        assert health(service).json() == {"status": "ok"}
        wait_for(lambda: tasks(service, "Sweep", "done"))
        with database:
            # A version that no worker runs stands for a worker that has stopped taking tasks.
            database.execute(
                "UPDATE workflow_status SET status = 'ENQUEUED', application_version = 'other',"
                " created_at = created_at - 3600000 WHERE status = 'SUCCESS'"
            )
        answer = health(service)
        assert (answer.status_code, "has waited" in answer.text) == (503, True)


@pytest.mark.slow
def test_health_notices_a_task_that_never_ends(github, tmp_path):
    github.fail("GET", "/app/hook/deliveries", times=2, delay=15)
    with (
        Served(github, tmp_path) as service,
        closing(sqlite3.connect(tmp_path / "data/drci.sqlite", timeout=30)) as database,
    ):

        def age_the_running_task(column):
            with database:
                change = f"UPDATE workflow_status SET {column} = {column} - 3600000"
                return database.execute(f"{change} WHERE status = 'PENDING'").rowcount

        wait_for(lambda: age_the_running_task("created_at"))
        assert health(service).ok
        assert age_the_running_task("started_at_epoch_ms")
        assert health(service).status_code == 503


@pytest.mark.slow
def test_a_database_that_stalls_makes_no_living_process_look_dead(github, tmp_path):
    with (
        Served(github, tmp_path) as service,
        Served(github, tmp_path, "worker") as worker,
        closing(sqlite3.connect(tmp_path / "data/drci.sqlite", timeout=30)) as database,
    ):
        with database:
            database.execute("BEGIN IMMEDIATE")
            time.sleep(DEAD_AFTER_SECONDS + 2 * HEARTBEAT_SECONDS)
        later = [time.time() + HEARTBEAT_SECONDS]
        beats = "SELECT * FROM workers WHERE at > ?"
        wait_for(lambda: len(database.execute(beats, later).fetchall()) == 2)
    assert "took over" not in service.log.read_text() + worker.log.read_text()


@pytest.mark.slow
def test_with_the_database_down_webhooks_get_503_and_are_asked_for_again(
    github, repo, tmp_path, postgres
):
    with Served(github, tmp_path, database_url=postgres.url) as service:
        wait_for(lambda: tasks(service, "Sweep", "done"))
        postgres.stop()
        pr = repo.open_pull({"a.py": ""})
        pr.ci({"unit": ERROR})
        github.flush()
        refused = [each for each in github.webhooks.attempts if each.status != 202]
        assert {each.status for each in refused} == {503}
        assert health(service).status_code == 503
        assert requests.get(f"{service.url}/metrics").ok

        postgres.start()
        wait_for(lambda: health(service).ok)
        later = repo.open_pull({"b.py": ""})
        later.ci({"unit": ERROR})
        wait_for(lambda: summaries(later))
        assert not summaries(pr)
        # The timer would do the same within ten minutes.
        with Served(github, tmp_path, "worker", database_url=postgres.url):
            wait_for(lambda: summaries(pr))


@pytest.mark.slow
def test_replicas_start_together_and_one_takes_over_from_another(github, repo, tmp_path, postgres):
    processes = [
        Served(github, tmp_path, command, database_url=postgres.url)
        for command in ("worker", "serve")
    ]
    worker, service = processes
    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        for starting in [threads.submit(process.start) for process in processes]:
            stack.callback(starting.result().kill)
        worker.kill()
        pr = repo.open_pull({"a.py": ""})
        github.fail("POST", "/comments$", after_effect=True, delay=15)
        pr.ci({"unit": ERROR})
        wait_for(lambda: summaries(pr))
        service.kill()

        worker.start()
        pr.push({"a.py": "fixed"})
        pr.ci({"unit": None})
        service.start()
        wait_for(lambda: pr.check and pr.check.conclusion == "success", seconds=120)
        wait_for(lambda: ERROR not in summary(pr))
        assert [process.stop() for process in processes] == [0, 0]
    assert re.search(r"took over [1-9]", worker.log.read_text() + service.log.read_text())


EVERY_SECOND = """
from drci.cli import main
from drci.service import queue
queue.TIMERS = {"Sweep": "* * * * * *"}
main()
"""


@pytest.mark.slow
def test_a_timer_fires_once_for_all_replicas(github, tmp_path, postgres):
    settings = {"database_url": postgres.url, "program": [sys.executable, "-c", EVERY_SECOND]}
    with Served(github, tmp_path, **settings) as one, Served(github, tmp_path, **settings) as two:

        def sweeps():
            return tasks(one, "Sweep", "done") + tasks(two, "Sweep", "done")

        enough = sweeps() + 6
        wait_for(lambda: sweeps() >= enough)
        done = sweeps()
    with psycopg.connect(postgres.url) as database:
        query = "SELECT workflow_uuid FROM dbos.workflow_status WHERE name = 'timer'"
        seconds = {re.search(r"T[\d:]{8}", name)[0] for (name,) in database.execute(query)}
    sweeps_at_start = 2
    assert done <= len(seconds) + sweeps_at_start


@pytest.mark.slow
def test_a_bad_setting_gets_one_line(github, tmp_path):
    (tmp_path / "not-a-database").write_text("x" * 1000)
    (tmp_path / "not-a-key").write_text("x")
    cases = {
        "DRCI_WEBHOOK_SECRET": {"webhook_secret": ""},
        "DRCI_APP_ID": {"app_id": "seven"},
        "not-a-key": {"private_key_file": tmp_path / "not-a-key"},
        "DRCI_DATABASE_URL": {"database_url": f"sqlite:///{tmp_path}/not-a-database"},
    }
    for name, settings in cases.items():
        service = Served(github, tmp_path, **settings)
        ended = subprocess.run(
            service.argv, env=service.environment, capture_output=True, text=True, timeout=120
        )
        assert ended.returncode == 2
        (line,) = ended.stderr.splitlines()
        assert name in line
