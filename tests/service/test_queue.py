"""The real queue: no task is stranded or lost, and no installation holds up another."""

import json
import sqlite3
import threading
from contextlib import ExitStack, closing

import psycopg
import pytest
import requests

from drci.bot.tasks import Later, Refresh
from drci.github.errors import UnavailableError
from drci.service.queue.attempts import Attempts
from drci.service.queue.envelopes import merge_of, opened, sealed
from drci.service.queue.shares import CrowdedError, Shares
from drci.store.database import POOL_FOR_WORK
from tests.harness import Served, free_port, summaries, summary, wait_for
from tests.service.stories import ERROR, health, patched, tasks, trickling

PATIENCE = 180
pytestmark = pytest.mark.timeout(600)


def sql(folder, statement, *values):
    with closing(sqlite3.connect(folder / "data/drci.sqlite", timeout=60)) as database, database:
        return database.execute(statement, values).fetchall()


class Gate:
    """Holds the stand-in's answers to some requests until it is opened."""

    def __init__(self, github, fits):
        self.arrivals, self._open, serve = [], threading.Event(), github._serve

        def held(request, *rest):
            if fits(request):
                self.arrivals.append(request.path)
                self._open.wait(PATIENCE)
            return serve(request, *rest)

        github._serve = held

    def open(self):
        self._open.set()


def is_first_check(request):
    return request.method == "POST" and request.path.endswith("/check-runs")


@pytest.mark.slow
def test_a_task_that_ends_while_the_database_is_read_only_blocks_nothing(
    github, repo, tmp_path, postgres
):
    writable = {"autocommit": True, "options": "-c default_transaction_read_only=off"}
    gate = Gate(github, is_first_check)
    with (
        Served(github, tmp_path, database_url=postgres.url) as service,
        psycopg.connect(postgres.url, **writable) as admin,
    ):

        def read_only(value):
            admin.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
            admin.execute("SELECT pg_reload_conf()")

        pr = repo.open_pull({"a.py": ""})
        wait_for(lambda: gate.arrivals, PATIENCE)
        read_only("on")
        wait_for(lambda: health(service).status_code == 503)
        assert requests.get(f"{service.url}/metrics").ok
        gate.open()
        wait_for(lambda: "background workflow" in service.log.read_text(), PATIENCE)
        read_only("off")
        wait_for(lambda: health(service).ok)
        pr.ci({"unit": ERROR})
        wait_for(lambda: summaries(pr), PATIENCE)
        most = "SELECT max(recovery_attempts) FROM dbos.workflow_status"
        assert admin.execute(most).fetchone() == (1,)
    assert "was stranded" in service.log.read_text()


@pytest.mark.slow
def test_the_task_of_a_worker_that_is_not_listed_is_taken_over(github, repo, tmp_path):
    gate = Gate(github, is_first_check)
    with Served(github, tmp_path) as service:
        pr = repo.open_pull({"a.py": ""})
        wait_for(lambda: gate.arrivals, PATIENCE)
        service.kill()
        gate.open()
        sql(tmp_path, "DELETE FROM workers")
        service.start()
        pr.ci({"unit": ERROR})
        wait_for(lambda: summaries(pr), PATIENCE)
    assert ERROR in summary(pr)


def last_beat(database):
    return database.execute("SELECT max(at) FROM workers").fetchone()[0]


@pytest.mark.slow
def test_tasks_that_hold_every_connection_hold_up_no_webhook_and_no_heartbeat(
    github, repo, tmp_path, postgres
):
    blocked = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    stored = "SELECT count(*) FROM deliveries"
    crowd = [github.create_repo(f"owner{number}/a") for number in range(4)]
    with (
        Served(github, tmp_path, database_url=postgres.url),
        psycopg.connect(postgres.url, autocommit=True) as admin,
        psycopg.connect(postgres.url) as locker,
    ):
        locker.execute("LOCK TABLE repos")
        for number in range(24):
            crowd[number % 4].open_pull({f"{number}.py": ""})
        most = POOL_FOR_WORK["pool_size"] + POOL_FOR_WORK["max_overflow"]
        wait_for(lambda: admin.execute(blocked).fetchone()[0] >= most, PATIENCE)
        github.flush()
        beat, deliveries = last_beat(admin), admin.execute(stored).fetchone()
        pr = repo.open_pull({"a.py": ""})
        wait_for(lambda: admin.execute(stored).fetchone() > deliveries, PATIENCE)
        wait_for(lambda: last_beat(admin) > beat, PATIENCE)
        locker.rollback()
        wait_for(lambda: pr.check, PATIENCE)


