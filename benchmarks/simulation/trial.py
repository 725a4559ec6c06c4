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
    asked_for_rerun: bool = False

    @property
    def was_rerun(self):
        return self.asked_for_rerun or any(run.attempt > 1 for run in self.runs)

    def ask_for_rerun_if_offered(self):
        """Authors take the offer whether they are at fault or not."""
        findings = json_of(self.pull.check).get("findings", [])
        offered = any(not each["excused"] and each["remedy"] == "same_commit" for each in findings)
        if is_green(self.pull.check) or self.was_rerun or not offered:
            return False
        self.pull.comment(self.pull.author, "/drci rerun")
        self.asked_for_rerun = True
        return True
