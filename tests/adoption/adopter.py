"""A repository that has the Action, and what its people do and see."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

from tests.adoption.runner import WORKFLOW_FILE
from tests.adoption.user import ROOT

BOT = "github-actions[bot]"
SUITE = '[suites.unit]\ncommand = "pytest"\ngpus = 1\n'


def adopt(github, config=None):
    """A repository that has followed the guide, and has no App."""
    files = {
        ".github/workflows/drci.yml": WORKFLOW_FILE.read_text(),
        ".github/workflows/drci-cell.yml": (ROOT / "examples/drci-cell.yml").read_text(),
        ".github/drci.toml": config or SUITE,
    }
    repo = github.create_repo("acme/trainer", files=files, installed=False)
    repo.ci({"unit": None})
    return repo


@contextmanager
def meanwhile(story):
    with ThreadPoolExecutor(1) as pool:
        told = pool.submit(story)
        yield
        told.result()


def said(pr, marker="summary"):
    return [c.body for c in pr.comments if c.user == BOT and f"<!-- drci:{marker}" in c.body]


def check_of(pr):
    checks = pr.repo.check_runs.values()
    return [check for check in checks if (check.name, check.head_sha) == ("drci", pr.head)][-1]


def command(runner, pr, user, text):
    """Returns the reply, if there is one."""
    runner.github.advance(timedelta(seconds=5))
    comment = pr.comment(user, text)
    assert runner.settle()
    return "".join(said(pr, f"reply {comment.id}"))
