"""A bug in one of 16 commits of the kernels is found by running real cells on real checkouts."""

import shutil
import subprocess
from pathlib import Path

import pytest

from drci.config import CONFIG_PATH
from tests.bot.commanding import findings, opened, replies, say
from tests.bot.stories import NO_RETRIES
from tests.harness import summary

KERNELS = Path(__file__).parents[2] / "kernels"
FILE, CELL = "kernels/drci_kernels/compression.py", "compression dtype=fp16 ranks=2"
GUILTY = 106


@pytest.mark.slow
def test_the_commit_with_the_bug_is_named_in_at_most_6_runs(
    github, start_drci, tmp_path, monkeypatch
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr("drci.matrix.isolation._problem_with", lambda _: "bwrap is not on PATH")
    drci = start_drci(executors="acme/*=local", unsafe_run_without_sandbox=True)
    work = tmp_path / "work"
    shutil.copytree(KERNELS, work / "kernels", ignore=shutil.ignore_patterns("__pycache__"))
    subprocess.run(["git", "init", "--quiet"], cwd=work, check=True)
    files = {str(path.relative_to(work)): path.read_text() for path in work.rglob("*.py")}
    config = NO_RETRIES + (KERNELS / "drci_kernels/suites.toml").read_text()
    repo = github.create_repo("acme/trainer", files | {CONFIG_PATH: config})
    commits = [repo.head()]
    for number in range(101, 117):
        if number == GUILTY:
            patch = "kernels/regressions/sum-before-divide.patch"
            subprocess.run(["git", "apply", patch], cwd=work, check=True)
        text = f"{(work / FILE).read_text()}# Revision {number}\n"
        commits.append(repo.push("main", {FILE: text}, f"Revise compression (#{number})"))

    pr = opened(drci, repo, {"README.md": "Kernels\n"})
    say(drci, pr, f"/te-ci {CELL}")
    assert {each["verdict"] for each in findings(pr)} == {"trunk"}, summary(pr)
    say(drci, pr, f"/drci bisect {findings(pr)[0]['id']}")

    assert f"broken on main by #{GUILTY}" in summary(pr)
    assert f"broken on main by #{GUILTY}" in replies(pr)[0]
    jobs = drci.bot.store.of(repo.id).jobs.on_commits(commits)
    runs = [job for job in jobs if job.is_of_bisect]
    assert len(runs) <= 6 and len(jobs) == len(runs) + 1
    assert {job.backend for job in runs} == {"gloo"}
