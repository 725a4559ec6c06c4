"""Verdicts for matrix cells, which really run here."""

import pytest

from tests.bot.stories import page, verdicts

SUITES = """
[suites.sums]
command = "sh check.sh {dtype} {ranks}"
matrix = { dtype = ["fp16", "bf16"], ranks = [2, 4] }

[suites.big]
command = "true"
gpus = 64
"""
BUG = 'test "$1 $2" != "fp16 4" || { echo "ValueError: the sum is wrong"; exit 1; }'


@pytest.fixture
def drci(start_drci):
    return start_drci(executors="acme/*=local", unsafe_run_without_sandbox=True)


def with_suites(github, check):
    return github.create_repo("acme/trainer", {".github/drci.toml": SUITES, "check.sh": check})


def ask(repo, files, words="sums"):
    pr = repo.open_pull(files, author="maintainer", fork=False)
    pr.comment("maintainer", f"/te-ci {words}")
    return pr


def test_a_failed_cell_runs_once_on_the_base_for_all_pulls(drci, github):
    repo = with_suites(github, BUG)
    pulls = [ask(repo, {f"{name}.py": ""}, "sums dtype=fp16") for name in "ab"]
    drci.settle()
    pulls.append(ask(repo, {"c.py": ""}, "sums dtype=fp16 ranks=4"))
    drci.settle()

    assert [(verdicts(pr), pr.check.conclusion) for pr in pulls] == [(["trunk"], "success")] * 3
    on_base = drci.bot.store.of(repo.id).jobs.on(repo.head())
    assert [job.name for job in on_base] == ["sums dtype=fp16 ranks=4"]


def test_the_comment_gives_the_pattern_of_the_failing_cells_and_a_command(drci, github):
    pr = ask(with_suites(github, "true"), {"check.sh": BUG})
    drci.settle()

    assert verdicts(pr) == ["new"]
    assert "Fails only with dtype=fp16 and ranks=4" in page(pr).unfolded
    assert "Reproduce: drci run sums dtype=fp16 ranks=4" in page(pr).unfolded


def test_a_suite_that_cannot_run_here_is_not_made_up_for_by_another(drci, github):
    pr = ask(with_suites(github, "true"), {"a.py": ""}, "sums big")
    drci.settle()

    assert page(pr).headline == "❓ Not known: the tests of 1 job did not run"
    assert "1 cell not run (needs 64 GPUs" in page(pr).unfolded


def test_a_cell_that_cannot_run_here_is_a_warning_if_the_rest_of_its_suite_ran(drci, github):
    suite = '[suites.sums]\ncommand = "true"\nmatrix = { gpus = [0, 64] }\ngpus = "{gpus}"'
    pr = ask(github.create_repo("acme/trainer", {".github/drci.toml": suite}), {"a.py": ""})
    drci.settle()

    assert page(pr).headline == "✅ 1 of 2 jobs passed and none failed"
    assert "1 cell not run (needs 64 GPUs" in page(pr).unfolded
