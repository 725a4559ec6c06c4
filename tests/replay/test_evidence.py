"""A replayed pull request has all the evidence of its time, and nothing that came later."""

import pytest

from drci.config import CONFIG_PATH
from tests.bot.shapes import add_workflow
from tests.bot.stories import (
    ORDER,
    SHAPES,
    SHAPES_ERROR,
    commit,
    configure,
    flake,
    junit,
    open_pull,
)
from tests.replay.owner import closed, later, merged, proposed

BLAMED, EXCUSED, CLEAR = ("blocked", "new"), ("unrelated", "trunk"), ("clear",)
UNKNOWN, WAITING = ("unknown", "unknown"), ("running",)
OPTIONAL = '[jobs]\noptional = ["CI / unit"]\n'


def test_a_rerun_counts_only_if_it_came_before_the_merge(owner, repo):
    repo.ci({"unit": None})
    early, late = open_pull(repo), open_pull(repo)
    flake(early.ci({"unit": SHAPES}))
    run = late.ci({"unit": ORDER})
    merged(early), merged(late)
    flake(run)

    assert owner.replay() == {early.number: ("unrelated", "flaky"), late.number: BLAMED}


def test_of_a_run_that_was_going_only_the_jobs_that_had_ended_count(owner, github, repo):
    on_main = repo.start_run(jobs=["unit", "slow"])
    on_main.finish("unit", "failure", SHAPES)
    excused, hasty = proposed(repo, SHAPES), open_pull(repo)
    run = hasty.start_run(jobs=["unit", "slow"])
    run.finish("unit")
    closed(excused), merged(hasty)
    on_main.finish("slow")
    run.finish("slow", "failure", ORDER)

    assert owner.replay() == {excused.number: EXCUSED, hasty.number: WAITING}


def test_a_result_on_the_base_that_came_later_is_no_excuse(owner, github, repo):
    base = commit(repo)
    before, after = proposed(repo, SHAPES), proposed(repo, SHAPES)
    closed(before)
    repo.ci({"unit": SHAPES}, sha=base)
    closed(after)

    assert owner.replay() == {before.number: UNKNOWN, after.number: EXCUSED}


def test_a_flake_is_known_from_the_moment_that_it_showed_itself(owner, repo):
    repo.ci({"unit": None})
    before, after = proposed(repo, SHAPES), proposed(repo, SHAPES)
    closed(before)
    flake(open_pull(repo).ci({"unit": SHAPES}))
    closed(after)

    replayed = owner.replay()

    assert (replayed[before.number], replayed[after.number][1]) == (BLAMED, "flaky")


def test_flakes_from_before_the_replayed_pull_requests_are_known(owner, github, repo):
    flake(repo.ci({"unit": SHAPES}))
    later(github, days=10)
    commit(repo, {"unit": None})
    merged(proposed(repo))
    commit(repo, {"unit": None})
    number = closed(proposed(repo, SHAPES))

    assert {n: said[1:] for n, said in owner.replay("--last", 1).items()} == {number: ("flaky",)}


def test_the_base_is_the_one_of_that_time_though_main_now_has_the_head(owner, github, repo):
    repo.ci({"unit": None})
    base, pr = repo.head(), open_pull(repo, fork=False)
    pr.start_run(jobs=["unit"]).finish("unit", "failure", SHAPES.encode())
    later(github)
    pr.merge(squash=False)
    repo.ci({"unit": SHAPES})

    (replayed,) = owner.report()["pulls"]

    assert (replayed["answer"], replayed["base_sha"]) == ("blocked", base)
    assert replayed["merged_as"] == repo.head()


def test_the_config_is_the_one_that_main_had_before_the_merge(owner, repo):
    repo.ci({"unit": None})
    before = closed(proposed(repo, SHAPES))
    brings_it = repo.open_pull({CONFIG_PATH: OPTIONAL})
    brings_it.ci({"unit": ORDER, "other": None})
    merged(brings_it)
    during = open_pull(repo)
    during.ci({"unit": SHAPES, "other": None})
    closed(during)
    configure(repo, "")

    assert owner.replay() == {before: BLAMED, brings_it.number: BLAMED, during.number: CLEAR}


