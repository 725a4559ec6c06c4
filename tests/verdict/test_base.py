from dataclasses import replace

import pytest

from drci.model import Answer, Commit, Gap, Reason, Remedy, Status, Verdict
from drci.verdict import awaiting_base
from tests.verdict.stories import (
    BUG,
    EXIT_1,
    HISTORY,
    NETWORK,
    OTHER,
    PULL,
    answered,
    flaked,
    job,
    judged,
    on_main,
    reasons,
)


def test_a_failure_that_the_base_has_is_trunk_with_a_link_and_its_first_commit():
    proof = on_main("c5", BUG)
    base = [on_main("c1", BUG), on_main("c2"), on_main("c3", BUG), on_main("c4", NETWORK), proof]
    [finding] = judged([job(BUG)], *base)
    assert (finding.verdict, finding.excused, finding.proof) == (Verdict.TRUNK, True, proof)
    assert (finding.broken_since, finding.remedy) == ("c3", Remedy.NOTHING)
    assert answered([job(BUG)], *base) is Answer.UNRELATED


def test_the_newest_commit_decides_however_late_an_older_one_ran():
    base = [on_main("c4"), on_main("c3", BUG)]
    [finding] = judged([job(BUG)], *base)
    assert (finding.reason, finding.proof) == (Reason.ABSENT_ON_BASE, base[0])
    assert answered([job(BUG)], *base) is Answer.BLOCKED


def test_a_base_failure_that_passed_when_rerun_is_a_flake_not_trunk():
    assert reasons([job(BUG)], on_main("c5", BUG), on_main("c5")) == {"bug": Reason.FLAKY_ELSEWHERE}


def test_a_broken_base_excuses_only_what_it_has():
    found = reasons([job(BUG, OTHER)], on_main("c5", BUG))
    assert found == {"other": Reason.ABSENT_ON_BASE, "bug": Reason.FAILS_ON_BASE}


@pytest.mark.parametrize("failures", [(BUG,), ()])
@pytest.mark.parametrize(
    "fields",
    [
        {"branch": None, "pull": 9},  # a fork's branch called main, or a dispatched cell
        {"branch": "release"},
        {"name": "in another CI system", "provider": "circleci"},
        {"experiment": True},
        {"on_cpu": True},
        {"status": Status.CANCELLED},
        {"status": Status.NOT_RUN},
        {"status": Status.RUNNING},
        *({"status": Status.FAILED, "gap": gap} for gap in Gap),
    ],
)
def test_these_prove_neither_presence_nor_absence(fields, failures):
    jobs, base = [job(BUG)], on_main("c5", *failures, **fields)
    assert reasons(jobs, base) == {"bug": Reason.NO_BASE_RESULT}
    assert answered(jobs, base) is Answer.UNKNOWN
    assert [waiting for _, waiting in awaiting_base(judged(jobs, base))] == jobs


def test_a_commit_that_is_not_an_ancestor_is_no_evidence():
    assert reasons([job(BUG)], on_main("c6", BUG)) == {"bug": Reason.NO_BASE_RESULT}


def test_a_base_that_died_before_its_tests_does_not_blame_the_pull_request():
    assert reasons([job(BUG)], on_main("c5", NETWORK)) == {"bug": Reason.NO_BASE_RESULT}


def test_a_cancelled_base_job_is_passed_over():
    jobs, base = [job(BUG)], [on_main("c4", BUG), on_main("c5", status=Status.CANCELLED)]
    assert reasons(jobs, *base) == {"bug": Reason.FAILS_ON_BASE}
    assert [finding.proof for finding in judged(jobs, *base)] == base[:1]


def test_an_old_pass_blames_nobody_when_the_base_may_have_broken_since():
    unexplained = on_main("c5", gap=Gap.NO_LOG)
    assert reasons([job(BUG)], on_main("c4"), unexplained) == {"bug": Reason.NO_BASE_RESULT}
    later = [on_main("c6", BUG)]
    for sha, reason in ("c4", Reason.NO_BASE_RESULT), ("c5", Reason.ABSENT_ON_BASE):
        assert reasons([job(BUG)], on_main(sha), newest_base_jobs=later) == {"bug": reason}


