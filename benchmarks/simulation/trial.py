"""One pull request, as its author sees it: through the check and the check's JSON."""

import json
from dataclasses import dataclass, field

from benchmarks.simulation.changes import Change

# What GitHub accepts of a required check.
GREEN = ("success", "neutral", "skipped")


def is_complete(check):
    return bool(check) and check.status == "completed"


def is_green(check):
    return is_complete(check) and check.conclusion in GREEN


def json_of(check):
    text = check and check.text
    return json.loads(text.removeprefix("```json").removesuffix("```")) if text else {}


@dataclass(eq=False)
class Trial:
    pull: object
    change: Change
    base: object
    main_fault: object
    runs: list = field(default_factory=list)
    asked_for: set = field(default_factory=set)

    def ask_for_rerun_if_offered(self):
        """Authors take the offer whether they are at fault or not, once for each job."""
        findings = json_of(self.pull.check).get("findings", [])
        offered = (f for f in findings if not f["excused"] and f["remedy"] == "same_commit")
        names = dict.fromkeys(job["name"] for finding in offered for job in finding["jobs"])
        wanted = [
            name for name in names if name not in self.asked_for and not self._was_rerun(name)
        ]
        if is_green(self.pull.check) or not wanted:
            return False
        self.pull.comment(self.pull.author, "\n".join(f"/drci rerun {name}" for name in wanted))
        self.asked_for.update(wanted)
        return True

    def _was_rerun(self, name):
        """A copy that a later attempt carries over has the times of the original."""
        jobs = (job for run in self.runs for each in run.attempts for job in each.jobs.values())
        ran = (job for job in jobs if job.conclusion in ("success", "failure"))
        return len({job.started_at for job in ran if f"{job.run.name} / {job.name}" == name}) > 1