def test_a_rebased_pull_request_does_not_find_its_own_commits_on_the_base(owner, github, repo):
    repo.ci({"unit": None})
    pr = repo.open_pull({CONFIG_PATH: OPTIONAL})
    pr.push({"train.py": "steps = 2\n"})
    pr.ci({"unit": SHAPES})
    later(github)
    pr.merge_as(pr.tip, "maintainer")

    assert owner.replay() == {pr.number: BLAMED}


def test_a_commit_that_was_made_before_but_pushed_after_is_not_there_yet(owner, repo):
    repo.ci({"unit": None})
    local = repo.commit({CONFIG_PATH: OPTIONAL}, [repo.tip()], "Let it fail", "maintainer")
    number = closed(proposed(repo, SHAPES))
    repo.move("main", local, "maintainer")
    repo.ci({"unit": None})

    assert owner.replay() == {number: BLAMED}


def test_a_workflow_is_expected_while_main_had_it_and_it_was_enabled(owner, repo):
    add_workflow(repo, on="pull_request", unit="")
    before = merged(proposed(repo))
    add_workflow(repo, "GPU", on="pull_request", gpu="")
    during = merged(proposed(repo))
    repo.disable_workflow("GPU")
    after = merged(proposed(repo))
    add_workflow(repo, "GPU", on="workflow_dispatch", gpu="")

    answers = {number: said[0] == "clear" for number, said in owner.replay().items()}

    assert answers == {before: True, during: False, after: True}


def test_a_check_that_is_required_only_today_is_not_awaited(owner, repo):
    number = merged(proposed(repo))
    repo.require_checks(["gpu"])

    assert owner.replay() == {number: CLEAR}


@pytest.mark.parametrize("kind", ["status", "check run"])
def test_another_systems_result_is_the_one_that_stood_at_the_closing(owner, github, repo, kind):
    def report(sha, state):
        later(github)
        if kind == "status":
            return repo.status(sha, "ci/gpu", state)
        return repo.check_run(sha, "ci/gpu", state)

    failed, mended, going = (open_pull(repo) for _ in range(3))
    report(failed.head, "failure"), report(mended.head, "failure"), report(mended.head, "success")
    unfinished = report(going.head, "pending" if kind == "status" else None)
    closed(failed), merged(mended), merged(going)
    report(failed.head, "success"), report(mended.head, "failure")
    if kind == "status":
        report(going.head, "failure")
    else:
        unfinished.update(conclusion="failure")

    assert owner.replay() == {failed.number: UNKNOWN, mended.number: CLEAR, going.number: WAITING}


def test_a_status_that_links_to_a_run_gets_its_log_once_that_run_has_ended(owner, github, repo):
    pr = proposed(repo)
    run = repo.start_run("Relay", ["show"], event="workflow_dispatch")
    repo.status(pr.head, "private/gpu", "failure", run.html_url)
    later(github)
    run.finish("show", "failure", SHAPES)
    closed(pr)

    (finding,) = owner.report()["pulls"][0]["findings"]

    assert finding["tests"] == ["tests/test_train.py::test_shapes"]


@pytest.mark.parametrize("fork", [True, False])
def test_what_failed_on_an_earlier_head_is_still_due(owner, github, repo, fork):
    add_workflow(repo, on="pull_request", unit="")
    add_workflow(repo, "GPU", on="{pull_request: {types: [labeled]}}", gpu="")
    namesake = repo.open_pull({"other.py": ""}, author="other", branch="fix")
    pr = proposed(repo, fork=fork, branch="fix")
    pr.ci({"gpu": SHAPES}, name="GPU")
    later(github)
    pr.push({"train.py": "steps = 2\n"})
    pr.ci({"unit": None}), namesake.ci({"unit": None})
    closed(namesake), merged(pr)

    awaited = {each["pull"]: each["answer"] != "clear" for each in owner.report()["pulls"]}

    assert awaited == {pr.number: True, namesake.number: False}


def test_a_status_that_failed_on_an_earlier_head_is_still_due(owner, github, repo):
    pr = open_pull(repo)
    repo.status(pr.head, "ci/gpu", "failure")
    later(github)
    repo.status(pr.push({"train.py": "steps = 2\n"}), "ci/unit", "success")

    merged(pr)

    assert owner.replay() == {pr.number: WAITING}


