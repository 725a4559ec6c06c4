from dataclasses import replace
from datetime import timedelta

import pytest

from drci.model import Answer, Category, Gap, Reason, Remedy, Status, Verdict, Waiver
from drci.verdict import conclude, newest
from tests.verdict.stories import (
    BUG,
    EXIT_1,
    FLAKE,
    NETWORK,
    NOW,
    OTHER,
    PULL,
    answered,
    failure,
    flaked,
    job,
    judged,
    on_main,
    reasons,
)

GREEN = on_main("c5")


def test_a_known_flake_is_red_until_its_rerun_passes():
    sightings, failed = flaked(FLAKE) + flaked(FLAKE, code="more"), job(FLAKE)
    runs = [GREEN.finished_at] * 212 + [job().finished_at]
    seen = {"sightings": sightings, "recent_runs": {"test": runs}}
    [waiting] = judged([failed], GREEN, **seen)
    assert (waiting.reason, waiting.excused) == (Reason.FLAKY_ELSEWHERE, False)
    assert (waiting.flakes, waiting.runs, waiting.remedy) == (2, 212, Remedy.SAME_COMMIT)
    assert answered([failed], GREEN, **seen) is Answer.UNKNOWN

    for rerun in job(status=Status.RUNNING, started_at=None, finished_at=None), job(gap=Gap.UNREAD):
        assert judged([failed, rerun], GREEN, **seen) == (waiting,)
        assert answered([failed, rerun], GREEN, **seen) is Answer.RUNNING

    passed = job()
    [done] = judged([failed, passed], GREEN, **seen)
    assert (done.id, done.reason, done.proof) == (waiting.id, Reason.PASSED_ON_SAME_CODE, passed)
    assert done.remedy is Remedy.NOTHING
    assert answered([failed, passed], GREEN, **seen) is Answer.UNRELATED


def test_a_flake_beside_a_new_failure_shows_both_and_stays_red():
    jobs = [job(FLAKE, BUG)]
    findings = judged(jobs, GREEN, sightings=flaked(FLAKE))
    assert [finding.verdict for finding in findings] == [Verdict.NEW, Verdict.FLAKY]
    assert conclude(jobs, findings, running=True).answer is Answer.BLOCKED


def test_a_flaky_test_with_another_error_is_new_and_so_is_one_that_fails_again():
    assert reasons([job(OTHER)], GREEN, sightings=flaked(FLAKE)) == {"other": Reason.ABSENT_ON_BASE}
    [finding] = judged([job(FLAKE), job(FLAKE)], GREEN, sightings=flaked(FLAKE))
    assert (finding.verdict, finding.reason) == (Verdict.NEW, Reason.REPEATED_ON_RERUN)
    assert finding.remedy is Remedy.SAME_COMMIT


def test_reruns_stop_being_offered_once_they_have_failed_the_same_way():
    for times, sightings in (2, []), (3, flaked(FLAKE)):
        [finding] = judged([job(FLAKE) for _ in range(times)], GREEN, sightings=sightings)
        assert finding.remedy is Remedy.NOTHING


@pytest.mark.parametrize(
    "sightings",
    [
        flaked(FLAKE)[:1],
        [flaked(FLAKE)[0], flaked(FLAKE, code="fixed")[1]],
        flaked(FLAKE, code=""),
        flaked(FLAKE, name="sibling"),
        flaked(FLAKE, pull=PULL.number),
        flaked(FLAKE, pull=None),
        flaked(FLAKE, pull=None, branch=PULL.head_branch),
        flaked(FLAKE, sha=PULL.head_sha),
        flaked(FLAKE, experiment=True),
    ],
)
def test_these_do_not_show_a_flake_outside_the_pull_request(sightings):
    assert reasons([job(FLAKE)], GREEN, sightings=sightings) == {"flake": Reason.ABSENT_ON_BASE}


