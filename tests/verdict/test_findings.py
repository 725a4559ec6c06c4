from dataclasses import replace
from itertools import product

import pytest

from drci.model import Answer, Category, Cell, Gap, Reason, Remedy, Status
from drci.verdict import conclude
from tests.verdict.stories import (
    BUG,
    NETWORK,
    OTHER,
    PULL,
    answered,
    failure,
    job,
    judged,
    on_main,
)


def test_tests_that_fail_in_one_way_are_one_finding():
    first, second = (failure(test, cause="overflow", tests=(test,)) for test in ("t1", "t2"))
    [finding] = judged([job(first, second, name="a"), job(second, name="b")])
    assert finding.failure.tests == finding.signatures == ("t1", "t2")
    assert [each.name for each in finding.jobs] == ["a", "b"]


def test_one_conflict_however_many_say_so():
    conflicts = [failure(name, Category.MERGE_CONFLICT, files=(name,)) for name in "abcd"]
    jobs = [job(conflict, name=conflict.text) for conflict in conflicts[:3]]
    reported = {"pull": replace(PULL, conflicts=True), "conflict": conflicts[3]}
    [finding] = judged(jobs, on_main("c5", conflicts[0], name="a"), **reported)
    assert (finding.reason, finding.remedy) == (Reason.CONFLICT, Remedy.NOTHING)
    assert (len(finding.jobs), finding.failure.files) == (3, ("a", "b", "c", "d"))
    [alone] = judged([], **reported)
    assert (alone.id, alone.jobs) == (finding.id, ())
    assert answered([], pull=reported["pull"]) is Answer.BLOCKED
    assert judged([], conflict=conflicts[3]) == ()


def test_a_conflict_that_a_rerun_got_past_is_gone():
    assert answered([job(failure("c", Category.MERGE_CONFLICT)), job()]) is Answer.CLEAR


def test_what_blocks_comes_first():
    jobs = [job(NETWORK, name="a"), job(OTHER, BUG), job(gap=Gap.NO_LOG, name="b")]
    assert [finding.reason for finding in judged(jobs, on_main("c5", OTHER))] == [
        Reason.ABSENT_ON_BASE,
        Reason.NO_LOG,
        Reason.INFRA_AWAITING_RERUN,
        Reason.FAILS_ON_BASE,
    ]


def test_a_rerun_is_not_offered_for_a_build_error():
    [finding] = judged([job(failure("nvcc", Category.BUILD_ERROR))], on_main("c5"))
    assert finding.remedy is Remedy.NOTHING


def test_an_id_stays_put_as_jobs_join_and_verdicts_change():
    first, second = job(BUG, name="m"), job(BUG, name="a")
    [alone] = judged([first])
    [joined] = judged([first, second])
    assert joined.id == alone.id
    ids = []
    for base in on_main("c5", name="a"), on_main("c5", BUG, name="m"):
        ids.append({found.jobs[0].name: found.id for found in judged([first, second], base)})
    assert ids[0] == ids[1]
    assert ids[0]["m"] == alone.id != ids[0]["a"]


def test_five_hundred_failures_have_five_hundred_ids():
    findings = judged([job(*(failure(f"bug {n}") for n in range(500)))], on_main("c5"))
    assert len({finding.id for finding in findings}) == 500
    assert findings[0].failure.text == "bug 0"


def matrix(fails):
    for dtype, ranks in product(["fp16", "bf16"], ["2", "4"]):
        cell = Cell("compression", (("device", "gpu"), ("dtype", dtype), ("ranks", ranks)))
        yield job(*[BUG] if fails(dtype, ranks) else [], name=cell.name, cell=cell)


@pytest.mark.parametrize(
    ("fails", "pattern"),
    [
        (lambda dtype, ranks: dtype == "fp16", {"dtype": "fp16"}),
        (lambda dtype, ranks: (dtype, ranks) == ("fp16", "4"), {"dtype": "fp16", "ranks": "4"}),
        (lambda dtype, ranks: (dtype == "fp16") == (ranks == "4"), {}),
        (lambda dtype, ranks: True, {}),
    ],
)
def test_the_matrix_pattern(fails, pattern):
    [finding] = judged(list(matrix(fails)))
    assert dict(finding.pattern) == pattern


def test_cells_that_did_not_run_make_no_pattern():
    jobs = list(matrix(lambda dtype, ranks: dtype == "fp16"))
    [finding] = judged(jobs[:2] + [replace(each, status=Status.NOT_RUN) for each in jobs[2:]])
    assert finding.pattern == ()


def test_a_failure_of_the_pull_request_below_is_named_but_not_excused():
    stacked = replace(PULL, below=6)
    below = [job(BUG, pull=6, sha="lower")]
    bug, other = judged([job(BUG, OTHER)], on_main("c5"), pull=stacked, below=below)
    assert (bug.also_in_pull, bug.excused, other.also_in_pull) == (6, False, None)


@pytest.mark.parametrize(
    ("statuses", "running", "expected"),
    [
        ([], False, Answer.UNKNOWN),
        ([], True, Answer.RUNNING),
        ([Status.NOT_RUN], False, Answer.UNKNOWN),
        ([Status.CANCELLED], False, Answer.UNKNOWN),
        ([Status.PASSED, Status.CANCELLED], False, Answer.UNKNOWN),
        ([Status.PASSED, Status.FAILED], False, Answer.UNKNOWN),
        ([Status.PASSED, Status.RUNNING], False, Answer.RUNNING),
        ([Status.PASSED], True, Answer.RUNNING),
        ([Status.PASSED, Status.NOT_RUN], False, Answer.CLEAR),
    ],
)
def test_the_answer_without_findings(statuses, running, expected):
    jobs = [job(name=status, status=status) for status in statuses]
    assert conclude(jobs, (), running).answer is expected