def test_a_waiver_holds_from_its_comment_until_its_issue_closes(owner, repo):
    repo.ci({"unit": None})
    issue, (before, waived, during, after) = (
        repo.open_issue(),
        [proposed(repo, SHAPES) for _ in range(4)],
    )
    before.comment("contributor", f"/drci known CI / unit #{issue.number}")
    closed(before)
    waived.comment("maintainer", f"/drci known CI / unit #{issue.number}")
    closed(waived), closed(during)
    issue.close()
    closed(after)

    verdicts = [said[1] == "known" for _, said in sorted(owner.replay().items())]

    assert verdicts == [False, True, True, False]


def test_a_ghstack_pull_request_is_judged_before_the_commit_that_lands_it(owner, repo):
    repo.ci({"unit": None})
    (pr,) = repo.open_stack({CONFIG_PATH: OPTIONAL})
    pr.ci({"unit": SHAPES})
    closed(pr, "land")

    (replayed,) = owner.report()["pulls"]

    assert (replayed["answer"], replayed["merged_as"]) == ("blocked", repo.head())


def test_a_base_branch_that_has_been_deleted_still_has_its_results(owner, repo):
    repo.push("release", {"version.txt": "1"})
    repo.ci({"unit": SHAPES}, branch="release")
    number = merged(proposed(repo, SHAPES, base="release"))
    repo.move("release", None, "maintainer")

    assert owner.replay() == {number: EXCUSED}


def test_a_result_on_a_base_commit_of_long_ago_counts(owner, github, repo):
    repo.ci({"unit": SHAPES})
    later(github, days=45)
    number = closed(proposed(repo, SHAPES))

    assert owner.replay() == {number: EXCUSED}


def test_reports_are_read_from_artifacts(owner, repo):
    repo.ci({"unit": None})
    pr = open_pull(repo)
    run = pr.start_run(jobs=["unit"])
    run.upload("junit", junit(test_shapes=f"{SHAPES_ERROR} for password=Zk81hQw7Lm2"))
    run.finish("unit", "failure", "the tests failed")
    closed(pr)

    (finding,) = owner.report()["pulls"][0]["findings"]

    assert "test_shapes" in finding["tests"][0] and SHAPES_ERROR in finding["text"]


def test_steps_that_follow_each_other_at_once_keep_their_order(owner, github, repo):
    repo.ci({"unit": None})
    early, late = open_pull(repo), open_pull(repo)
    flake(early.ci({"unit": SHAPES}, minutes=30))
    early.merge()
    repo.ci({"unit": None})
    run = late.ci({"unit": ORDER})
    late.close()
    flake(run)
    configure(repo, OPTIONAL)

    assert owner.replay() == {early.number: ("unrelated", "flaky"), late.number: BLAMED}


def test_ci_that_had_no_result_yet_is_not_called_missing(owner, repo):
    pr = open_pull(repo)
    run = pr.start_run(jobs=["unit"])
    merged(pr)
    run.finish("unit")

    report = owner.report()

    assert (report["note"], report["pulls"][0]["answer"]) == (None, "running")


def test_a_commit_that_names_a_pull_request_after_it_was_given_up_is_no_merge(owner, repo):
    repo.ci({"unit": None})
    number = closed(proposed(repo, SHAPES))
    repo.push("main", {"train.py": "steps = 2\n"}, f"Do it another way (#{number})")
    repo.ci({"unit": None})

    report = owner.report()

    assert (report["wrong_calls"], report["checked"]["blame"]["merged"]) == ([], 0)


@pytest.mark.parametrize("by_itself", [False, True])
def test_the_revert_of_any_rebased_commit_counts_if_it_came_later(owner, repo, by_itself):
    repo.ci({"unit": None})
    first = (pr := open_pull(repo)).head
    message = f"Undo it\n\nThis reverts commit {first}." if by_itself else "Go on"
    pr.push({"train.py": "steps = 2\n"}, message)
    flake(pr.ci({"unit": SHAPES}))
    pr.merge_as(pr.tip, "maintainer")
    if not by_itself:
        repo.revert(first)

    calls = [(call["kind"], call["outcome"]) for call in owner.report()["wrong_calls"]]

    assert calls == ([] if by_itself else [("excuse", "reverted")])
