"""What a contributor reads in the summary comment."""

import re
import shlex
from dataclasses import replace

import pytest

from drci.model import (
    Answer,
    Category,
    Comparison,
    Coverage,
    Failure,
    Gap,
    Provider,
    Reason,
    Remedy,
    RerunState,
    Staleness,
    Status,
    Text,
    Verdict,
)
from drci.report.comment import SUMMARY_MARKER, render_jobs, render_summary
from drci.report.templates import phrases
from tests.report.stories import (
    BOTH,
    HEAD,
    NO_URL,
    OVERFLOW,
    PULL,
    REPO,
    SERVICE,
    STYLE,
    cell,
    finding,
    green,
    job,
    likely_flaky,
    read,
    summary,
    trunk,
    unknown,
)

CONFLICT = Failure(Category.MERGE_CONFLICT, "CONFLICT (content)", "c", "c", files=("hook.py",))
STALE = Staleness(days=9, commits=31, changed_files=("hook.py",), conflicts=False)
NEW_FLAKE = likely_flaky(reason=Reason.PASSED_ON_SAME_CODE_ONLY_HERE, excused=True)


def comment(summary, style=STYLE):
    return read(render_summary(summary, style))


def blocked(*findings, **fields):
    return summary(Answer.BLOCKED, *(findings or [finding()]), **fields)


def conflict(jobs):
    return finding(CONFLICT, jobs, reason=Reason.CONFLICT, remedy=Remedy.NOTHING)


@pytest.mark.parametrize(
    ("state", "english", "chinese"),
    [
        (blocked(), "❌ 1 failure comes from this PR", "❌ 1 个失败由本 PR 引起"),
        (
            blocked(finding(), finding(), unknown(), trunk()),
            "❌ 2 failures come from this PR; 1 more may; 1 does not",
            "❌ 2 个失败由本 PR 引起，1 个尚无法判断，另有 1 个与本 PR 无关",
        ),
        (
            blocked(finding(), likely_flaky()),
            "❌ 1 failure comes from this PR; 1 probably does not",
            "❌ 1 个失败由本 PR 引起，另有 1 个可能与本 PR 无关",
        ),
        (blocked(conflict([])), "❌ This PR has a merge conflict", "❌ 本 PR 存在合并冲突"),
        (
            summary(Answer.UNKNOWN, unknown()),
            "❓ Not known whether 1 failure comes from this PR",
            "❓ 1 个失败无法判断是否由本 PR 引起",
        ),
        (
            summary(Answer.UNKNOWN, likely_flaky()),
            "🟡 1 failure looks unrelated to this PR; a passing rerun would confirm it",
            "🟡 1 个失败看起来与本 PR 无关，还需重跑通过才能确认",
        ),
        (
            summary(Answer.UNKNOWN, others=[cell(Status.NOT_RUN)]),
            "❓ Nothing ran, so nothing is known",
            "❓ 没有运行任何任务，无法判断",
        ),
        (
            summary(Answer.UNKNOWN, others=[job(status=Status.CANCELLED)]),
            "❓ Not known: 1 job was cancelled",
            "❓ 无法判断：1 个任务被取消",
        ),
        (
            summary(Answer.UNRELATED, trunk(), trunk()),
            "✅ 2 failures, neither from this PR",
            "✅ 2 个失败，均与本 PR 无关",
        ),
        (
            summary(Answer.UNRELATED, NEW_FLAKE),
            "⚠️ Nothing blocks this PR, but it may have brought 1 flaky failure",
            "⚠️ 没有阻塞项，但本 PR 可能引入了 1 个偶发失败",
        ),
        (
            summary(Answer.RUNNING, others=[job(status=Status.RUNNING)]),
            "⏳ Still running; no failures so far",
            "⏳ 仍在运行，目前没有失败",
        ),
        (
            summary(Answer.RUNNING, others=[job(gap=Gap.UNREAD)]),
            "⏳ Still running; 1 failure so far, none traced to this PR",
            "⏳ 仍在运行，目前有 1 个失败，尚未发现由本 PR 引起",
        ),
        (summary(Answer.UNKNOWN), "⏳ Waiting for CI to start", "⏳ 等待 CI 开始运行"),
        (green(), "✅ 1 job passed", "✅ 1 个任务已通过"),
        (
            green(held_as_stale=STALE),
            "⏰ CI passed 9 days ago; this PR needs a fresh run",
            "⏰ CI 结果已是 9 天前的，本 PR 需要重新运行",
        ),
    ],
)
def test_the_first_line_is_the_answer(state, english, chinese):
    assert comment(state).headline == english
    both = comment(state, BOTH)
    assert both.headline == chinese
    assert english in both.unfolded


