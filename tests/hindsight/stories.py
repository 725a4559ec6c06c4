"""A project whose history the real App has watched, and a look back at it."""

import json
from dataclasses import replace

from drci.bot.notes import LINEAGE
from drci.config import parse_config
from drci.history.hindsight import Closed, Past, review
from drci.report.replay import render
from drci.workflow_files import read_workflows

CONFIG = '[retries]\nautomatic = false\nrunner_gpus = { "big" = 8 }\n'
UNIT = "CI / unit"


def log_of(test):
    return (
        f"FAILED tests/test_{test}.py::test_{test} - AssertionError: the {test} is off\n"
        "=========== 1 failed, 41 passed in 12.31s ==========="
    )


BUG, OTHER = log_of("loss"), log_of("shape")
BUILD_ERROR = "src/ring.cu:12:5: error: 'warp' was not declared in this scope"


class Project:
    def __init__(self, github, drci, config=CONFIG, files=None):
        self.github, self.drci, self.config, self.files = github, drci, config, files or {}
        self.repo = github.create_repo("acme/trainer", {".github/drci.toml": config, **self.files})
        self.data = drci.bot.store.of(self.repo.id)
        self.closed = []

    def on_main(self, *attempts):
        """The job `unit` runs on the tip, once for each log. None is a pass."""
        return self._attempts(self.repo, attempts or [None])

    def open(self, *attempts, title=None, files=None, branch=None, **options):
        number = len(self.repo.pulls) + 1
        self.drci.wait(hours=1)
        files = files or {f"change_{number}.py": "x = 1\n"}
        title = title or f"Change {number}"
        pr = self.repo.open_pull(files, fork=False, title=title, branch=branch)
        self.last_run = self._attempts(pr, attempts, **options) if attempts else None
        return pr

    def close(self, pr, how="merge", **options):
        """Keeps what the App said just before."""
        self.drci.wait(hours=1)
        said = self.data.pulls.summary(pr.number)
        sha = getattr(pr, how)(**options)
        self.drci.settle()
        pull = self.data.pulls.get(pr.number)
        self.closed.append(Closed(replace(said, pull=pull), self.github.now()))
        return sha

    def merge(self, *attempts, **options):
        return self.close(self.open(*attempts, **options))

    def push(self, message="Tidy up"):
        self.drci.wait(hours=1)
        return self.repo.push("main", {"notes.txt": str(self.github.now())}, message)

    def review(self, **more):
        self.drci.settle()
        workflows = {p: text.encode() for p, text in self.files.items() if "workflows" in p}
        past = Past(
            self.drci.bot.store.repo(self.repo.id),
            self.closed,
            {"main": self.data.notes.get(LINEAGE, "main") or ()},
            parse_config(self.config.encode()),
            tuple(read_workflows(workflows).values()),
        )
        return review(replace(past, **more), self.data)

    def json(self, **more):
        return json.loads(render(self.review(**more), "json"))

    def text(self, **more):
        return render(self.review(**more), "text")

    def calls(self):
        keys = "pull", "kind", "outcome", "caveat"
        return [tuple(call[key] for key in keys) for call in self.json()["wrong_calls"]]

    def checked(self, kind):
        return {key: n for key, n in self.json()["checked"][kind].items() if n and key != "merged"}

    def _attempts(self, where, logs, **options):
        run = where.ci({"unit": logs[0]}, **options)
        for log in logs[1:]:
            self.drci.wait(hours=1)
            run.rerun("all")
            run.finish("unit", *(("failure", log) if log else ()))
        self.drci.settle()
        return run