ENDLESS_RESCUE = """
import threading
from drci.service.queue.rescue import Rescue
Rescue._look_around = lambda *_, **__: threading.Event().wait()
"""


@pytest.mark.slow
def test_a_process_that_is_busy_with_a_rescue_does_not_look_dead(github, tmp_path):
    beats = set()
    with Served(github, tmp_path, program=patched(ENDLESS_RESCUE)):
        wait_for(lambda: beats.update(sql(tmp_path, "SELECT at FROM workers")) or len(beats) > 2)


@pytest.mark.slow
def test_a_task_whose_follow_up_could_not_be_stored_runs_again(github, repo, tmp_path):
    with Served(github, tmp_path) as service:
        pr = repo.open_pull({"a.py": ""})
        run = pr.start_run("CI", ["unit", "lint"])
        refusal = "SELECT RAISE(ABORT, 'no room')"
        is_diagnosis = "NEW.workflow_uuid LIKE 'diagnose:%'"
        trigger = f"BEFORE INSERT ON workflow_status WHEN {is_diagnosis} BEGIN {refusal}; END"
        sql(tmp_path, f"CREATE TRIGGER full {trigger}")
        run.finish("unit", "failure", ERROR)
        wait_for(lambda: tasks(service, "JobFinished", "retried"), PATIENCE)
        sql(tmp_path, "DROP TRIGGER full")
        wait_for(lambda: summaries(pr), PATIENCE)
    assert ERROR in summary(pr)


CELLS_GO_WRONG = """
import os
from drci.bot import handlers
from drci.service.queue import rescue
rescue.HEARTBEAT_SECONDS, rescue.DEAD_AFTER_SECONDS = 0.5, 4
handlers.KINDS["RunCell"] = handlers.KINDS["RunCell"]._replace(handler=lambda *_: {})
"""


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["1 / 0", "os._exit(9)"])
def test_a_cell_whose_task_is_given_up_does_not_stay_running(github, tmp_path, fault):
    repo = github.create_repo("acme/a", {".github/drci.toml": '[suites.smoke]\ncommand = "true"'})
    settings = {"executors": "acme/a=local", "unsafe_run_without_sandbox": True}
    program = patched(CELLS_GO_WRONG.format(fault))
    with Served(github, tmp_path, program=program, time_scale=0.001, **settings) as service:
        pr = repo.open_pull({"a.py": ""}, author="maintainer", fork=False)
        pr.comment("maintainer", "/te-ci")
        if "exit" in fault:
            service.process.wait(PATIENCE)
            sql(
                tmp_path,
                "UPDATE workflow_status SET recovery_attempts = 25 WHERE queue_name LIKE ?",
                "cells%",
            )
            service.start()
        wait_for(lambda: tasks(service, "CellDropped", "done"), PATIENCE)
        assert tasks(service, "RunCell", "dropped") == 1
    assert sql(tmp_path, "SELECT status = 'running' FROM jobs") == [(0,)]


@pytest.mark.slow
def test_webhooks_that_a_killed_process_had_not_yet_batched_are_handled(github, repo, tmp_path):
    never = patched("from drci.service.queue import batching\nbatching.GATHERING_SECONDS = 1e6")
    names = [f"shard {number}" for number in range(120)]
    with Served(github, tmp_path, program=never) as service:
        run = repo.start_run("CI", [*names, "last"])
        for name in names:
            run.finish(name)
        github.flush()
        service.kill()
    ((waiting,),) = sql(tmp_path, "SELECT count(*) FROM inbox WHERE data LIKE '%JobFinished%'")
    with Served(github, tmp_path) as service:
        wait_for(lambda: tasks(service, "JobFinished", "done") >= waiting, PATIENCE)
        wait_for(lambda: len(sql(tmp_path, "SELECT 1 FROM jobs")) >= waiting, PATIENCE)
    assert waiting > 100