def test_an_entry_says_what_broke_why_it_is_yours_and_what_to_do():
    cells = [cell(axes=(("dtype", "fp16"), ("ranks", ranks))) for ranks in "24"]
    on_base = job("base", Status.PASSED)
    body = render_summary(
        blocked(finding(jobs=cells, proof=on_base, pattern=(("dtype", "fp16"),))), STYLE
    )
    page = read(body)

    assert body.startswith(SUMMARY_MARKER + "\n")
    for words in (
        "eaa2897 on main at 7b4a766 · 2 failed",
        "fp16 overflow in tests/test_compression.py::test_large_gradients, rank 1",
        "From this PR: the same job does not fail this way on the base",
        OVERFLOW.text,
        "Divide by the world size first.",
        "Fails only with dtype=fp16 (2 cells).",
        "Reproduce: drci run compression dtype=fp16 ranks=2",
        "/drci compare a1b2c3d",
        "/drci known a1b2c3d #ISSUE",
    ):
        assert words in page.unfolded
    assert set(page.links) == {
        on_base.url,
        f"{SERVICE}/repos/7/pulls/12/rerun/a1b2c3d?sha={HEAD}",
        *(f"{SERVICE}/repos/7/jobs/{c.key}/log" for c in cells),
        *(f"{SERVICE}/repos/7/jobs/{c.key}?failure=overflow&pull=12" for c in cells),
    }


@pytest.mark.parametrize(("title", "repeated"), [("Rank 1 died", False), ("Rank 12 left", True)])
def test_the_rank_is_not_said_twice(title, repeated):
    text = comment(blocked(finding(replace(OVERFLOW, title=Text(title))))).text
    assert (", rank 1" in text) == repeated


def test_what_is_excused_is_folded_with_its_proof():
    broken = trunk(broken_since="91c04de999", proof=job("base"))
    page = comment(summary(Answer.UNRELATED, broken))

    assert "1 already broken on the base" in page.unfolded
    assert "since 91c04de" in page.unfolded
    assert OVERFLOW.text in page.text
    assert OVERFLOW.text not in page.unfolded
    assert {job("base").url, f"{REPO.url}/commit/91c04de999"} <= set(page.links)


def test_a_probable_flake_is_folded_only_while_a_rerun_looks_after_it():
    alone = summary(Answer.UNKNOWN, likely_flaky())
    assert "failed, then passed, 7 times in 212 runs" in comment(alone).unfolded

    rerunning = comment(replace(alone, reruns={"flaky": RerunState.STARTED}))
    assert re.search("1 probably flaky .* rerun started", rerunning.unfolded)
    assert OVERFLOW.text not in rerunning.unfolded


def test_a_flake_seen_only_here_stays_open_though_it_is_excused():
    assert "this PR may be why" in comment(summary(Answer.UNRELATED, NEW_FLAKE)).unfolded


def test_three_jobs_with_one_conflict_name_the_file_once_and_offer_no_rerun():
    jobs = [job(f"CI / test {n}") for n in range(3)]
    for style in (STYLE, NO_URL):
        page = comment(blocked(conflict(jobs)), style)
        assert page.text.count("hook.py") == 1
        assert {job.url for job in jobs} <= set(page.links)
        assert not any("rerun" in link for link in page.links)
        assert "/drci" not in page.text


def test_forty_failed_jobs_each_keep_a_log_link_and_a_rerun_link():
    jobs = [job(f"CI / shard {n}") for n in range(40)]
    page = comment(blocked(finding(jobs=jobs)))
    assert {job.url for job in jobs} <= set(page.links)
    assert sum("/rerun/" in link for link in page.links) == 40
    assert "38 more jobs" in page.unfolded


