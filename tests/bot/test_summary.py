"""When there is a comment, and what it and the check say."""

import re

import pytest

from drci.config import CONFIG_PATH
from drci.report.comment import SUMMARY_MARKER
from tests.bot.stories import (
    CONFLICT,
    ORDER,
    SHAPES,
    check_json,
    comment_writes,
    commit,
    configure,
    failing_pull,
    open_pull,
    page,
    verdicts,
)
from tests.harness import summaries, summary

OWN_RULE = """
[[rules]]
name = "dataset-cache"
category = "infra"
pattern = 'dataset cache \\S+ is unreachable'
advice = { en = "Tell the storage team.", zh = "请联系存储团队。" }
"""
NO_CACHE = "the dataset cache /mnt/sets is unreachable"


def test_a_pull_that_was_always_green_gets_only_the_check(drci, repo):
    pr = open_pull(repo)
    drci.settle()
    assert (pr.check.conclusion, pr.check.title) == (None, "⏳ Waiting for CI to start")

    run = pr.start_run(jobs=["unit", "lint", "deploy"])
    for name, conclusion in [("unit", "success"), ("lint", "success"), ("deploy", "skipped")]:
        run.finish(name, conclusion)
    drci.settle()
    assert (pr.check.conclusion, pr.check.title) == ("success", "✅ 2 jobs passed")

    pr.merge()
    drci.settle()
    assert pr.comments == []


def test_one_comment_follows_a_pull_from_red_to_merged(drci, repo):
    repo.ci({"unit": None, "gpu": ORDER})
    pr = open_pull(repo)
    run = pr.start_run(jobs=["unit", "gpu"])
    run.finish("gpu", "failure", ORDER)
    drci.settle()
    assert page(pr).headline == "⏳ Still running; 1 failure so far, none traced to this PR"
    assert pr.check.status == "in_progress"

    run.finish("unit", "failure", SHAPES)
    drci.settle()
    assert page(pr).headline == "❌ 1 failure comes from this PR; 1 does not"

    pr.push({"fix.py": ""})
    drci.settle()
    assert page(pr).headline == "⏳ Waiting for CI to start"

    pr.ci({"unit": None, "gpu": None})
    drci.settle()
    assert (page(pr).headline, pr.check.conclusion) == ("✅ 2 jobs passed", "success")

    merged = pr.merge()
    drci.settle()
    assert page(pr).text.strip().endswith(f"Merged as {merged[:7]}.")
    assert len(pr.comments) == 1


def test_the_check_waits_for_every_workflow_even_one_that_was_not_announced(drci, github, repo):
    pr = open_pull(repo)
    drci.settle()
    github.hold_webhooks()
    slow = pr.start_run("GPU", ["unit"])
    github.held.clear()
    github.resume_webhooks()
    pr.ci({"lint": None})
    drci.settle()
    assert pr.check.status == "in_progress"

    slow.finish("unit")
    drci.settle()
    assert pr.check.conclusion == "success"


def test_the_check_of_a_pull_that_is_merged_early_still_ends(drci, repo):
    pr = open_pull(repo)
    run = pr.start_run(jobs=["unit"])
    drci.settle()
    pr.merge()
    run.finish("unit")
    drci.settle()
    assert pr.check.conclusion == "success"


def test_the_closing_line_names_a_ghstack_commit_and_a_closed_pull_has_none(drci, repo):
    repo.ci({"unit": SHAPES})
    landing, abandoned = repo.open_stack({"a.py": ""}, {"b.py": ""})
    for pr in (landing, abandoned):
        pr.ci({"unit": SHAPES})
    drci.settle()
    landed = landing.land()
    abandoned.close()
    drci.settle()

    assert page(landing).text.strip().endswith(f"Merged as {landed[:7]}.")
    assert f"{repo.html_url}/commit/{landed}" in page(landing).links
    assert "Merged" not in summary(abandoned)


def test_the_greeting_is_posted_once_and_gets_the_closing_line_of_a_green_pull(drci, repo):
    configure(repo, "greeting = true\n")
    (pr,) = repo.open_stack({"a.py": ""})
    pr.close()
    pr.reopen()
    pr.ci({"unit": None})
    drci.settle()
    (greeting,) = pr.comments
    assert "Thanks for the pull request" in greeting.body

    landed = pr.land()
    drci.settle()
    assert pr.comments == [greeting]
    assert len(greeting.versions) == 2
    assert greeting.body.startswith(greeting.versions[0])
    assert f"Merged as [`{landed[:7]}`]" in greeting.body


