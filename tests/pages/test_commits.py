"""The default branch on a repository's page: its commits against its jobs, and what broke it."""

import html
import re
from dataclasses import replace

import pytest
import requests

from drci.bot.notes import LINEAGE
from drci.history import commit_grid
from drci.model import Status
from tests.bot.commanding import SUITE, opened, repo_with, running_cells, say
from tests.pages.stories import ASSERTION, FLAKE, HARDWARE, OOM, repository_page, text_of

LINT = "train.py:3:1: F401 'os' imported but unused"


@pytest.fixture
def drci(start_drci):
    return start_drci(public=True)


def land(drci, repo, title, results=None):
    drci.wait(hours=1)
    sha = repo.open_pull({f"{len(repo.pulls)}.py": ""}, title=title, fork=False).merge()
    return sha[:7], results and repo.ci(results)


def grid_of(page):
    """The names of the columns, and each row as its heading and its tiles."""
    table = re.search(r'<table class="commits">.*</table>', page.text, re.DOTALL)[0]
    head, *rows = table.partition("</table>")[0].split("<tr>")[1:]

    def cells(row):
        found = re.findall(r"<t[hd]\b.*?</t[hd]>", row, re.DOTALL)
        texts = (" ".join(re.sub(r"<[^>]*>", " ", cell).split()) for cell in found)
        return [html.unescape(text) for text in texts if text]

    return cells(head), [(first, " ".join(tiles)) for first, *tiles in map(cells, rows)]


def test_the_start_of_each_breakage_is_seen_and_each_tile_opens_its_failure(drci, repo):
    passing = dict.fromkeys(["a-docs", "gpu", "lint", "unit"])
    good, _ = land(drci, repo, "Start", passing)
    _, flaky = land(drci, repo, "Flake", passing | {"gpu": FLAKE, "lint": HARDWARE})
    flaky.rerun(["gpu"])
    flaky.finish("gpu")
    bad, _ = land(drci, repo, "Fuse the optimizer", passing | {"unit": ASSERTION})
    land(drci, repo, "Skip CI")
    land(drci, repo, "Grow the batch")
    run = repo.start_run("CI", list(passing))
    run.finish("unit", "failure", ASSERTION)
    run.finish("gpu", "failure", OOM)
    run.finish("a-docs", "skipped")
    run.cancel()

    page = repository_page(drci, repo)
    names, rows = grid_of(page)
    assert names == ["CI / gpu", "CI / unit", "CI / lint", "CI / a-docs"]
    assert [tiles for _, tiles in rows] == [
        "A B ⊘ –",
        "· · · ·",
        "✓ B ✓ ✓",
        "✓C ✓ D ✓",
        "✓ ✓ ✓ ✓",
        "· · · ·",
    ]
    assert rows[2][0].startswith(f"{bad} #3 Fuse the optimizer") and rows[4][0].startswith(good)
    assert "ordered by when" not in page.text and "are not shown" not in page.text
    legend = text_of(page, "commits")
    assert "B An assertion failed test_step" in legend and "test_prefetch_order D " in legend

    for address, letter in re.findall(r'<a class="square .*?href="(.+?)".*?>(.+?)</a>', page.text):
        opened = requests.get(drci.url + html.unescape(address))
        expected = {"A": OOM, "B": "test_step", "✓C": "test_prefetch_order", "D": "ECC"}
        assert opened.ok and expected.get(letter, "") in text_of(opened)

    broken = text_of(page, "broken")
    assert re.search(r"one of 2 commits · #4 #5 B .* broken by #3 last good", broken)
    assert broken.endswith(f"first bad {bad}")


def test_a_pass_beside_a_failure_of_the_same_name_hides_nothing(drci, repo):
    run = repo.start_run("CI", ["test"])
    run.finish("test", "failure", ASSERTION)
    store = drci.bot.store.of(repo.id).jobs
    drci.settle()
    (failed,) = store.on(repo.head())
    store.add(replace(failed, key="actions-0", status=Status.PASSED, failures=()))
    assert grid_of(repository_page(drci, repo))[1][0][1] == "A"


def test_without_the_branchs_history_commits_go_by_when_their_ci_began(drci, repo):
    first, old_run = land(drci, repo, "First", {"unit": None})
    second, _ = land(drci, repo, "Second", {"unit": ASSERTION})
    drci.wait(hours=1)
    old_run.rerun("all")
    old_run.finish("unit")
    drci.settle()
    drci.bot.store.of(repo.id).notes.drop(LINEAGE, "main")

    page = repository_page(drci, repo)
    assert [(heading.split()[:3], tiles) for heading, tiles in grid_of(page)[1]] == [
        ([second, "#2", "Second"], "A"),
        ([first, "#1", "First"], "✓"),
    ]
    assert "ordered by when their CI began" in page.text


def test_every_job_is_on_some_page_and_what_is_left_out_is_said(drci, repo, monkeypatch):
    monkeypatch.setattr(commit_grid, "COMMITS", 1)
    monkeypatch.setattr(commit_grid, "JOBS_PER_PAGE", 4)
    land(drci, repo, "Wide", {f"job {n}": ASSERTION if n == 10 else None for n in range(1, 11)})
    pages = [repository_page(drci, repo, f"?jobs={n}") for n in (1, 2, 99)]
    names = [name for page in pages for name in grid_of(page)[0]]
    assert names == [f"CI / job {n}" for n in (10, *range(1, 10))]
    said = text_of(pages[0], "commits")
    assert "Showing 4 of 10 jobs. Only the first failed" in said and "are not shown" in said


def test_a_pull_requests_jobs_are_not_the_branchs_and_a_run_under_way_is_marked(drci, repo):
    repo.open_pull({"a.py": ""}, fork=False).ci({"unit": ASSERTION})
    assert "No job has reported" in text_of(repository_page(drci, repo), "commits")
    repo.start_run("CI", ["lint", "unit"]).finish("lint", "failure", LINT)
    ((heading, tiles),) = grid_of(repository_page(drci, repo))[1]
    assert "still running" in heading and tiles == "A"


def test_a_fault_does_not_bring_back_a_failure_that_a_rerun_has_cleared(drci, repo):
    _, run = land(drci, repo, "Flake", {"unit": FLAKE})
    run.rerun("failed").finish("unit")
    drci.wait(hours=1)
    repo.ci({"unit": HARDWARE}, event="schedule")
    page = repository_page(drci, repo)
    assert grid_of(page)[1][0][1] == "✓A" and "Nothing is known" in text_of(page, "broken")


def test_a_pull_requests_cells_do_not_mark_the_newest_commit_as_running(github, start_drci):
    drci, repo = start_drci(public=True, executors="acme/*=actions"), repo_with(github, SUITE)
    repo.ci({"unit": None})
    say(drci, opened(drci, repo), "/te-ci")
    assert running_cells(repo)
    ((heading, tiles),) = grid_of(repository_page(drci, repo))[1]
    assert "still running" not in heading and tiles == "✓"
