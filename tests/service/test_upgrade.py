"""The first release is killed with work waiting, and today's `drci serve` starts on its data."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import requests

from tests.bot import stories as story
from tests.bot.commanding import replies
from tests.harness import Served, summaries, summary, wait_for
from tests.programs import need

RELEASE = "9183881"
FOR_EVER = 10_000


@pytest.fixture
def released(tmp_path):
    """The command that runs the released drci, with our interpreter."""
    root, code = Path(__file__).parents[2], tmp_path / "released"
    archive = subprocess.run([need("git"), "-C", root, "archive", RELEASE], capture_output=True)
    if archive.returncode:
        # Even in CI, whose checkouts are often shallow.
        pytest.skip(f"this clone lacks commit {RELEASE}; fetch its whole history")
    code.mkdir()
    subprocess.run(["tar", "-x", "-C", code], input=archive.stdout, check=True)
    path = os.pathsep.join(str(code / folder) for folder in (".", "rerun", "templates"))
    return ["env", f"PYTHONPATH={path}", sys.executable, "-m", "drci"]


def unfinished(folder):
    """The tasks in the queue by id, each as a set of words: its kind, and how it waits."""
    query = (
        "SELECT workflow_uuid, status, is_debounced, workflow_input.inputs"
        " FROM workflow_status JOIN workflow_input USING (workflow_uuid)"
        " WHERE name = 'work' AND status != 'SUCCESS'"
    )
    tasks = {}
    with closing(sqlite3.connect(folder / "data/drci.sqlite", timeout=30)) as database:
        for key, status, debounced, inputs in database.execute(query):
            (envelope,) = json.loads(inputs)["positionalArgs"]
            marks = {"debounced": debounced, "retried": envelope["failures"]}
            tasks[key] = {envelope["kind"], status, *filter(marks.get, marks)}
    return tasks


def find(folder, *wanted):
    """The ids of tasks that fit these sets of words, once there is one for each."""
    tasks = unfinished(folder)
    found = [{key for key, words in tasks.items() if words >= each} for each in wanted]
    return all(found) and set().union(*found)


def wait_until_judged(pr, conclusion, *reasons):
    def judged():
        check = pr.check
        return check and check.conclusion == conclusion and story.reasons(pr) == [*reasons]

    wait_for(judged)


def leave_a_waiver_and_a_flake(repo):
    waived, flaked = story.failing_pull(repo, story.SHAPES), story.open_pull(repo)
    story.flake(flaked.ci({"unit": story.ORDER}))
    wait_until_judged(waived, "failure", "absent_on_base")
    (finding,) = story.check_json(waived)["findings"]
    waived.comment("maintainer", f"/drci known {finding['id']} #{repo.open_issue().number}")
    wait_until_judged(waived, "success", "waived")
    wait_until_judged(flaked, "success", "passed_on_same_code_only_here")
    return waived, flaked


@pytest.mark.slow
def test_todays_service_takes_over_from_the_first_release(github, repo, tmp_path, released):
    story.configure(repo, story.NO_RETRIES)
    # Catching up would read every pull request again, and so hide a task that was lost.
    github.fail("GET", "/app/hook/deliveries", times=FOR_EVER)
    no_catching_up = github.faults.orders[:]

    with Served(github, tmp_path, program=released) as old:
        repo.ci({"unit": None})
        fixed = story.failing_pull(repo, story.MISSING_KEY)
        waived, flaked = leave_a_waiver_and_a_flake(repo)
        wait_until_judged(fixed, "failure", "absent_on_base")

        github.fail("GET", f"/pulls/{fixed.number}$", times=FOR_EVER)
        fixed.push({"fix.py": ""})
        fixed.ci({"unit": None})

        unread = story.open_pull(repo)
        run = unread.start_run("CI", ["unit"])
        github.fail("GET", f"/jobs/{run.jobs['unit'].id}/logs$", times=FOR_EVER)
        run.finish("unit", "failure", story.MISSING_KEY)
        wait_until_judged(unread, "failure", "no_log")

        # Its comment is posted, and the answer never comes. Its later tasks queue up behind that.
        cut_off = story.open_pull(repo)
        github.fail("POST", f"/issues/{cut_off.number}/comments$", after_effect=True, delay=20)
        run = cut_off.start_run("CI", ["unit", "docs"])
        run.finish("unit", "failure", story.MISSING_KEY)
        wait_for(lambda: summaries(cut_off))
        run.finish("docs")
        cut_off.comment("maintainer", "/drci help")
        github.flush()

        kinds = (
            {"Refresh", "PENDING"},
            {"Commented", "ENQUEUED"},
            {"Refresh", "debounced"},
            {"Refresh", "retried"},
            {"Diagnose", "DELAYED"},
        )
        left = wait_for(lambda: find(tmp_path, *kinds))
        old.kill()
    # No later commit has a module of this name.
    assert '"logger": "drci.bot.diagnosing"' in old.log.read_text()
    pulls = (waived, flaked, fixed, unread, cut_off)
    comments = [summaries(pr)[0].id for pr in pulls]
    assert "optimizer" in summary(fixed)
    assert not replies(cut_off)

    github.faults.orders[:] = no_catching_up
    with Served(github, tmp_path, time_scale=0.1) as new:
        wait_for(lambda: left.isdisjoint(unfinished(tmp_path)))
        wait_until_judged(fixed, "success")
        wait_until_judged(unread, "failure", "absent_on_base")
        wait_until_judged(cut_off, "failure", "absent_on_base")
        wait_for(lambda: "1 passed" in summary(cut_off))

        github.faults.orders.clear()
        swept = 'drci_tasks_total{kind="SweepRepo",outcome="done"}'
        wait_for(lambda: swept in requests.get(f"{new.url}/metrics").text)
        same_as_waived = story.failing_pull(repo, story.SHAPES)
        same_as_flaked = story.failing_pull(repo, story.ORDER)
        wait_until_judged(same_as_waived, "success", "waived")
        wait_until_judged(same_as_flaked, "failure", "flaky_elsewhere")

    assert [each.id for pr in pulls for each in summaries(pr)] == comments
    assert "optimizer" not in summary(fixed)
    assert "optimizer" in summary(unread)
    assert [story.reasons(waived), flaked.check.conclusion] == [["waived"], "success"]
    assert len(replies(cut_off)) == 1
    assert [len(pr.checks) for pr in (fixed, cut_off)] == [1, 1]
    assert re.search("took over [1-9]", new.log.read_text())
    assert '"level": "error"' not in new.log.read_text()