def test_a_rerun_that_cannot_help_is_offered_quietly():
    body = render_summary(blocked(finding(remedy=Remedy.NOTHING)), STYLE)
    assert f"[rerun]({SERVICE}/" in body
    assert "🔁" not in body


def test_a_plain_status_is_rerun_in_its_own_ci_system():
    status = replace(job(), provider=Provider.STATUS)
    assert f"[🔁 rerun]({status.url})" in render_summary(blocked(finding(jobs=[status])), STYLE)


def test_without_a_public_url_the_rerun_leads_to_the_job_and_shows_the_command():
    body = render_summary(blocked(), NO_URL)
    assert f"[🔁 rerun]({job().url}) or comment `/drci rerun CI / test`" in body


@pytest.mark.parametrize(
    ("jobs", "how"),
    [
        ([cell()], "comment /gpu-ci compression."),
        ([job()], "update the branch."),
        ([cell(), job()], "comment /gpu-ci compression for the matrix and update the branch"),
    ],
)
def test_a_fixed_base_offers_a_fresh_run_and_not_the_old_merge(jobs, how):
    fixed = trunk(jobs=jobs, base_fixed_by="f1" * 20, remedy=Remedy.FRESH_MERGE)
    page = comment(summary(Answer.UNRELATED, fixed), replace(NO_URL, alias="gpu-ci"))
    assert "now fixed on the base" in page.unfolded
    assert how in page.text
    assert "/drci rerun" not in page.text


def test_without_the_app_only_commands_that_work_are_offered():
    text = comment(blocked(finding(jobs=[cell()])), replace(NO_URL, stateless=True)).text
    assert set(re.findall(r"/drci (\w+)", text)) == {"rerun"}


def test_a_merged_pull_request_ends_with_its_commit_and_offers_nothing():
    page = comment(blocked(pull=replace(PULL, open=False, merged_as="abc1234" + "0" * 33)))
    assert page.text.strip().endswith("Merged as abc1234.")
    assert "rerun" not in page.text


def test_the_command_to_reproduce_is_shell_quoted():
    test = "tests/test_x.py::test_y[$(touch x); 'a b']"
    text = comment(blocked(finding(replace(OVERFLOW, tests=(test,), rank=None)))).text
    assert shlex.split(re.search("Reproduce: (.*)", text)[1]) == ["pytest", test]


@pytest.mark.parametrize("test", ["--rootdir=x.py::y", "x.py::a\nb", "x.py::" + "y" * 500, "T.x"])
def test_a_command_that_would_be_wrong_is_not_shown(test):
    failure = replace(OVERFLOW, tests=(test,), rank=None)
    assert "Reproduce" not in comment(blocked(finding(failure))).text


def test_a_long_excerpt_is_cut_around_the_failing_line():
    excerpt = (*(f"before {n}" for n in range(50)), OVERFLOW.text, "after")
    text = comment(blocked(finding(replace(OVERFLOW, excerpt=excerpt)))).text
    assert f"before 49\n{OVERFLOW.text}\nafter" in text
    assert "before 0" not in text


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"also_in_pull": 11}, "Already fails in #11, the PR below"),
        ({"comparison": Comparison(0, 8, 6, 8, conclusive=True)}, "base 0 of 8, head 6 of 8."),
        ({"comparison": Comparison(1, 8, 2, 8)}, "head 2 of 8, which is inconclusive"),
        ({"comparison": Comparison(0, 2, 1, 3, finished=False)}, "so far: base 0 of 2"),
        ({"verdict": Verdict.KNOWN, "reason": Reason.WAIVED, "issue": 5}, "open issue · #5"),
        ({"jobs": [job(gap=Gap.LOG_CUT)]}, "log too long, read only in part"),
    ],
)
def test_the_rest_of_a_finding_is_told(fields, words):
    assert words in comment(blocked(finding(**fields))).text


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        (
            {"others": [cell(Status.NOT_RUN, not_run_because=Text("needs 4 GPUs."))]},
            "1 cell not run (needs 4 GPUs): compression dtype=fp16 ranks=2",
        ),
        ({"others": [cell(Status.PASSED, on_cpu=True)]}, "1 cell ran on CPU"),
        ({"others": [cell(Status.PASSED, backend="gloo")]}, "backend gloo"),
        ({"others": [job(status=Status.PASSED, flaky_tests=("t",))]}, "within the job: t"),
        ({"unreported_test_files": ("test_new.py",)}, "adds test_new.py, but no JUnit report"),
        ({"refused_artifacts": ("huge.zip",)}, "unsafe or damaged: huge.zip"),
        ({"others": [job(status=Status.CANCELLED)]}, "Cancelled: CI / test."),
        ({"budget_spent": True}, "GPU budget for retries is spent"),
        ({"config_error": "line 3: alais: unknown key"}, "in use: line 3: alais: unknown key"),
        ({"held_as_stale": STALE}, "main has moved by 31 commits"),
    ],
)
def test_warnings_are_in_plain_sight_even_when_ci_is_green(fields, words):
    assert words in comment(green(**fields)).unfolded
    assert words not in comment(green()).text
    assert len(comment(green(**fields), BOTH).unfolded) > len(comment(green(), BOTH).unfolded)


