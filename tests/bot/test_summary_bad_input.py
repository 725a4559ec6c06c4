"""Too much, too large, and written by strangers."""

import itertools
import string

import pytest

from drci.github.downloads import LOG_HEAD_BYTES, LOG_TAIL_BYTES
from drci.providers.actions.reports import ARTIFACT_BYTES
from drci.report.comment import SUMMARY_MARKER
from tests.bot.stories import (
    ORDER,
    SHAPES,
    SHAPES_ERROR,
    check_json,
    configure,
    failing_pull,
    open_pull,
    page,
    pytest_log,
    verdicts,
)
from tests.harness import summary
from tests.report.hostile import ATTACKS, assert_inert
from tests.report.stories import read


def test_five_hundred_failures_fit_with_the_most_important_first(drci, repo):
    configure(repo, 'languages = ["en", "zh"]')
    words = map("".join, itertools.product(string.ascii_lowercase[6:], repeat=3))
    errors = {f"test_{w}": f"KeyError: '{w} 缺少这个键'" for w in itertools.islice(words, 499)}
    logs = {f"shard {n}": pytest_log(**dict(list(errors.items())[n::10])) for n in range(10)}
    repo.ci(logs | {"unit": None})
    pr = open_pull(repo)
    pr.ci(logs | {"unit": SHAPES})
    drci.settle()

    assert page(pr).headline == "❌ 1 failure comes from this PR; 499 do not"
    assert SHAPES_ERROR in page(pr).unfolded
    assert "did not fit here; none of them blocks" in page(pr).unfolded
    assert len(summary(pr)) <= 65_536
    assert max(len(pr.check.summary.encode()), len(pr.check.text.encode())) <= 65_535
    data = check_json(pr)
    assert (data["unexcused"], data["excused"], verdicts(pr)[0]) == (1, 499, "new")


def test_strangers_text_in_logs_and_names_is_inert(drci, repo):
    attacks = [each.encode(errors="replace").decode() for each in ATTACKS]
    repo.push("@maintainer`<b>", {"a.py": ""})
    pr = open_pull(repo, base="@maintainer`<b>")
    logs = (pytest_log(test_it=f"ValueError: {attack}") for attack in attacks)
    run = pr.ci(dict(zip(attacks, logs, strict=True)), name="@acme/team <script>")
    drci.settle()

    assert "@maintainer and @acme/team" in page(pr).text
    for markdown in (summary(pr).removeprefix(SUMMARY_MARKER), pr.check.summary):
        shown = read(markdown)
        assert_inert(markdown, shown)
        assert not shown.comments
        assert not {"script", "img", "b", "table", "h1", "blockquote"} & set(shown.tags)
        assert set(shown.links) <= {job.html_url for job in run.jobs.values()}
    assert len(pr.comments) == 1


@pytest.fixture(params=["small", pytest.param("real", marks=pytest.mark.slow)])
def padding(request, monkeypatch):
    """Lines that fill a log to its limit."""
    size = LOG_HEAD_BYTES + LOG_TAIL_BYTES
    if request.param == "small":
        monkeypatch.setattr("drci.github.downloads.LOG_HEAD_BYTES", 10_000)
        monkeypatch.setattr("drci.github.downloads.LOG_TAIL_BYTES", 10_000)
        size = 20_000
    return ("step done " * 100 + "\n") * (size // 1000)


def test_an_oversized_log_keeps_its_start_and_end_and_the_comment_says_so(drci, repo, padding):
    repo.ci({"unit": None})
    pr = failing_pull(repo, padding + SHAPES)
    drci.settle()

    assert verdicts(pr) == ["new"]
    assert SHAPES_ERROR in page(pr).unfolded
    assert "log too long, read only in part" in page(pr).unfolded


def test_what_was_cut_from_a_log_is_never_excused(drci, repo, padding):
    repo.ci({"unit": ORDER})
    pr = failing_pull(repo, padding + ORDER)
    drci.settle()

    assert (verdicts(pr), pr.check.conclusion) == (["unknown", "trunk"], "failure")
    assert "too long" in page(pr).unfolded
    assert "not available" not in page(pr).text


@pytest.mark.parametrize("kind", ["oversized", "no zip"])
def test_an_artifact_that_is_refused_is_named_and_the_log_is_still_read(drci, github, repo, kind):
    content = bytes(ARTIFACT_BYTES + 1) if kind == "oversized" else b"not a zip"
    pr = open_pull(repo)
    run = pr.start_run()
    run.upload("test-results", content)
    run.upload("latest-wheel", content)
    run.finish("test", "failure", SHAPES)
    drci.settle()

    assert SHAPES_ERROR in page(pr).unfolded
    assert "over 50 MB, unsafe or damaged: test-results\n" in page(pr).unfolded
    assert any(call.path.endswith("/zip") for call in github.requests) == (kind != "oversized")