@pytest.mark.slow
def test_an_installation_whose_logs_trickle_holds_up_nobody_else(github, tmp_path):
    slow, calm = github.create_repo("slow/a"), github.create_repo("calm/b")
    endless = patched(
        "from drci.github import deadline as d\nd.FIRST_SECONDS = d.LONGEST_SECONDS = 1e4"
    )
    with Served(github, tmp_path, program=endless), trickling() as (url, served):
        location, github.storage_url = github.storage_url, url
        slow.open_pull({"a.py": ""}).ci({f"unit {number}": ERROR for number in range(20)})
        wait_for(lambda: len(served) >= 4, PATIENCE)
        github.storage_url = location
        pr = calm.open_pull({"a.py": ""})
        pr.ci({"unit": ERROR})
        wait_for(lambda: summaries(pr), PATIENCE)
        assert len(served) == 4


FEW_WORKERS_THAT_NEVER_GIVE_UP = """
from drci.github import api
from drci.service.queue import lanes
api.TIMEOUT_SECONDS = 10_000
lanes.QUEUES[lanes.SERIAL]["worker_concurrency"] = 6
lanes.SERIAL_SHARE.update(running=2, present=3)
"""


@pytest.mark.slow
def test_an_installation_whose_refreshes_hang_holds_up_nobody_else(github, tmp_path):
    slow, calm = github.create_repo("slow/a"), github.create_repo("calm/b")
    gate = Gate(github, lambda request: request.path.startswith("/repos/slow/a/pulls/"))
    endless = patched(FEW_WORKERS_THAT_NEVER_GIVE_UP)
    with Served(github, tmp_path, program=endless), ExitStack() as stack:
        stack.callback(gate.open)
        stuck = [slow.open_pull({f"{number}.py": ""}) for number in range(12)]
        wait_for(lambda: len(gate.arrivals) >= 2, PATIENCE)
        pr = calm.open_pull({"a.py": ""})
        pr.ci({"unit": ERROR})
        wait_for(lambda: summaries(pr), PATIENCE)
        assert len(gate.arrivals) == 2
        gate.open()
        wait_for(lambda: all(each.check for each in stuck), PATIENCE)


@pytest.mark.slow
def test_refreshes_that_wait_out_a_rate_limit_become_one(github, repo, tmp_path):
    waiting = (
        "SELECT inputs.inputs FROM workflow_status JOIN workflow_input AS inputs"
        " USING (workflow_uuid) WHERE status = 'DELAYED'"
    )
    with Served(github, tmp_path) as service:
        pr = repo.open_pull({"a.py": ""})
        wait_for(lambda: pr.check, PATIENCE)
        github.rate_limit("primary", 3000)
        for number in range(3):
            before = tasks(service, "Refresh", "retried")
            pr.start_run(f"CI {number}", ["unit"])
            wait_for(lambda n=before: tasks(service, "Refresh", "retried") > n, PATIENCE)
    envelopes = [json.loads(text)["positionalArgs"][0] for (text,) in sql(tmp_path, waiting)]
    retries = [each for each in envelopes if each["kind"] == "Refresh" and each["failures"]]
    assert [each["task"].get("round", 0) for each in retries].count(0) == 1


def test_a_retry_never_merges_with_a_fresh_refresh_and_a_paced_one_merges_with_none(drci):
    fresh, paced = (sealed(drci.bot, w, None) for w in (Refresh(1, 2), Later(5, Refresh(1, 2))))
    soon, late = (
        Attempts(drci.bot).failed(fresh, UnavailableError("limited", seconds))[0]
        for seconds in (2, 3000)
    )
    merges = [merge_of(each, opened(each)) for each in (fresh, soon, late, paced)]
    assert merges[0].like != merges[1].like == merges[2].like
    assert merges[3] is None


def test_tasks_beyond_a_share_come_back_in_their_order_and_others_are_let_in():
    shares, waits = Shares(running=1, present=1), []
    with shares.taken(1), shares.taken(2):
        for _ in range(1000):
            with pytest.raises(CrowdedError) as crowded, shares.taken(1):
                pass
            waits.append(crowded.value.come_back_in)
    with shares.taken(1):
        assert 0 < waits[0] <= 1 < waits[-1]


@pytest.mark.slow
def test_a_worker_shows_its_metrics_when_asked_to(github, tmp_path):
    worker, port = Served(github, tmp_path, "worker"), free_port()
    worker.argv += ["--metrics-port", str(port)]
    worker.url = f"http://127.0.0.1:{port}"
    with worker:
        wait_for(lambda: tasks(worker, "Sweep", "done"), PATIENCE)
        assert health(worker).ok
        assert requests.post(f"{worker.url}/webhook").status_code == 404
        assert worker.stop() == 0