def test_a_flake_seen_only_here_is_excused_with_a_warning():
    own = flaked(FLAKE, pull=PULL.number)
    for jobs in [job(FLAKE), job()], [job(), job(FLAKE)], [job(FLAKE), job(FLAKE), job()]:
        [finding] = judged(jobs, GREEN, sightings=own)
        assert (finding.reason, finding.excused) == (Reason.PASSED_ON_SAME_CODE_ONLY_HERE, True)


def test_a_rule_makes_a_flake_only_tentative():
    port = failure("port", Category.RENDEZVOUS, flaky=True)
    assert reasons([job(port)]) == {"port": Reason.FLAKY_BY_RULE}
    assert reasons([job(port), job(port)]) == {"port": Reason.NO_BASE_RESULT}


def test_infra_is_excused_by_a_pass_and_blamed_when_it_repeats_only_here():
    assert reasons([job(NETWORK)], GREEN) == {"network": Reason.INFRA_AWAITING_RERUN}
    assert reasons([job(NETWORK), job()], GREEN) == {"network": Reason.INFRA_RERUN_PASSED}
    twice = [job(NETWORK), job(NETWORK)]
    assert reasons(twice, GREEN) == {"network": Reason.REPEATED_ON_RERUN}
    outage = flaked(NETWORK, name="lint")[:1]
    assert reasons(twice, GREEN, sightings=outage) == {"network": Reason.INFRA_AWAITING_RERUN}
    assert answered(twice, GREEN, sightings=outage) is Answer.UNKNOWN


def test_a_job_carried_over_by_a_partial_rerun_did_not_fail_twice():
    first = job(NETWORK, run_id=1)
    carried = replace(first, key="copy", attempt=2)
    assert reasons([carried, first], GREEN) == {"network": Reason.INFRA_AWAITING_RERUN}


@pytest.mark.parametrize(
    "fields",
    [
        {"status": Status.CANCELLED},
        {"status": Status.NOT_RUN, "code": "fresh"},
        {"status": Status.CANCELLED, "code": "fresh"},
        {"on_cpu": True},
        {"experiment": True},
        {"name": "sibling"},
        {"sha": "an older head"},
    ],
)
def test_these_later_executions_do_not_clear_a_failure(fields):
    assert answered([job(BUG), job(**fields)], GREEN) is Answer.BLOCKED


def test_a_fresh_merge_supersedes_the_old_one_for_good():
    old, fresh = job(BUG), job(code="fresh")
    assert answered([old, fresh], GREEN) is Answer.CLEAR
    assert answered([old, replace(fresh, status=Status.RUNNING)], GREEN) is Answer.RUNNING
    jobs = [job(), job(BUG, code="fresh"), job(attempt=2)]
    assert newest(jobs) == (jobs[1],)
    assert answered(jobs, GREEN) is Answer.BLOCKED


@pytest.mark.parametrize("first", [job(NETWORK), job(FLAKE, BUG), job(gap=Gap.NO_LOG)])
def test_a_rerun_that_leaves_only_a_trunk_failure_settles_the_job(first):
    found = reasons([first, job(BUG)], on_main("c5", BUG), sightings=flaked(FLAKE))
    assert found == {"bug": Reason.FAILS_ON_BASE}


def test_a_rerun_that_dies_early_does_not_hide_what_the_first_attempt_found():
    base = [on_main("c4"), on_main("c5", NETWORK)]
    assert answered([job(BUG), job(NETWORK)], *base) is Answer.BLOCKED
    assert answered([job(BUG), job(NETWORK)], *base, sightings=flaked(BUG)) is Answer.UNKNOWN


@pytest.mark.parametrize(
    ("gap", "reason"),
    [(Gap.NO_LOG, Reason.NO_LOG), (Gap.CRASHED, Reason.DIAGNOSIS_CRASHED), (None, Reason.NO_LOG)],
)
def test_a_job_without_a_diagnosis_is_unknown(gap, reason):
    jobs = [job(status=Status.FAILED, gap=gap)]
    [finding] = judged(jobs, on_main("c5", status=Status.FAILED, gap=gap))
    assert (finding.verdict, finding.reason, finding.failure.text) == (Verdict.UNKNOWN, reason, "")
    assert answered(jobs, GREEN) is Answer.UNKNOWN
    assert answered([*jobs, job()], GREEN) is Answer.UNRELATED


