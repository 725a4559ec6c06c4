"""Cells on several nodes: who may have them, and what they cost. Slurm is real."""

from functools import partial

import pytest

from drci.config import CONFIG_PATH
from tests.adoption.doctor import doctor, trouble
from tests.bot.commanding import approved, findings, opened, repo_with, say
from tests.bot.stories import verdicts
from tests.harness import summary
from tests.matrix.slurm_cluster import slurm, slurm_cluster
from tests.programs import need

__all__ = ["doctor", "slurm", "slurm_cluster"]

SUITE = """
[suites.ring]
command = "python -S check.py"
nodes = 2
gpus = 3
"""
CHECK = """
import os, train
assert os.environ["NODE_RANK"] == "0" or train.steps == 1, f"it took {train.steps} steps"
"""
ALLOWED = {"executors": "acme/*=slurm", "multi_node_repos": "other/lib, Acme/*"}


@pytest.fixture(autouse=True)
def _needs_the_cluster(slurm):
    need("bwrap")


def jobs_of(slurm):
    return set(slurm.ask("squeue", "-h", "--states=all", "--format=%i").split())


def test_a_branch_runs_on_both_nodes_and_so_does_its_base(github, start_drci, slurm):
    drci, before = start_drci(**ALLOWED), jobs_of(slurm)
    pr = opened(drci, repo_with(github, SUITE, {"check.py": CHECK}), fork=False)
    assert say(drci, pr, "/te-ci") == ""
    assert (verdicts(pr), pr.check.conclusion) == (["new"], "failure")
    assert "it took 2 steps" in summary(pr)
    assert findings(pr)[0]["rank"] is None, "a node's number is no rank"
    assert len(jobs_of(slurm) - before) == 2


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    ("settings", "fork", "en", "zh"),
    [
        ({"multi_node_repos": ""}, False, "has not listed this repository", "未将本仓库列入"),
        ({"multi_node_repos": "acme/lib"}, False, "has not listed this", "未将本仓库列入"),
        ({}, True, "which a fork's code never gets", "来自 fork 的代码不能使用"),
        ({"executors": "acme/*=actions"}, False, "only the Slurm executor", "只有 Slurm 执行器"),
    ],
)
def test_nothing_starts_without_the_operators_consent_nor_for_a_fork(
    github, start_drci, slurm, settings, fork, en, zh, language
):
    drci, before = start_drci(**ALLOWED | settings), jobs_of(slurm)
    repo = repo_with(github, f'languages = ["{language}"]{SUITE}', {"check.py": ""})
    pr = approved(drci, repo) if fork else opened(drci, repo, fork=False)
    say(drci, pr, "/te-ci")
    assert {"en": en, "zh": zh}[language] in summary(pr)
    assert pr.check.conclusion != "success"
    assert jobs_of(slurm) <= before
    assert not repo.dispatches


def test_the_budget_counts_the_gpus_of_every_node(github, start_drci):
    drci = start_drci(**ALLOWED)
    repo = repo_with(github, f"[retries]\ngpu_minutes_per_pull = 5{SUITE}")
    pr = opened(drci, repo, fork=False)
    assert "needed: about 6; left: 5" in say(drci, pr, "/te-ci", "contributor")


def test_the_doctor_says_what_keeps_such_a_suite_from_running(repo, doctor, slurm):
    repo.push("main", {CONFIG_PATH: SUITE})
    look = partial(doctor, path=slurm.variables["PATH"])
    assert "(ring); put acme/trainer=slurm in" in trouble(look(executors="acme/*=local"))
    assert "add acme/trainer to DRCI_MULTI_NODE_REPOS" in trouble(look(executors="acme/*=slurm"))
    assert look(**ALLOWED)["acme/trainer"].startswith("ok")
    assert "expected repositories such as" in trouble(look(multi_node_repos="true"))
