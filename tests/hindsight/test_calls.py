"""Excuses, blame and green checks, against what happened after the merge."""

import pytest

from tests.hindsight.stories import BUG, BUILD_ERROR, OTHER, UNIT

FLAKED = (BUG, None)


def test_an_excuse_is_refuted_with_links_when_its_failure_comes_with_the_merge(project):
    before = project.on_main()
    pr = project.open(*FLAKED)
    sha = project.close(pr)
    after = project.on_main(BUG)
    project.push()
    project.on_main(BUG)

    (call,) = project.json()["wrong_calls"]
    assert (call["kind"], call["outcome"], call["certain"]) == ("excuse", "broke_base", True)
    assert (call["url"], call["job"]["name"], call["after"]["sha"]) == (pr.html_url, UNIT, sha)
    runs = {"job": project.last_run, "before": before, "after": after}
    assert all(f"/runs/{run.id}/" in call[name]["url"] for name, run in runs.items())
    assert all(call[name]["url"] in project.text() for name in runs)


@pytest.mark.parametrize(
    ("on_main", "standing", "caveat"),
    [
        ([[None]], "held", None),
        ([[OTHER], [OTHER]], "held", None),
        ([], "not_checkable", None),
        ([["exit status 1"], [None]], "not_checkable", None),
        ([[BUG, BUG]], "refuted", None),
        ([[BUG]], "uncertain", "seen_once"),
        ([[BUG], [None]], "uncertain", "seen_once"),
        ([[], [BUG], [BUG]], "uncertain", "others_landed"),
    ],
)
def test_what_the_base_does_next_decides_on_an_excuse(project, on_main, standing, caveat):
    project.merge(*FLAKED)
    for attempts in on_main:
        if attempts:
            project.on_main(*attempts)
        project.push()
    assert project.checked("excuse") == {standing: 1}
    is_listed = standing in ("refuted", "uncertain")
    assert project.calls() == [(1, "excuse", "broke_base", caveat)] * is_listed


@pytest.mark.parametrize("strikes", [1, 2])
def test_a_known_flake_that_strikes_only_the_merge_refutes_nothing(project, strikes):
    project.close(project.open(*FLAKED), "close")
    project.merge(*FLAKED)
    project.on_main(*[BUG] * strikes)
    project.push()
    project.on_main()
    assert (project.checked("excuse"), project.calls()) == ({"held": 1}, [])


def test_a_failure_that_the_base_had_before_is_rightly_excused(project):
    project.push()
    project.on_main(BUG)
    project.merge(BUG)
    project.on_main(BUG)
    assert (project.checked("excuse"), project.calls()) == ({"held": 1}, [])


def test_a_pull_request_brings_back_a_failure_that_the_base_had_fixed(project):
    project.push()
    project.on_main(BUG)
    pr = project.open(BUG)
    project.push("Fix the loss")
    project.on_main()
    sha = project.close(pr)
    project.on_main(BUG)
    project.repo.revert(sha)
    project.on_main()
    assert project.calls() == [(1, "excuse", "broke_base", None)]


@pytest.mark.parametrize(
    ("on_main", "standing", "caveat"),
    [
        ([[None]], "refuted", None),
        ([[OTHER]], "refuted", None),
        ([[], [None]], "uncertain", "others_landed"),
        ([[BUG]], "held", None),
        ([[None], [BUG]], "held", None),
        ([[BUG.replace("is off", "is missing")]], "not_checkable", None),
        ([], "not_checkable", None),
    ],
)
def test_what_the_base_does_next_decides_on_blame(project, on_main, standing, caveat):
    project.merge(BUG)
    for attempts in on_main:
        if attempts:
            project.on_main(*attempts)
        project.push()
    assert project.checked("blame") == {standing: 1}
    is_listed = standing in ("refuted", "uncertain")
    assert project.calls() == [(1, "blame", "base_passed", caveat)] * is_listed