def test_a_cut_log_is_not_excused_by_the_part_that_was_read():
    cut, base = job(BUG, gap=Gap.LOG_CUT), on_main("c5", BUG)
    assert [found.reason for found in judged([cut], base)] == [Reason.NO_LOG, Reason.FAILS_ON_BASE]
    assert reasons([cut], GREEN) == {"bug": Reason.ABSENT_ON_BASE}
    assert answered([cut, job()], base) is Answer.UNRELATED
    assert answered([cut, job(BUG)], base) is Answer.UNRELATED
    early = [on_main("c4", BUG), on_main("c5", NETWORK)]
    assert answered([cut, job(NETWORK)], *early) is Answer.UNKNOWN


def test_a_waiver_holds_for_its_signature_until_it_expires():
    waivers = [Waiver(signature, 12, NOW + timedelta(days=1)) for signature in ("bug", "exit 1")]
    [finding] = judged([job(BUG)], GREEN, waivers=waivers)
    assert (finding.verdict, finding.issue, finding.excused) == (Verdict.KNOWN, 12, True)
    assert answered([job(OTHER)], GREEN, waivers=waivers) is Answer.BLOCKED
    assert answered([job(EXIT_1)], GREEN, waivers=waivers) is Answer.BLOCKED
    assert answered([job(BUG)], GREEN, waivers=[Waiver("bug", 12, NOW)]) is Answer.BLOCKED


def repeats(base_failed, head_failed, failure=BUG):
    def eight(failed):
        return [[failure]] * failed + [[]] * (8 - failed)

    base = [on_main("c5", *failures, experiment=True) for failures in eight(base_failed)]
    return base + [job(*failures, experiment=True) for failures in eight(head_failed)]


@pytest.mark.parametrize(
    ("base_failed", "head_failed", "reason"),
    [
        (0, 6, Reason.NEW_BY_EXPERIMENT),
        (0, 4, Reason.NEW_BY_EXPERIMENT),  # p = 70/1820
        (0, 3, None),  # p = 56/560
        (0, 0, None),
        (1, 4, None),
        (1, 2, Reason.FLAKY_BY_EXPERIMENT),
        (3, 0, Reason.FLAKY_BY_EXPERIMENT),
        (7, 8, None),
        (8, 8, Reason.FAILS_ON_BASE),
    ],
)
def test_an_experiment_settles_a_doubt_only_when_it_is_conclusive(base_failed, head_failed, reason):
    [finding] = judged([job(BUG), *repeats(base_failed, head_failed)])
    assert finding.reason is (reason or Reason.NO_BASE_RESULT)
    counts = finding.comparison
    assert (counts.base_failed, counts.head_failed) == (base_failed, head_failed)
    assert (counts.base_runs, counts.head_runs, counts.conclusive) == (8, 8, reason is not None)


def test_an_experiment_can_blame_a_bare_exit_status_but_not_excuse_it():
    assert answered([job(EXIT_1), *repeats(0, 8, EXIT_1)]) is Answer.BLOCKED
    assert answered([job(EXIT_1), *repeats(8, 8, EXIT_1)]) is Answer.UNKNOWN


def test_an_experiment_overrules_a_lucky_pass():
    assert answered([job(BUG), job(), *repeats(0, 6)]) is Answer.BLOCKED


def test_an_experiment_waits_for_its_last_repeat_and_counts_only_sound_ones():
    spoiled = [job(NETWORK, experiment=True), job(BUG, experiment=True, base_sha="c1")]
    spoiled += [job(BUG, experiment=True, sha="an older head")]
    running = job(status=Status.RUNNING, experiment=True)
    [finding] = judged([job(BUG, base_sha="c5"), *repeats(0, 8), *spoiled, running])
    counts = finding.comparison
    assert (counts.head_runs, counts.finished, counts.conclusive) == (8, False, False)
    assert finding.reason is Reason.NO_BASE_RESULT