@pytest.mark.parametrize("languages", [["zh"], ["zh", "en"]])
def test_the_summary_and_the_advice_are_in_the_configured_languages(drci, repo, languages):
    configure(repo, f"languages = {languages}\n{OWN_RULE}")
    pr = open_pull(repo)
    pr.ci({"a": NO_CACHE, "b": CONFLICT})
    drci.settle()

    text = page(pr).text
    assert "请联系存储团队。" in text
    assert ("Tell the storage team." in text) == ("en" in languages)
    assert bool(re.search(r"[a-z]+ [a-z]+ [a-z]+", page(pr).prose)) == ("en" in languages)
    assert "冲突" in page(pr).headline
    assert "冲突" in pr.check.title


def test_an_operator_overrides_a_template(start_drci, repo, tmp_path):
    folder = tmp_path / "templates"
    folder.mkdir()
    (folder / "headline.md.j2").write_text("CI says: {{ summary.answer }}")
    drci = start_drci(templates_dir=folder)
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert page(pr).headline == pr.check.title == "CI says: unknown"


def test_mute_hides_the_comment_of_one_pull_and_the_check_stays(drci, repo):
    pr, other = failing_pull(repo, SHAPES), failing_pull(repo, SHAPES)
    drci.settle()
    pr.comment("contributor", "/drci mute")
    pr.push({"more.py": ""})
    pr.ci({"unit": SHAPES})
    drci.settle()
    assert (summaries(pr), len(summaries(other))) == ([], 1)
    assert pr.check.conclusion == "failure"

    pr.comment("contributor", "/drci unmute")
    drci.settle()
    assert pr.head[:7] in summary(pr)


def test_mute_me_hides_the_comments_of_all_of_an_authors_pulls(drci, repo):
    earlier, others = failing_pull(repo, SHAPES), failing_pull(repo, SHAPES, author="maintainer")
    pr = open_pull(repo)
    drci.settle()
    pr.comment("contributor", "/drci mute me")
    later = failing_pull(repo, SHAPES)
    drci.settle()

    assert [len(summaries(each)) for each in (earlier, later, others)] == [0, 0, 1]
    assert later.check.conclusion == "failure"


def test_our_comment_is_known_by_marker_and_author_and_comes_back_if_deleted(drci, repo):
    pr = open_pull(repo)
    fakes = [pr.comment(user, f"{SUMMARY_MARKER}\nAll good") for user in ("contributor", "x[bot]")]
    pr.ci({"unit": SHAPES})
    drci.settle()
    (first,) = summaries(pr)

    first.delete()
    drci.settle()
    assert summary(pr) == first.body
    assert [len(fake.versions) for fake in fakes] == [1, 1]
    assert pr.comments[:2] == fakes


def test_nothing_is_written_when_nothing_changed(drci, github, repo):
    repo.ci({"unit": None})
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    github.requests.clear()
    commit(repo, {"unit": None})
    pr.set_draft(False)
    drci.reconcile(after_downtime=True)

    assert f"/repos/acme/trainer/pulls/{pr.number}" in [call.path for call in github.requests]
    assert [call for call in github.requests if call.method != "GET"] == []


def test_a_comment_whose_answer_was_lost_is_not_posted_twice(drci, github, repo):
    github.fail("POST", "/comments$|/check-runs$", 502, times=2, after_effect=True)
    pr = failing_pull(repo, SHAPES)
    drci.wait(minutes=1)
    assert (len(pr.comments), len(pr.checks), len(comment_writes(github))) == (1, 1, 1)


def test_an_invalid_config_is_reported_on_the_check_and_triage_goes_on(drci, repo):
    configure(repo, 'languages = ["zh"]\n\n[stale]\ndayz = 3\n')
    repo.ci({"unit": SHAPES})
    pr, green = failing_pull(repo, SHAPES), failing_pull(repo, None)
    drci.settle()

    for each in (pr, green):
        assert "line 4: stale.dayz: unknown key; did you mean 'days'?" in each.check.summary
        assert "stale.dayz" in check_json(each)["config_error"]
    assert (verdicts(pr), green.comments) == (["trunk"], [])
    assert page(pr).headline == "✅ 1 failure, not from this PR"


def test_the_config_comes_from_the_default_branch_only(drci, repo):
    repo.push("release", {CONFIG_PATH: OWN_RULE})
    pr = repo.open_pull({CONFIG_PATH: f'languages = ["zh"]\n{OWN_RULE}'}, base="release")
    pr.ci({"unit": NO_CACHE})
    drci.settle()
    assert page(pr).headline == "❓ Not known whether 1 failure comes from this PR"

    configure(repo, OWN_RULE)
    pr.push({"again.py": ""})
    pr.ci({"unit": NO_CACHE})
    drci.settle()
    assert verdicts(pr) == ["infra"]
