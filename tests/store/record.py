"""Saves a sample of today's stored format: `python -m tests.store.record NAME`.

NAME.sql is the database at the end of a story that uses every task and note. Tasks and many notes
are gone by then, so NAME.tasks.json and NAME.notes.json have one of each shape that was ever seen.
"""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import requests

from drci.bot.handlers import STORED_NAMES, when_dropped
from drci.bot.tasks import Diagnose, RunCell
from drci.store.rows import encode
from tests.bot import commanding as story
from tests.bot.stories import cobertura, junit
from tests.fake_github import FakeGitHub
from tests.harness import InProcess, summaries

RELEASED = Path(__file__).parent / "released"
CONFIG = f"greeting = true\n{story.MATRIX}[stale]\nhold_check = true\n[alerts]\nissues = true\n"
FOR_EVER = 1000


class Recorder(InProcess):
    def __init__(self, github, folder):
        self.tasks, self.notes = {}, {}
        settings = {"executors": "acme/*=actions", "circleci_token": github.circleci.token}
        super().__init__(github, folder, **settings)
        self.database = sqlite3.connect(self.bot.store.database.url.database)

    def close(self):
        self.database.close()
        super().close()

    def _perform(self, task, failures):
        keep_if_new(self.tasks, STORED_NAMES[type(task)], encode(task))
        super()._perform(task, failures)
        for key, text in self.database.execute("SELECT key, data FROM notes").fetchall():
            keep_if_new(self.notes, key.partition(":")[0], text)


def keep_if_new(samples, name, text):
    value, kept = json.loads(text), samples.setdefault(name, [])
    if shape(value) not in map(shape, kept):
        kept.append(value)


def shape(value):
    """Its fields and their types. A field that has its default is not stored."""
    if isinstance(value, dict):
        return frozenset((key, shape(item)) for key, item in value.items())
    if isinstance(value, list):
        return frozenset(map(shape, value))
    return type(value)


def use_everything(github, drci):
    github.app.permissions["issues"] = "write"
    repo = story.repo_with(github, CONFIG)
    repo.ci({"unit": None, "data": None})
    stale = go_stale(drci, repo)
    pr = fail_and_command(drci, repo)
    call_off_a_retry(drci, repo)
    read_reports(drci, repo)
    wait_for_logs(drci, repo)
    conflict(drci, repo)
    break_the_base(drci, repo)
    send_a_report(drci, repo)
    drop_a_cell(drci, repo)
    stale.enqueue().destroy()
    miss_webhooks(github, drci, pr)
    stale.ci({"unit": None, "lint": None})
    repo.private = True
    repo.emit("repository", "privatized", "maintainer")
    drci.reconcile()


def go_stale(drci, repo):
    story.opened(drci, repo, {"never_tested.md": ""})
    pr = story.opened(drci, repo, {"notes.md": "", "other.py": ""})
    pr.ci({"unit": None})
    drci.wait(days=8)
    repo.mergeable_lag = FOR_EVER
    repo.push("main", {"other.py": ""})
    drci.sweep()
    repo.mergeable_lag = 0
    repo.ci({"unit": None, "data": None})
    return pr


def fail_and_command(drci, repo):
    pr, issue = story.approved(drci, repo), repo.open_issue()
    run = pr.ci({"unit": story.ASSERTION, "data": story.NETWORK})
    drci.settle()
    run.finish("data", "success")
    repo.status(pr.head, "te-ci/jax", "failure")
    drci.github.circleci.job(repo, pr.head, "docs", story.BUILD)
    story.say(drci, pr, "/te-ci dtype=fp16")
    for _head_then_base in range(2):
        story.finish_cells(drci, repo, head=story.OTHER_ASSERTION)
    pr.press(story.buttons(pr)[0], "maintainer")
    story.say(drci, pr, f"/drci known {story.findings(pr)[0]['id']} #{issue.number}")
    story.say(drci, pr, "/drci mute me", "another-contributor")
    story.say(drci, pr, "/drci help\n/drci rerun no-such-job")
    summaries(pr)[0].delete()
    pr.check.rerequest(suite=True)
    repo.open_issue().close()
    drci.settle()
    return pr


def call_off_a_retry(drci, repo):
    pr = story.opened(drci, repo, {"offline.md": ""})
    pr.start_run("CI", ["data", "unit"]).finish("data", "failure", story.NETWORK)
    drci.settle()
    story.say(drci, pr, "/drci cancel")


def read_reports(drci, repo):
    pr = story.opened(drci, repo, {"tests/test_new.py": ""})
    for run, hits in ((repo.start_run(), 8), (pr.start_run(), 9)):
        run.upload("coverage", cobertura(train=hits))
        run.upload("test-results", junit(passed=["tests.test_old"]))
        run.finish("test")
    run = story.opened(drci, repo, {"broken.md": ""}).start_run()
    run.upload("test-results", b"not a zip")
    run.finish("test", "failure", story.ASSERTION)
    drci.settle()


def wait_for_logs(drci, repo):
    run = story.opened(drci, repo, {"late.md": ""}).start_run()
    run.finish("test", "failure", log=None)
    drci.held_back = (Diagnose,)
    drci.reconcile()
    drci.held_back = ()
    drci.wait(minutes=1)
    drci.sweep()


def drop_a_cell(drci, repo):
    pr, drci.held_back = story.approved(drci, repo, {"dropped.md": ""}), (RunCell,)
    story.say(drci, pr, "/te-ci dtype=fp16")
    drci.due = [(after, 0) for task, _ in drci.due for after in when_dropped(task)]
    drci.held_back = ()
    drci.settle()


def conflict(drci, repo):
    story.opened(drci, repo, {"other.py": "ours"}).ci({"unit": None})
    drci.settle()
    repo.mergeable_lag = 1
    repo.push("main", {"other.py": "theirs"})
    drci.wait(minutes=5)
    repo.mergeable_lag = 0


def break_the_base(drci, repo):
    pr = story.approved(drci, repo, {"blocked.md": ""})
    story.say(drci, pr, "/te-ci dtype=bf16")
    for _head_then_base in range(2):
        story.finish_cells(drci, repo, head=story.ASSERTION, base=story.ASSERTION)
    repo.open_pull({"fix.md": ""}).merge()
    repo.revert(repo.head())
    drci.sweep()


def send_a_report(drci, repo):
    pr = story.opened(drci, repo, {"sent.py": "x = 1\n"})
    token = drci.bot.store.of(repo.id).tokens.issue(pulls_only=False)
    result = {"job": "cluster", "status": "failed", "sha": pr.head}
    headers = {"Authorization": f"Bearer {token}"}
    requests.post(f"{drci.url}/reports", params=result, headers=headers).raise_for_status()
    drci.settle()


def miss_webhooks(github, drci, pr):
    github.drop_webhooks()
    pr.comment("maintainer", "/drci refresh")
    github.resume_webhooks()
    drci.reconcile(after_downtime=True)


def record(folder, name):
    with (
        tempfile.TemporaryDirectory() as scratch,
        FakeGitHub(scratch) as github,
        closing(Recorder(github, Path(scratch))) as drci,
    ):
        use_everything(github, drci)
        (folder / f"{name}.sql").write_text("\n".join([*drci.database.iterdump(), ""]))
    for part, samples in (("tasks", drci.tasks), ("notes", drci.notes)):
        text = json.dumps(dict(sorted(samples.items())), indent=1)
        (folder / f"{name}.{part}.json").write_text(text + "\n")


if __name__ == "__main__":
    (name,) = sys.argv[1:]
    record(RELEASED, name)
