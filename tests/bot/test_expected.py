"""What the check waits for, what it says of that, and when there is nothing to test."""

import re

import pytest

from tests.bot.commanding import (
    ASSERTION,
    MATRIX,
    SUITE,
    finish_cells,
    opened,
    repo_with,
    say,
)
from tests.bot.shapes import (
    add_workflow,
    end,
)
from tests.bot.stories import (
    SHAPES,
    check_json,
    configure,
    open_pull,
    page,
)
from tests.harness import summary

FOR_CODE = "{pull_request: {paths-ignore: ['**.md']}}"


@pytest.fixture
def drci(start_drci):
    return start_drci(executors="acme/*=actions")


def waits_for(pr):
    assert pr.check.conclusion is None, pr.check.title
    return check_json(pr)["waiting_for"]


def test_the_check_waits_for_every_workflow_whose_triggers_fit(drci, repo):
    add_workflow(repo, "Lint", lint="")
    add_workflow(repo, "GPU", on=FOR_CODE, gpu="")
    add_workflow(repo, "Nightly", on="{schedule: [{cron: '0 0 * * *'}]}", soak="")
    pr = open_pull(repo)
    pr.ci({"lint": None}, name="Lint")
    drci.settle()
    assert (waits_for(pr), pr.check.title) == (["GPU / *"], "⏳ Waiting for GPU")

    pr.ci({"gpu": None}, name="GPU")
    drci.settle()
    assert pr.check.conclusion == "success"


@pytest.mark.parametrize("remedy", ["the line that it names", "disabling"])
def test_a_workflow_that_never_starts_can_be_let_go(drci, repo, remedy):
    add_workflow(repo, "Lint", lint="")
    add_workflow(repo, "GPU", gpu="")
    pr = open_pull(repo)
    pr.ci({"lint": None}, name="Lint")
    drci.wait(minutes=11)
    if remedy == "disabling":
        repo.disable_workflow("GPU")
        # No webhook tells of it, and drci remembers the list of workflows for ten minutes.
        drci.wait(minutes=10)
    else:
        (line,) = re.findall(r"`(optional = .*?)`", pr.check.summary)
        configure(repo, f"[jobs]\n{line}")
    drci.reconcile()
    assert pr.check.conclusion == "success"


def test_a_run_that_waits_for_approval_says_so(drci, repo):
    add_workflow(repo, unit="")
    pr = open_pull(repo)
    (run,) = pr.trigger(approval=True)
    drci.settle()
    assert waits_for(pr) == ["CI / *"]
    assert "A maintainer can approve it" in pr.check.summary

    run.approve()
    end([run])
    drci.settle()
    assert pr.check.conclusion == "success"


def test_tests_on_a_copy_of_the_branch_are_expected(drci, repo):
    add_workflow(repo, "Lint", on="pull_request", lint="")
    add_workflow(repo, "GPU", on="{push: {branches: ['pull-request/[0-9]+']}}", gpu="")
    pr = open_pull(repo)
    end(pr.trigger())
    drci.settle()
    assert waits_for(pr) == ["GPU / *"]

    end(repo.trigger("push", pr.copy()))
    drci.settle()
    assert pr.check.conclusion == "success"


@pytest.mark.parametrize("base_has_run", [False, True])
def test_a_labeller_alone_is_not_a_pass(drci, repo, base_has_run):
    if base_has_run:
        repo.ci({"unit": None})
    pr = open_pull(repo)
    pr.ci({"label": None}, name="Labels", event="pull_request_target")
    drci.wait(minutes=5)
    assert waits_for(pr) == ["CI / *"] * base_has_run
    assert "[jobs]" in pr.check.summary


def test_without_files_a_release_of_the_base_is_not_expected(drci, repo):
    repo.ci({"unit": None})
    repo.ci({"upload": None}, name="Release")
    pr = open_pull(repo)
    pr.ci({"unit": None})
    drci.settle()
    assert pr.check.conclusion == "success"


def test_a_status_that_every_pull_request_gets_is_expected(drci, repo):
    add_workflow(repo, "Lint", lint="")
    *others, pr = (open_pull(repo) for _ in range(4))
    for each in others:
        repo.status(each.head, "buildkite/gpu", "success")
    for each in (*others, pr):
        end(each.trigger())
        drci.settle()
    assert waits_for(pr) == ["buildkite/gpu"]


def test_a_docs_only_pull_request_has_nothing_to_test(drci, repo):
    add_workflow(repo, on=FOR_CODE, unit="")
    docs, code = repo.open_pull({"README.md": "typo"}), open_pull(repo)
    drci.settle()
    assert (docs.check.conclusion, docs.check.title[:17]) == ("success", "✅ Nothing to test")
    assert waits_for(code) == ["CI / *"]


def test_nor_has_one_whose_jobs_the_bases_conditions_skip(drci, repo):
    pr = repo.open_pull({"README.md": "typo"})
    pr.start_run("CI", ["unit"]).finish("unit", "skipped")
    drci.settle()
    assert pr.check.conclusion == "success"


