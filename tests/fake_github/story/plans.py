"""A run that follows its workflow file: each job starts when those that it needs have ended."""

from collections import namedtuple

from tests.fake_github.story import workflows
from tests.fake_github.story.expressions import evaluate
from tests.fake_github.story.jobs import Job
from tests.fake_github.story.matrices import legs
from tests.fake_github.story.runs import Run

# A skipped matrix or call is never expanded, so all of its jobs are listed as one: `skipped_as`.
Condition = namedtuple("Condition", "needs always skipped_as")
# `conditions` are its callers' and then its own. `siblings` are cancelled when it fails.
Planned = namedtuple("Planned", "name conditions labels may_fail siblings")


def as_list(value):
    return [value] if isinstance(value, str) else list(value or [])


def plan(document, files, context, prefix=""):
    """Every job of a workflow, and of those in `files` that it calls."""
    entries = document.get("jobs", {})
    expanded = {key: _expand(key, job, files, context, prefix) for key, job in entries.items()}
    planned = []
    for key, job in entries.items():
        needs = [each.name for needed in as_list(job.get("needs")) for each in expanded[needed]]
        always = any(word in job.get("if", "") for word in ("always()", "!cancelled()"))
        condition = Condition(needs, always, prefix + job.get("name", key))
        planned += [j._replace(conditions=[condition, *j.conditions]) for j in expanded[key]]
    return planned


def _expand(key, job, files, context, prefix):
    strategy, named = job.get("strategy", {}), list(legs(key, job, context))
    by_leg = [_leg(prefix + name, job, files, inner) for name, inner in named]
    jobs = [each for leg in by_leg for each in leg]
    if len(by_leg) < 2 or evaluate(strategy.get("fail-fast"), context) == "false":
        return jobs
    return [
        each._replace(siblings=[*each.siblings, *(j.name for j in jobs if j not in leg)])
        for leg in by_leg
        for each in leg
    ]


def _leg(name, job, files, context):
    if job.get("uses", "").startswith("./"):
        called = workflows.parse(files[job["uses"].removeprefix("./")])
        inputs = workflows.default_inputs(called, "workflow_call")
        inputs |= {key: evaluate(value, context) for key, value in job.get("with", {}).items()}
        return plan(called, files, {"github": context["github"], "inputs": inputs}, f"{name} / ")
    runs_on = evaluate(job.get("runs-on", "ubuntu-latest"), context)
    labels = as_list(runs_on.get("labels") if isinstance(runs_on, dict) else runs_on)
    may_fail = evaluate(job.get("continue-on-error"), context) in ("true", True)
    return [Planned(name, [], [evaluate(label, context) for label in labels], may_fail, [])]


class PlannedRun(Run):
    def __init__(self, repo, workflow, planned, *arguments, **options):
        self.planned = {job.name: job for job in planned}
        needs = {}
        for job in planned:
            needs[job.name] = [name for each in job.conditions for name in each.needs]
            for each in job.conditions:
                needs.setdefault(each.skipped_as, needs[job.name])
        may_fail = [job.name for job in planned if job.may_fail]
        options |= {"needs": needs, "may_fail": may_fail}
        super().__init__(repo, workflow, [], *arguments, **options)
        self.fail_fast = {job.name: job.siblings for job in planned}

    def _start(self, names, kept=()):
        super()._start(kept, kept)
        self._go_on()

    def _go_on(self):
        while any(self._decide(job) for job in self.planned.values() if not self._listed_as(job)):
            pass
        super()._go_on()

    def _listed_as(self, planned):
        names = [planned.name, *(each.skipped_as for each in planned.conditions)]
        return next((name for name in names if self._stands_for(name, planned)), None)

    def _stands_for(self, name, planned):
        job = self.jobs.get(name)
        return job and (name == planned.name or job.conclusion == "skipped")

    def _outcome(self, name):
        listed = self._listed_as(self.planned[name])
        return listed and self.result(listed)

    def _decide(self, planned):
        """Starts or skips the job, and says so, unless it must wait."""
        for condition in planned.conditions:
            outcomes = set(map(self._outcome, condition.needs))
            if None in outcomes:
                return False
            if outcomes - {"success"} and not condition.always:
                Job(self, condition.skipped_as).finish("skipped", None, (), 0)
                return True
        job = Job(self, planned.name)
        job.labels = planned.labels
        job.start()
        return True
