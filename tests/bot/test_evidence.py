"""What counts as the base, and which pull request a job belongs to."""

import pytest

from tests.bot.stories import (
    NO_RETRIES,
    ORDER,
    SHAPES,
    check_json,
    commit,
    configure,
    failing_pull,
    flake,
    open_pull,
    page,
    reasons,
    verdicts,
)
from tests.harness import summaries


def test_the_first_pull_of_a_fresh_installation_gets_verdicts(drci, github):
    repo = github.create_repo("acme/trainer", installed=False)
    base = repo.ci({"unit": SHAPES, "gpu": None})
    commit(repo)
    repo.install()
    pr = open_pull(repo)
    pr.ci({"unit": SHAPES, "gpu": ORDER})
    drci.settle()

    assert verdicts(pr) == ["new", "trunk"]
    assert base.jobs["unit"].html_url in page(pr).links


def test_the_tested_base_is_the_one_that_checkout_merged_into(drci, repo):
    repo.ci({"unit": None})
    pr = open_pull(repo)
    tested = commit(repo, {"unit": SHAPES})
    pr.ci({"unit": SHAPES})
    commit(repo, {"unit": None})
    drci.settle()
    assert (verdicts(pr), check_json(pr)["base_sha"]) == (["trunk"], tested.head)


def test_a_base_that_breaks_after_the_tested_one_excuses_nothing(drci, repo):
    repo.ci({"unit": None})
    pr = failing_pull(repo, SHAPES)
    commit(repo, {"unit": SHAPES})
    drci.settle()
    assert verdicts(pr) == ["new"]


@pytest.mark.parametrize("claim", ["none", "another branch", "no commit", "another head"])
def test_without_a_true_merge_line_the_merge_base_is_the_tested_base(drci, repo, claim):
    merge_base = repo.ci({"unit": None}).head
    pr = open_pull(repo)
    side = repo.push("side", {"side.py": ""})
    repo.ci({"unit": SHAPES}, branch="side")
    tip = commit(repo, {"unit": SHAPES}).head
    line = {
        "none": "Improve training",
        "another branch": f"Merge {pr.head} into {side}",
        "no commit": f"Merge {pr.head} into {'f' * 40}",
        "another head": f"Merge {side} into {tip}",
    }[claim]
    log = f"HEAD is now at 1234567 {line}\n{SHAPES}\n".encode()
    pr.start_run(jobs=["unit"]).finish("unit", "failure", log)
    drci.settle()
    assert (verdicts(pr), check_json(pr)["base_sha"]) == (["new"], merge_base)


def test_only_the_first_merge_line_counts(drci, repo):
    broken = repo.ci({"unit": SHAPES}).head
    commit(repo, {"unit": None})
    pr = open_pull(repo)
    pr.ci({"unit": f"HEAD is now at 1234567 Merge {pr.head} into {broken}\n{SHAPES}"})
    drci.settle()
    assert (verdicts(pr), check_json(pr)["base_sha"]) == (["new"], repo.head())


@pytest.mark.parametrize(
    ("event", "verdict"),
    [("schedule", "trunk"), ("workflow_dispatch", "trunk"), ("pull_request_target", "unknown")],
)
def test_only_runs_of_the_base_itself_are_base_evidence(drci, repo, event, verdict):
    repo.ci({"unit": SHAPES}, event=event)
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert verdicts(pr) == [verdict]


@pytest.mark.parametrize("event", ["pull_request", "push"])
def test_a_forks_branch_called_main_excuses_nothing(drci, repo, event):
    repo.ci({"unit": SHAPES}, event=event, source=repo.fork("stranger"))
    open_pull(repo, author="stranger", branch="main").ci({"unit": SHAPES})
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert (reasons(pr), pr.check.conclusion) == (["no_base_result"], "failure")


def test_a_pull_into_a_release_branch_is_compared_with_that_branch(drci, repo):
    repo.ci({"unit": None})
    repo.push("release", {"version.txt": "2"})
    open_pull(repo, fork=False, branch="release-notes")
    pr = failing_pull(repo, SHAPES, base="release")
    drci.settle()
    assert verdicts(pr) == ["unknown"]

    repo.ci({"unit": SHAPES}, branch="release")
    drci.settle()
    assert verdicts(pr) == ["trunk"]


def test_a_result_between_the_tested_base_and_an_older_one_changes_the_verdict(drci, repo):
    repo.ci({"unit": SHAPES})
    commit(repo)
    slow = repo.start_run(jobs=["unit", "docs"])
    commit(repo)
    pr = failing_pull(repo, ORDER)
    drci.settle()
    assert verdicts(pr) == ["new"]

    slow.finish("unit", "failure", ORDER)
    drci.settle()
    assert verdicts(pr) == ["trunk"]


def test_a_base_failure_that_passes_on_a_rerun_stops_being_an_excuse(drci, repo):
    configure(repo, NO_RETRIES)
    base = repo.ci({"unit": ORDER})
    pr = failing_pull(repo, ORDER)
    drci.settle()
    assert pr.check.conclusion == "success"

    flake(base)
    drci.settle()
    assert (reasons(pr), pr.check.conclusion) == (["flaky_elsewhere"], "failure")