@pytest.mark.parametrize("missing", ["tested_base", "ancestry"])
def test_a_failed_look_up_is_unknown(missing):
    [finding] = judged([job(BUG)], on_main("c5", BUG), **{missing: {}})
    assert (finding.verdict, finding.reason) == (Verdict.UNKNOWN, Reason.BASE_LOOKUP_FAILED)


def test_a_bare_exit_status_is_never_matched():
    jobs = [job(EXIT_1)]
    assert reasons(jobs, on_main("c5", EXIT_1)) == {"exit 1": Reason.NOT_COMPARABLE}
    assert reasons(jobs, on_main("c5", BUG)) == {"exit 1": Reason.NOT_COMPARABLE}
    assert reasons(jobs, on_main("c5"), sightings=flaked(EXIT_1)) == {
        "exit 1": Reason.ABSENT_ON_BASE
    }


@pytest.mark.parametrize("number", [PULL.number, 3], ids=["same number", "new number"])
def test_a_reverted_change_that_comes_back_is_not_excused_by_its_own_merge(number):
    history = [Commit("c5", reverts=("c3",)), Commit("c4"), Commit("c3", number), Commit("c2")]
    clean = on_main("c2")
    base = [clean, on_main("c3", BUG), on_main("c3"), on_main("c4", BUG)]
    jobs = [job(BUG), job(BUG, name="sibling")]
    sightings = [*jobs, *flaked(BUG, pull=number)]
    new, sibling = judged(jobs, *base, history=history, sightings=sightings)
    assert (new.reason, new.proof) == (Reason.ABSENT_ON_BASE, clean)
    assert sibling.reason is Reason.NO_BASE_RESULT


def test_its_own_merge_is_no_excuse_even_when_the_revert_is_not_recognised():
    history = [Commit("c5"), Commit("c4", PULL.number), Commit("c3")]
    base = [on_main("c3"), on_main("c4", BUG), on_main("c5", BUG)]
    assert reasons([job(BUG)], *base, history=history) == {"bug": Reason.ABSENT_ON_BASE}


def test_the_revert_itself_is_evidence_again():
    history = [Commit("c5", reverts=("c4",)), Commit("c4", PULL.number)]
    assert reasons([job(BUG)], on_main("c5", BUG), history=history) == {"bug": Reason.FAILS_ON_BASE}


def test_a_revert_of_a_commit_beyond_the_known_history_discounts_all_before_it():
    history = [replace(HISTORY[0], reverts=("ancient",)), *HISTORY[1:]]
    found = reasons([job(BUG)], on_main("c1", BUG), history=history)
    assert found == {"bug": Reason.NO_BASE_RESULT}


def test_a_failure_that_was_mended_during_a_reverted_span_is_not_dug_up():
    history = [Commit("c5", reverts=("c3",)), *HISTORY[1:]]
    found = reasons([job(BUG)], on_main("c2", BUG), on_main("c4"), history=history)
    assert found == {"bug": Reason.NO_BASE_RESULT}


def test_a_mended_base_calls_for_a_fresh_merge_until_it_breaks_again():
    later = [on_main("c6", BUG), on_main("c7", NETWORK), on_main("c8", OTHER), on_main("c9")]
    [finding] = judged([job(BUG)], on_main("c5", BUG), newest_base_jobs=later)
    assert (finding.base_fixed_by, finding.remedy) == ("c8", Remedy.FRESH_MERGE)
    later += [on_main("c10", BUG), on_main("c11", branch=None)]
    [finding] = judged([job(BUG)], on_main("c5", BUG), newest_base_jobs=later)
    assert (finding.base_fixed_by, finding.remedy) == (None, Remedy.NOTHING)