def test_an_excused_failure_that_stopped_the_tests_says_so_until_the_job_passes():
    stopped = trunk(failure=replace(OVERFLOW, stopped_tests=True))
    assert "Tests not run" in comment(summary(Answer.UNRELATED, stopped)).unfolded
    passed = summary(Answer.UNRELATED, stopped, others=[job(status=Status.PASSED)])
    assert "Tests not run" not in comment(passed).text


def test_coverage_is_compared_with_the_base():
    page = comment(green(coverage=(Coverage(10, 1000, 900), Coverage(11, 1040, 921))))
    assert "Coverage 88.56% (-1.44%)" in page.unfolded
    assert "Files 10 11 +1 Lines 1000 1040 +40 Hits 900 921 +21 Misses 100 119 +19" in " ".join(
        page.text.split()
    )
    assert "(+0.00%)" in comment(green(coverage=(Coverage(0, 0, 0),) * 2)).text


def test_every_reason_gap_and_rerun_state_reaches_the_reader_in_both_languages():
    findings = [finding(id=str(reason), reason=reason) for reason in Reason]
    reruns = dict(zip(map(str, Reason), RerunState, strict=False))
    state = blocked(*findings, reruns=reruns, others=[job(gap, gap=gap) for gap in Gap])
    text = comment(state, BOTH).text
    for say in map(phrases, BOTH.languages):
        assert all(say.reasons[reason] in text for reason in Reason)
        assert all(say.gaps[gap] in text for gap in Gap)
        assert all(say.rerun_states[rerun] in text for rerun in RerunState)


def test_a_rule_s_advice_is_given_in_each_language():
    page = comment(blocked(), BOTH)
    assert OVERFLOW.advice.zh in page.unfolded
    assert OVERFLOW.advice.en in page.text


def test_jobs_without_a_pull_request_get_one_entry_per_cause_and_no_verdict():
    other_test = replace(OVERFLOW, signature="other", tests=("test_b",))
    jobs = [cell(failures=(OVERFLOW,)), job(failures=(other_test,)), job("ok", Status.PASSED)]
    page = read(render_jobs(jobs, ["en"]))

    assert page.headline == "❌ 2 jobs failed, with 1 cause"
    assert page.text.count("fp16 overflow") == 1
    assert "test_b, rank 1, line 28 of the log" in page.text
    assert not page.comments
    assert not re.search("this PR|rerun|/drci", page.text)


def test_jobs_that_did_not_all_run_are_not_called_green():
    jobs = [job(status=Status.PASSED), cell(Status.NOT_RUN)]
    assert read(render_jobs(jobs, ["en"])).headline == "🟡 1 of 2 jobs passed and none failed"
    assert read(render_jobs(jobs[:1], ["en"])).headline == "✅ No failure found"
    assert read(render_jobs([], ["en"])).headline == "❓ Nothing ran, so nothing is known"
