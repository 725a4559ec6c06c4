"""One job of a run, and the log that a runner would write for it."""

import re
from datetime import timedelta

from tests.fake_github import payloads
from tests.fake_github.clock import SECOND, stamp
from tests.fake_github.story.checks import CheckRun

STAMPED = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z ")

LONGEST_NAME = 100


def shown_name(name):
    """GitHub cuts each part of `caller / callee` on its own."""
    parts = name.split(" / ")
    return " / ".join(p if len(p) <= LONGEST_NAME else p[: LONGEST_NAME - 3] + "..." for p in parts)


class Job:
    def __init__(self, run, name):
        self.run, self.repo, self.attempt = run, run.repo, run.attempts[-1]
        self.full_name, self.name = name, shown_name(name)
        actions = run.github.apps["github-actions"]
        self.check = CheckRun(run.repo, actions, run.head, self.name, run.suite_id)
        self.id = self.check.id
        self.labels, self.runner = run.labels, run.runner or f"GitHub Actions {self.id}"
        self.status, self.conclusion, self.log, self.notes = "queued", None, None, []
        self.started_at, self.completed_at = self.attempt.started_at, None
        self.lost, self.acquired, self.skipped_steps = False, True, []
        self.attempt.jobs[name] = self.repo.jobs[self.id] = self

    def __repr__(self):
        return f"<Job {self.name}: {self.conclusion or self.status}>"

    @property
    def html_url(self):
        return f"{self.run.html_url}/job/{self.id}"

    def start(self):
        self._announce("queued")
        self._announce("in_progress")
        self._update_check(status="in_progress")

    def finish(self, conclusion, log, annotations, minutes):
        if minutes is None:
            self.completed_at = max(self.run.github.clock.actions_now(), self.started_at + SECOND)
        else:
            self.completed_at = self.started_at + timedelta(minutes=minutes)
        self.conclusion = conclusion
        self.log = self._runner_log(log) if isinstance(log, str) else log
        self.notes = [{"message": a} if isinstance(a, str) else a for a in annotations]
        self._complete()

    def carry_over(self, old):
        """Become the copy that a partial rerun makes: a new id with the old result and times."""
        kept = "conclusion log notes started_at completed_at runner lost acquired skipped_steps"
        for name in kept.split():
            setattr(self, name, getattr(old, name))
        self._complete()

    def _complete(self):
        self.check.annotations = self.notes
        self._announce("completed")
        self._update_check(conclusion=self.conclusion, completed_at=stamp(self.completed_at))

    def _update_check(self, **fields):
        self.check.update(started_at=stamp(self.started_at), details_url=self.html_url, **fields)

    def _announce(self, status):
        self.status = status
        body = payloads.actions.job(self)
        self.repo.emit("workflow_job", status, self.attempt.actor, workflow_job=body)

    def _runner_log(self, text):
        tested = self.run.checkout
        lines = [
            f"Runner name: '{self.runner}'",
            "##[group]Run actions/checkout@v4",
            "##[endgroup]",
            f"HEAD is now at {tested.sha[:7]} {tested.message.splitlines()[0]}",
            "[command]/usr/bin/git log -1 --format=%H",
            tested.sha,
            "##[group]Run ./ci.sh",
            "##[endgroup]",
            *text.removeprefix("\ufeff").removesuffix("\n").split("\n"),
        ]
        if self.conclusion == "cancelled":
            lines.append("##[error]The operation was canceled.")
        elif self.conclusion == "failure" and "##[error]" not in text:
            lines.append("##[error]Process completed with exit code 1.")
        time = self.started_at.strftime("%Y-%m-%dT%H:%M:%S.0000000Z ")
        stamped = (line if STAMPED.match(line) else time + line for line in lines)
        return ("\n".join(stamped) + "\n").encode("utf-8-sig")