def test_blame_is_not_refuted_by_a_fix_a_close_or_the_pass_after_its_revert(project):
    project.close(project.open(BUG), "close")
    fixed = project.open(BUG)
    fixed.push({"fix.py": ""})
    fixed.ci({"unit": None})
    project.close(fixed)
    project.on_main()
    project.repo.revert(project.merge(BUG))
    project.on_main()
    assert (project.checked("blame"), project.calls()) == ({"not_checkable": 1}, [])


@pytest.mark.parametrize("how", ["merge", "land"])
def test_a_revert_refutes_an_excuse_until_it_is_reverted_itself(project, how):
    revert = project.repo.revert(project.close(project.open(*FLAKED), how))
    assert project.calls() == [(1, "excuse", "reverted", None)]
    assert f"/commit/{revert}" in project.text()
    again = project.repo.revert(revert)
    assert project.calls() == [(1, "excuse", "reverted", "relanded")]
    project.repo.revert(again)
    assert project.calls() == [(1, "excuse", "reverted", None)]


@pytest.mark.parametrize(
    "revert",
    [
        {"title": 'Revert "Change 1"'},
        {"title": 'Revert "Some older title (#1)"'},
        {"title": "Back out the change", "branch": "revert-1-topic"},
    ],
)
def test_a_revert_pull_request_counts_without_naming_a_commit(project, revert):
    project.merge(*FLAKED)
    project.merge(*FLAKED)
    project.merge(None, **revert)
    assert project.calls() == [(1, "excuse", "reverted", None)]


def test_a_title_that_two_pull_requests_share_reverts_neither(project):
    project.merge(None, title="Update docs")
    project.merge(None, title="Update docs")
    project.merge(None, title='Revert "Update docs"')
    assert project.calls() == []


def test_green_pull_requests_that_went_wrong_are_kept_apart(project):
    project.repo.revert(project.merge(None))
    project.on_main()
    project.merge(None)
    project.on_main(OTHER)
    project.merge(None)
    project.on_main()
    project.merge(None)
    project.on_main(BUG, BUG)
    assert project.calls() == [(4, "green", "broke_base", None), (1, "green", "reverted", None)]
    assert project.checked("green") == {"refuted": 2, "held": 2}
    assert project.checked("excuse") == {}


def test_a_green_neighbour_is_not_doubted_for_a_failure_that_another_brought(project):
    green, red = project.open(None), project.open(BUG)
    project.close(green)
    project.close(red)
    project.on_main(BUG, BUG)
    assert (project.calls(), project.checked("blame")) == ([], {"held": 1})


def test_the_merge_queue_s_run_is_the_base_s_result(project):
    pr = project.open(BUG)
    project.drci.settle()
    group = pr.enqueue()
    group.ci({"unit": None})
    pr.through_queue = lambda: group.destroy("merged")
    project.close(pr, "through_queue")
    assert project.calls() == [(1, "blame", "base_passed", None)]


def test_without_the_order_of_commits_nothing_is_guessed(project):
    project.merge(BUG)
    project.on_main()
    checked = project.json(lineages={})["checked"]["blame"]
    assert (checked["merged"], checked["not_checkable"]) == (1, 1)


def test_a_broken_build_is_no_flake_though_the_next_commit_mends_it(project):
    project.merge(None)
    project.on_main(BUILD_ERROR)
    project.push()
    project.on_main()
    assert project.calls() == [(1, "green", "broke_base", None)]


def test_a_flake_of_the_base_may_strike_twice_in_a_row(project):
    for log in (BUG, None):
        project.push()
        project.on_main(log)
    project.merge(*FLAKED)
    project.on_main(BUG, BUG)
    assert project.calls() == [(1, "excuse", "broke_base", "comes_and_goes")]


def test_a_flake_of_other_pull_requests_may_strike_two_commits_in_a_row(project):
    project.close(project.open(*FLAKED), "close")
    project.merge(None)
    project.on_main(BUG)
    project.push()
    project.on_main(BUG)
    assert project.calls() == [(2, "green", "broke_base", "comes_and_goes")]
