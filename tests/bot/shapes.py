"""Workflow files, and ways to end their runs, for the stories about the shapes of CI."""

from tests.bot.commanding import findings, say
from tests.bot.stories import SHAPES

CI_FILE = ".github/workflows/ci.yml"
SHARD_1, SHARD_2 = "gpu (1, 2)", "gpu (2, 2)"
PYTHONS = ["test (3.11)", "test (3.12)", "test (3.13)"]
PYTHON_MATRIX = "strategy: {matrix: {python: ['3.11', '3.12', '3.13']}}"
ONLY_EXIT_1 = ""
ALL_SKIPPED, ALL_PASSED = "===== 40 skipped in 0.90s =====", "===== 40 passed in 300.10s ====="
STOPPED_EARLY = SHAPES.replace(
    f"{'=' * 20} 1 failed", f"{'!' * 20} stopping after 1 failures {'!' * 20}\n{'=' * 20} 1 failed"
)


def workflow(name="CI", on="[push, pull_request]", **jobs):
    """Each job is given by its extra keys, and runs pytest unless they have `steps`."""
    lines = [f"name: {name}", f"on: {on}", "jobs:"]
    for key, extra in jobs.items():
        steps = "" if "steps:" in extra else "steps: [{run: pytest}]"
        keys = filter(None, ["runs-on: ubuntu-latest", extra, steps])
        lines.append(f"  {key.replace('_', '-')}: {{{', '.join(keys)}}}")
    return "\n".join(lines)


def gate(*needs):
    step = "{if: \"contains(needs.*.result, 'failure')\", run: exit 1}"
    return f"if: always(), needs: [{', '.join(needs)}], steps: [{step}]"


def add_workflow(repo, name="CI", **options):
    path = f".github/workflows/{name.lower()}.yml"
    return repo.push("main", {path: workflow(name, **options)})


def end(runs, failing=None):
    """Ends every job, those that fail first. A gate fails if another job did not succeed."""
    failing = failing or {}
    for run in runs:
        while run.running:
            name = min(run.running, key=lambda name: (name == "all-green", name not in failing))
            others = {job.conclusion for each, job in run.jobs.items() if each != name}
            is_red_gate = name == "all-green" and others != {"success"}
            log = ONLY_EXIT_1 if is_red_gate else failing.get(name)
            run.finish(name, "success" if log is None else "failure", log or "")
    return runs


def pass_reruns(drci, run):
    for _ in range(4):
        drci.wait(minutes=2)
        end([run])
    drci.settle()


def accept(drci, repo, pr):
    """A maintainer ties every finding to an issue."""
    issue = repo.open_issue()
    for finding in findings(pr):
        assert say(drci, pr, f"/drci known {finding['id']} #{issue.number}") == ""
