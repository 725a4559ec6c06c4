"""The base, or a waiver, excuses only the same failure, and only a job in which all is seen."""

from tests.bot.stories import (
    NO_RETRIES,
    ORDER_ERROR,
    SHAPES,
    SHAPES_ERROR,
    check_json,
    commit,
    configure,
    failing_pull,
    flake,
    open_pull,
    pytest_log,
    reasons,
    verdicts,
    waive_first,
)
from tests.diagnosis.pairs import miss, traceback
from tests.harness import summary

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"
LOGGED = 'Traceback (most recent call last):\n  File "a.py", line 1, in probe\nKeyError: 7'


def test_the_entry_says_how_the_base_fails(drci, repo):
    repo.ci({"unit": pytest_log(test_mean=miss(8))})
    pr = failing_pull(repo, pytest_log(test_mean=miss(769_231)))
    drci.settle()
    [finding] = check_json(pr)["findings"]
    assert (finding["verdict"], finding["differs_in"]) == ("new", "times_the_limit")
    assert "fails on main too, but by 8 times the limit; here by 769,231" in summary(pr)


def test_a_strangers_source_line_stays_text(drci, repo):
    repo.ci({"unit": traceback(OOM)})
    pr = failing_pull(repo, traceback(OOM, source="<img src=x> @everyone {0}"))
    drci.settle()
    assert "here at &lt;img src=x&gt; `@everyone` {0}" in summary(pr)


def test_a_small_miss_and_a_gross_one_are_two_entries(drci, repo):
    repo.ci({"a": None, "b": None, "c": None})
    pr = open_pull(repo)
    pr.ci({name: pytest_log(test_mean=miss(n)) for name, n in {"a": 2, "b": 10**6, "c": 5}.items()})
    drci.settle()
    findings = check_json(pr)["findings"]
    assert [len(each["jobs"]) for each in findings] == [2, 1]
    assert len({each["id"] for each in findings}) == 2


def test_a_smaller_failure_in_a_sibling_has_not_moved(drci, repo):
    small, gross = (pytest_log(test_mean=miss(times)) for times in (2, 10**6))
    repo.ci({"a": gross, "b": None})
    pr = open_pull(repo)
    pr.ci({"a": small, "b": gross})
    drci.settle()
    assert reasons(pr) == ["spread_from_sibling", "fails_on_base"]


def test_a_rerun_that_fails_like_the_base_does_not_hide_a_failure_elsewhere(drci, repo):
    repo.ci({"unit": traceback(OOM)})
    pr = open_pull(repo)
    pr.ci({"unit": traceback(OOM, "mask")}).rerun().finish("unit", "failure", traceback(OOM))
    drci.settle()
    assert reasons(pr) == ["not_comparable"]


def test_an_error_that_the_base_lacks_is_unknown_until_a_rerun_lacks_it_too(drci, repo):
    repo.ci({"unit": SHAPES})
    pr = open_pull(repo)
    run = pr.ci({"unit": f"{LOGGED}\n{SHAPES}"})
    drci.settle()
    assert (reasons(pr), pr.check.conclusion) == (["other_error", "fails_on_base"], "failure")
    assert "KeyError: 7" in summary(pr)
    run.rerun().finish("unit", "failure", SHAPES)
    drci.settle()
    assert (reasons(pr), pr.check.conclusion) == (["fails_on_base"], "success")


def test_an_error_that_comes_and_goes_on_a_broken_base_is_the_bases(drci, repo):
    commit(repo, {"unit": f"{LOGGED}\n{SHAPES}"})
    commit(repo, {"unit": SHAPES})
    pr = failing_pull(repo, f"{LOGGED}\n{SHAPES}")
    drci.settle()
    assert reasons(pr) == ["fails_on_base"]


def test_an_error_beside_a_failure_is_no_entry_when_the_job_is_blamed_or_passes(drci, repo):
    configure(repo, NO_RETRIES)
    repo.ci({"unit": None})
    pr = open_pull(repo)
    run = pr.ci({"unit": f"{LOGGED}\n{SHAPES}"})
    drci.settle()
    assert verdicts(pr) == ["new"]
    flake(run)
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion) == (["flaky"], "success")


def test_a_waiver_covers_the_place_and_the_other_errors_that_its_maintainer_saw(drci, repo):
    repo.ci({"unit": None})
    waived = failing_pull(repo, f"{LOGGED}\n{traceback(OOM)}")
    waive_first(drci, repo, waived)
    alike = failing_pull(repo, traceback(OOM, rank=3))
    elsewhere = failing_pull(repo, traceback(OOM, "mask"))
    with_more = failing_pull(repo, f"{LOGGED.replace('Key', 'Index')}\n{traceback(OOM)}")
    drci.settle()
    assert reasons(waived) == reasons(alike) == ["waived"]
    assert (verdicts(elsewhere), reasons(with_more)) == (["new"], ["other_error", "waived"])

    waive_first(drci, repo, elsewhere)
    waive_first(drci, repo, with_more)
    assert {pr.check.conclusion for pr in (waived, elsewhere, with_more)} == {"success"}


def test_a_waived_other_error_is_shown_and_ends_with_its_issue(drci, repo):
    repo.ci({"unit": SHAPES})
    pr = failing_pull(repo, f"{LOGGED}\n{SHAPES}")
    issue = waive_first(drci, repo, pr)
    assert (verdicts(pr), pr.check.conclusion) == (["trunk", "known"], "success")
    issue.close()
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion) == (["unknown", "trunk"], "failure")


def test_a_waiver_of_a_failure_in_the_merge_queue_covers_only_that_failure(drci, repo):
    configure(repo, NO_RETRIES)
    repo.ci({"unit": None})
    pr = failing_pull(repo, None)
    entry = pr.enqueue()
    entry.ci({"unit": pytest_log(test_mean=miss(8))})
    drci.wait(minutes=2)
    [finding] = check_json(entry)["findings"]
    pr.comment("maintainer", f"/drci known {finding['id']} #{repo.open_issue().number}")
    alike, gross = (failing_pull(repo, pytest_log(test_mean=miss(n))) for n in (9, 769_231))
    drci.settle()
    assert (verdicts(alike), verdicts(gross)) == (["known"], ["new"])


def test_a_flake_is_known_by_its_history_though_its_count_varies(drci, repo):
    configure(repo, NO_RETRIES)
    flake(repo.ci({"unit": pytest_log(test_sync="assert 2 == 0")}))
    pr = failing_pull(repo, pytest_log(test_sync="assert 3 == 0"))
    drci.settle()
    assert reasons(pr) == ["flaky_elsewhere"]


def test_a_flaky_tests_other_error_goes_with_it(drci, repo):
    configure(repo, NO_RETRIES)
    repo.ci({"unit": SHAPES})
    pr = open_pull(repo)
    with_a_flake = pytest_log(test_shapes=SHAPES_ERROR, test_order=ORDER_ERROR)
    pr.ci({"unit": SHAPES}).rerun().finish("unit", "failure", f"{LOGGED}\n{with_a_flake}")
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion) == (["flaky", "trunk"], "success")
