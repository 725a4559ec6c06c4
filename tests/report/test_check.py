"""The check run, as branch protection and merge bots see it."""

from dataclasses import replace

import pytest

from drci.model import Answer, Provider, Reason, Remedy, RerunState, Staleness, Status
from drci.report import check as check_module
from drci.report.check import render_check, render_empty_merge_group, summary_json
from drci.report.comment import SUMMARY_MARKER, render_summary
from tests.report.stories import (
    BOTH,
    HEAD,
    PULL,
    STYLE,
    cell,
    finding,
    green,
    job,
    json_in,
    likely_flaky,
    summary,
    trunk,
    unknown,
)

STALE = Staleness(9, 31, (), conflicts=False)
CONFLICT = finding(jobs=[], reason=Reason.CONFLICT, remedy=Remedy.NOTHING)
FIXED = trunk(jobs=[cell()], remedy=Remedy.FRESH_MERGE)
PLAIN_STATUS = replace(job(), provider=Provider.STATUS)
FLAKY = summary(Answer.UNKNOWN, likely_flaky())


@pytest.mark.parametrize(
    ("state", "conclusion", "buttons"),
    [
        (summary(Answer.UNKNOWN), None, []),
        (summary(Answer.RUNNING, likely_flaky()), None, []),
        (summary(Answer.UNKNOWN, unknown(), running=True), None, []),
        (summary(Answer.BLOCKED, finding(), running=True), "failure", ["rerun-failed"]),
        (summary(Answer.BLOCKED, CONFLICT), "failure", []),
        (summary(Answer.BLOCKED, finding(remedy=Remedy.NOTHING)), "failure", []),
        (summary(Answer.UNKNOWN, unknown()), "failure", ["rerun-failed"]),
        (FLAKY, "failure", ["rerun-failed", "rerun-flaky"]),
        (replace(FLAKY, reruns={"flaky": RerunState.STARTED}), "failure", []),
        (replace(FLAKY, reruns={"flaky": RerunState.TOO_OLD}), "failure", []),
        (replace(FLAKY, pull=replace(PULL, open=False)), "failure", []),
        (replace(FLAKY, answer=Answer.UNRELATED), "failure", ["rerun-failed", "rerun-flaky"]),
        (green(others=[cell(Status.NOT_RUN)]), "failure", []),
        (summary(Answer.UNKNOWN, others=[cell(Status.PASSED), job()]), "failure", []),
        (summary(Answer.UNKNOWN, others=[cell(Status.CANCELLED)]), "failure", ["rerun-failed"]),
        (summary(Answer.BLOCKED, finding(jobs=[PLAIN_STATUS])), "failure", []),
        (green(held_as_stale=STALE), "failure", []),
        (green(held_as_stale=STALE, others=[cell(Status.PASSED)]), "failure", ["fresh-run"]),
        (summary(Answer.UNRELATED, trunk()), "success", []),
        (summary(Answer.UNRELATED, FIXED), "success", ["fresh-run"]),
        (green(), "success", []),
    ],
)
def test_it_is_green_only_when_something_ran_and_nothing_is_unexcused(state, conclusion, buttons):
    check = render_check(state, STYLE)
    assert check.conclusion == conclusion == json_in(check)["conclusion"]
    assert check.status == ("completed" if conclusion else "in_progress")
    assert [button.identifier for button in check.buttons] == buttons


def test_it_says_what_the_comment_says():
    state = summary(Answer.BLOCKED, finding(), trunk(), config_error="line 3: alais: unknown key")
    check = render_check(state, STYLE)
    assert check.title == "❌ 1 failure comes from this PR; 1 does not"
    assert f"{SUMMARY_MARKER}\n{check.summary}" == render_summary(state, STYLE)
    assert "line 3: alais: unknown key" in check.summary


@pytest.mark.parametrize("style", [STYLE, BOTH])
def test_buttons_fit_without_being_cut(style):
    buttons = render_check(summary(Answer.UNKNOWN, likely_flaky(), FIXED), style).buttons
    assert len(buttons) == 3
    for button in buttons:
        assert len(button.label) <= 20
        assert len(button.description) <= 40
        assert "…" not in button.label + button.description


def test_merge_bots_get_versioned_json_with_blocking_findings_first():
    state = summary(Answer.BLOCKED, trunk(proof=job("base")), finding())
    data = json_in(render_check(state, STYLE))

    assert data == summary_json(state)
    assert (data["schema"], data["head_sha"], data["answer"]) == (1, HEAD, "blocked")
    assert (data["unexcused"], data["excused"], data["truncated"]) == (1, 1, False)
    assert [entry["verdict"] for entry in data["findings"]] == ["new", "trunk"]
    assert data["findings"][1]["evidence"] == {"name": "base", "url": job("base").url}


def test_a_merge_queue_entry_without_ci_is_let_through():
    check = render_empty_merge_group(BOTH)
    assert (check.status, check.conclusion) == ("completed", "success")
    assert check.title == "此合并队列条目没有运行 CI · No CI runs on this merge-queue entry"


@pytest.mark.parametrize("text", ["", "[1]", '{"schema": 99}', "[" * 60_000], ids=lambda t: t[:12])
def test_the_text_of_somebody_elses_check_says_nothing(text):
    assert check_module.json_in(text) == {}
