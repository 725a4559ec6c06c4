"""What the stories about commands, retries, cells and reminders have in common."""

from datetime import timedelta
from pathlib import Path

from drci.config import CONFIG_PATH
from drci.matrix.actions import WORKFLOW_PATH
from drci.report.notices import REMINDER_PREFIX
from tests.bot.stories import check_json

NETWORK = "curl: (6) Could not resolve host: datasets.example.com"
ASSERTION = "FAILED tests/test_loss.py::test_loss - AssertionError: the loss went up"
OTHER_ASSERTION = "FAILED tests/test_data.py::test_order - ValueError: the batches are shuffled"
BUILD = "csrc/cast.cpp:12:5: error: 'scale' was not declared in this scope"
CONFLICT = "CONFLICT (content): Merge conflict in train.py"
CELL_WORKFLOW = (Path(__file__).parents[2] / "examples/drci-cell.yml").read_text()
SUITE = '[suites.sums]\ncommand = "pytest"\ngpus = 2\n'
MATRIX = SUITE + 'matrix = { dtype = ["fp16", "bf16"] }\n'


def repo_with(github, config, files=None, **options):
    files = {"train.py": "steps = 1\n", WORKFLOW_PATH: CELL_WORKFLOW} | (files or {})
    return github.create_repo("acme/trainer", files | {CONFIG_PATH: config}, **options)


def opened(drci, repo, files=None, **options):
    """A pull request that drci has heard of, by `contributor` and from a fork by default."""
    pr = repo.open_pull(files or {"train.py": "steps = 2\n"}, **options)
    drci.wait(seconds=2)
    return pr


def approved(drci, repo, files=None):
    pr = opened(drci, repo, files)
    assert say(drci, pr, f"/drci approve {pr.head}") == ""
    return pr


def say(drci, pr, command, user="maintainer"):
    """Comments, lets drci act, and returns its reply, if any."""
    before = replies(pr)
    pr.comment(user, command)
    drci.settle()
    return "\n".join(replies(pr)[len(before) :])


def replies(pr):
    return [each.body for each in pr.bot_comments if each.body.startswith("<!-- drci:reply ")]


def reminders(pr):
    return [each.body for each in pr.bot_comments if each.body.startswith(REMINDER_PREFIX)]


def findings(pr):
    """As the check gives them to merge bots."""
    return check_json(pr)["findings"]


def buttons(pr):
    return [action["identifier"] for action in pr.check.actions]


def reruns_sent(github):
    return [path for method, path, _ in github.requests if method == "POST" and "/rerun" in path]


def running_cells(repo):
    return [run for run in repo.dispatches if run.running]


def names(runs):
    return sorted(run.title.split(" | ")[0].removeprefix("drci ") for run in runs)


def finish_cells(drci, repo, head=None, base=None, minutes=1):
    """Ends the dispatched cells that are running. Each side has a failure's log, or passes."""
    runs = running_cells(repo)
    for run in runs:
        end_cell(run, head if run.inputs["head"] else base, minutes)
    # The stand-in stamps each run a second after the one before it.
    drci.github.advance(timedelta(minutes=minutes, seconds=len(runs)))
    drci.settle()


def end_cell(run, failure=None, minutes=1):
    opening = f"drci: running on {run.inputs['gpus']} GPUs\n"
    ending = f"{failure}\ndrci: exited with status 1" if failure else "3 passed in 1.20s"
    run.finish("cell", "failure" if failure else "success", opening + ending, minutes=minutes)
