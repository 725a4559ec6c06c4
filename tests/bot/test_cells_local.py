"""Cells on the service's own machine: real checkouts and real processes."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from drci.bot.handlers import perform
from drci.bot.tasks import RunCell
from tests.bot.commanding import findings, opened, repo_with, say
from tests.bot.stories import verdicts
from tests.harness import summary, wait_for

SUITE = """
[suites.sums]
command = "python -S check.py {dtype}"
matrix = { dtype = ["fp16", "bf16"] }
[suites.nvlink]
command = "true"
gpus = 64
"""
CHECK = """
import sys, train
assert sys.argv[1] == "bf16" or train.steps == 1, f"it took {train.steps} steps"
"""


@pytest.fixture
def without_bubblewrap(monkeypatch):
    monkeypatch.setattr("drci.matrix.isolation._problem_with", lambda _: "bwrap is not on PATH")


@pytest.fixture
def drci(start_drci, without_bubblewrap):
    return start_drci(executors="acme/*=local", unsafe_run_without_sandbox=True)


def test_cells_run_on_the_merge_and_a_failed_one_on_the_base(github, drci, tmp_path):
    repo = repo_with(github, SUITE)
    pr = opened(drci, repo)
    repo.push("main", {"check.py": CHECK})  # Only the merge has both the check and the change.
    assert say(drci, pr, "/te-ci") == ""
    assert (verdicts(pr), pr.check.conclusion) == (["new"], "failure")
    for words in ("it took 2 steps", "1 passed", "drci run sums dtype=fp16", "needs 64 GPUs"):
        assert words in summary(pr)
    assert not list((tmp_path / "data/cells").rglob("*.py"))


def test_a_conflict_that_github_has_not_noticed_yet_is_reported_by_the_cell(github, drci):
    repo = repo_with(github, SUITE, {"check.py": CHECK})
    pr = opened(drci, repo)
    repo.mergeable_lag = 100
    repo.push("main", {"train.py": "steps = 9\n"})
    say(drci, pr, "/te-ci sums")
    (finding,) = findings(pr)
    assert (finding["category"], len(finding["jobs"])) == ("merge_conflict", 2)


def test_a_cell_that_the_network_failed_is_retried(github, drci, tmp_path):
    failure = "echo 'curl: (6) Could not resolve host: datasets.example.com'; exit 6"
    command = f"echo >> {tmp_path}/tries; [ $(wc -l < {tmp_path}/tries) = 2 ] || {{ {failure}; }}"
    pr = repo_with(github, f'[suites.data]\ncommand = "{command}"').open_pull(fork=False)
    say(drci, pr, "/te-ci")
    assert (verdicts(pr), pr.check.conclusion) == (["infra"], "success")
    assert (tmp_path / "tries").read_text() == "\n\n"


def test_a_superseded_cells_processes_end(github, drci, tmp_path):
    pid = tmp_path / "pid"
    command = f"echo $$ > {pid}.new; mv {pid}.new {pid}; exec sleep 120"
    pr = opened(drci, repo_with(github, f'[suites.slow]\ncommand = "{command}"'))
    drci.held_back = (RunCell,)
    say(drci, pr, "/te-ci")
    with ThreadPoolExecutor() as worker:
        cell = worker.submit(perform, drci.bot, drci.due[0][0])
        wait_for(pid.exists)
        process = psutil.Process(int(pid.read_text()))
        pr.push()
        drci.settle()
        cell.result(60)
    assert not process.is_running()
    assert not findings(pr)


@pytest.mark.parametrize(
    ("executors", "reason"),
    [
        ("other/*=local", "has not allowed this repository's code to run"),
        ("acme/*=local", "has no working sandbox"),
    ],
)
def test_nothing_runs_unless_the_operator_has_made_it_safe(
    github, start_drci, without_bubblewrap, tmp_path, executors, reason
):
    drci = start_drci(executors=executors)
    pr = opened(drci, repo_with(github, f'[suites.any]\ncommand = "touch {tmp_path}/ran"'))
    assert reason in say(drci, pr, "/te-ci")
    assert not (tmp_path / "ran").exists()