def test_but_not_while_another_ci_system_tests_the_repository(drci, repo):
    add_workflow(repo, on=FOR_CODE, unit="")
    repo.status(repo.head(), "jenkins/gpu", "success")
    pr = repo.open_pull({"README.md": "typo"})
    drci.settle()
    assert waits_for(pr) == ["jenkins/gpu"]


def test_a_push_does_not_turn_a_failed_suite_green(drci, github):
    repo = repo_with(github, MATRIX)
    pr = opened(drci, repo)
    say(drci, pr, "/te-ci dtype=fp16")
    for _head_then_base in range(2):
        finish_cells(drci, repo, head=ASSERTION)
    pr.push({"README.md": "typo"})
    pr.ci({"lint": None})
    drci.wait(seconds=2)
    say(drci, pr, "/te-ci dtype=bf16")
    finish_cells(drci, repo)
    assert waits_for(pr) == ["suite:sums"]
    assert "To start it, comment /te-ci sums." in page(pr).unfolded

    say(drci, pr, "/te-ci sums")
    finish_cells(drci, repo)
    assert pr.check.conclusion == "success"

    pr.push({"README.md": "another typo"})
    pr.ci({"lint": None})
    drci.settle()
    assert pr.check.conclusion == "success"
    assert "Passed on an earlier commit, and not run on this one: suite:sums" in page(pr).unfolded


def test_a_required_suite_is_awaited_though_nobody_asked(drci, github):
    pr = opened(drci, repo_with(github, SUITE + '[jobs]\nrequired = ["suite:*"]'))
    pr.ci({"lint": None})
    drci.settle()
    assert waits_for(pr) == ["suite:sums"]


def test_a_failed_manual_run_counts_and_is_due_again_after_a_push(drci, repo):
    pr = open_pull(repo, fork=False, author="maintainer")
    by_hand = {"name": "GPU", "branch": pr.branch, "event": "workflow_dispatch"}
    pr.ci({"lint": None})
    repo.ci({"gpu": SHAPES}, **by_hand)
    drci.settle()
    assert "test_shapes" in summary(pr)

    pr.push({"fix.py": ""})
    pr.ci({"lint": None})
    drci.settle()
    assert waits_for(pr) == ["GPU / *"]

    repo.ci({"gpu": None}, **by_hand)
    drci.settle()
    assert pr.check.conclusion == "success"


def test_a_private_system_that_failed_on_an_earlier_head_is_due_again(drci, repo):
    pr = opened(drci, repo)
    repo.status(pr.head, "te-ci/pytorch", "failure")
    drci.settle()
    pr.push({"README.md": "typo"})
    pr.ci({"lint": None})
    drci.settle()
    assert waits_for(pr) == ["te-ci/pytorch"]


def test_the_line_that_it_names_keeps_what_the_config_has_and_works_at_once(drci, repo):
    configure(repo, '[jobs]\noptional = ["CI / lint"]')
    add_workflow(repo, unit="", lint="")
    add_workflow(repo, "GPU", gpu="")
    pr = open_pull(repo)
    pr.ci({"unit": None})
    drci.wait(days=1)
    assert 'optional = ["CI / lint", "GPU / *"]' in page(pr).unfolded
    configure(repo, '[jobs]\noptional = ["CI / lint", "GPU / *"]')
    drci.wait(minutes=1)
    assert pr.check.conclusion == "success"


@pytest.mark.parametrize("on", ["{pull_request: {types: [labeled]}}", "{push: {paths: ['*.py']}}"])
def test_a_workflow_that_a_push_does_not_start_is_due_until_its_job_has_passed(drci, repo, on):
    add_workflow(repo, unit="")
    add_workflow(repo, "GPU", on=on, gpu="")
    pr = opened(drci, repo, fork=False, author="maintainer")
    pr.ci({"gpu": SHAPES}, name="GPU")
    for typo in "ab":
        drci.wait(minutes=1)
        pr.push({"README.md": typo})
        pr.ci({"unit": None})
    pr.start_run("GPU", ["gpu"]).finish("gpu", "skipped")
    drci.settle()
    assert waits_for(pr) == ["GPU / *"]

    pr.ci({"gpu": None}, name="GPU")
    drci.settle()
    assert pr.check.conclusion == "success"


def test_tests_that_skip_drafts_are_only_put_off(drci, repo):
    add_workflow(repo, unit="if: github.event.pull_request.draft == false")
    pr = open_pull(repo, draft=True)
    pr.start_run(jobs=["unit"]).finish("unit", "skipped")
    pr.set_draft(False)
    drci.settle()
    assert waits_for(pr) == ["CI / unit"]


def test_a_status_that_stays_pending_is_named(drci, repo):
    pr = open_pull(repo)
    pr.ci({"unit": None})
    repo.status(pr.head, "some-bot", "pending")
    drci.settle()
    assert 'optional = ["some-bot"]' in pr.check.summary