@pytest.mark.parametrize("revert_has_result", [True, False])
def test_a_reverted_pull_that_comes_back_is_not_excused_by_itself(drci, repo, revert_has_result):
    repo.ci({"unit": None, "gpu": None})
    (pr,) = repo.open_stack({"sum.py": "bug"})
    landed = pr.land()
    flake(repo.ci({"unit": SHAPES, "gpu": None}))
    commit(repo, {"unit": SHAPES, "gpu": SHAPES})
    drci.settle()
    repo.revert(landed)
    if revert_has_result:
        repo.ci({"unit": None, "gpu": None})
    pr.reopen()
    repo.move(pr.base, repo.tip(), "maintainer")
    pr.update_branch()
    under_a_new_number = repo.open_pull({"sum.py": "bug"})
    for each in (pr, under_a_new_number):
        each.ci({"unit": SHAPES, "gpu": SHAPES})
    drci.settle()

    for each in (pr, under_a_new_number):
        assert (reasons(each), each.check.conclusion) == (["absent_on_base"], "failure")


def test_a_sibling_job_that_flakes_the_same_way_is_no_excuse(drci, repo):
    repo.ci({"unit": None, "gpu": None})
    pr = open_pull(repo)
    pr.ci({"unit": SHAPES, "gpu": SHAPES}).rerun("gpu").finish("gpu")
    drci.settle()
    assert reasons(pr) == ["absent_on_base", "passed_on_same_code_only_here"]


def test_a_flake_on_an_earlier_head_or_higher_in_the_stack_is_not_outside_the_pull(drci, repo):
    repo.ci({"unit": None})
    pr, _, top = repo.open_stack({"a.py": ""}, {"b.py": ""}, {"c.py": ""})
    for each in (pr, top):
        flake(each.ci({"unit": ORDER}))
    drci.settle()
    pr.push({"a.py": "x = 1"})
    pr.ci({"unit": ORDER})
    drci.settle()
    assert verdicts(pr) == ["new"]


def test_a_flake_counts_when_its_jobs_were_reported_before_its_pull(drci, github, repo):
    configure(repo, NO_RETRIES)
    repo.ci({"unit": None})
    github.hold_webhooks()
    flake(open_pull(repo).ci({"unit": ORDER}))
    for delivery in github.held[::-1]:
        github.deliver(delivery)
    github.resume_webhooks()
    pr = failing_pull(repo, ORDER)
    drci.settle()
    assert reasons(pr) == ["flaky_elsewhere"]


def test_a_forks_run_finds_its_pull_without_the_pulls_webhook(drci, github, repo):
    github.drop_webhooks()
    repo.ci({"unit": None})
    other, pr = open_pull(repo), open_pull(repo)
    github.flush()
    github.resume_webhooks()
    pr.ci({"unit": SHAPES})
    drci.settle()
    assert (verdicts(pr), other.comments) == (["new"], [])


def test_a_run_on_a_copy_of_the_pull_is_the_pulls_and_no_base_evidence(drci, github, repo):
    repo.ci({"unit": None})
    github.drop_webhooks()
    pr = open_pull(repo)
    github.resume_webhooks()
    repo.ci({"unit": SHAPES}, branch=pr.copy())
    other = failing_pull(repo, SHAPES)
    drci.settle()
    assert verdicts(pr) == verdicts(other) == ["new"]

    pr.push({"fix.py": ""})
    repo.ci({"unit": None}, branch=pr.copy())
    drci.settle()
    assert pr.check.conclusion == "success"


def test_a_stack_is_compared_with_main_and_says_what_fails_below(drci, repo):
    base = repo.ci({"unit": None, "gpu": ORDER})
    bottom, top = repo.open_stack({"a.py": ""}, {"b.py": ""})
    top.ci({"unit": SHAPES, "gpu": ORDER})
    drci.settle()
    assert (verdicts(top), check_json(top)["base_sha"]) == (["new", "trunk"], base.head)
    assert "below" not in page(top).text
    assert f"on main at {base.head[:7]}" in page(top).text

    bottom.ci({"unit": SHAPES, "gpu": None})
    drci.settle()
    assert f"Already fails in #{bottom.number}" in page(top).unfolded
    assert top.check.conclusion == bottom.check.conclusion == "failure"


def test_a_conflict_is_reported_from_mergeable_and_stands_while_github_thinks_again(drci, repo):
    repo.mergeable_lag = 2
    pr = repo.open_pull({"train.py": "steps = 2\n"})
    clash = repo.push("main", {"train.py": "steps = 3\n"})
    drci.wait(minutes=1)
    assert page(pr).headline == "❌ This PR has a merge conflict"
    assert (pr.check.conclusion, pr.check.actions) == ("failure", [])

    for _ in range(3):
        commit(repo)
        pr.set_draft(False)
        drci.wait(minutes=1)
    assert len(summaries(pr)[0].versions) == 1

    repo.revert(clash)
    pr.set_draft(False)
    drci.wait(minutes=1)
    assert verdicts(pr) == []
