"""The pages in Chromium."""

from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.bot.commanding import end_cell, finish_cells, opened, repo_with, running_cells, say
from tests.fake_github import USER_COOKIE
from tests.hangs.stories import REPORT
from tests.pages.chromium import LOWEST_CONTRAST, PHONE, browser, page
from tests.pages.stories import (
    ASSERTION,
    OOM,
    failing_pull,
    link,
    one_rank_runs_out_of_memory,
)

__all__ = ["browser", "page"]

SUITE = """
[suites.sums]
command = "sh check.sh {dtype} {ranks}"
matrix = { dtype = ["fp16", "bf16"], ranks = [16, 2] }
"""
CHECK = 'if [ "$1$2" = fp1616 ] && [ -e bug ]; then echo "ValueError: sum is off"; exit 1; fi'


def press(page, name):
    """Reaches a link or button with Tab alone."""
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent.trim()") == name:
            with page.expect_navigation():
                return page.keyboard.press("Enter")
    raise AssertionError(f"Tab never reaches {name}")


def test_an_author_signs_in_reads_the_log_by_rank_and_reruns_by_keyboard(github, start_drci, page):
    drci = start_drci(public=True)
    repo = github.create_repo("acme/trainer", private=True)
    pr, run = failing_pull(drci, repo, one_rank_runs_out_of_memory())
    page.context.add_cookies([{"name": USER_COOKIE, "value": "contributor", "url": github.web_url}])

    assert page.goto(link(pr, "diagnosis")).status == 404
    press(page, "Sign in with GitHub")
    expect(page.locator(".cause")).to_contain_text(OOM)
    expect(page.locator(".cause")).to_be_in_viewport()
    victims = page.locator(".victim")
    assert victims.locator(".rank").all_inner_texts() == ["r0"] * 3 + ["r1"] * 3 + ["r3"] * 3
    colour = "e => getComputedStyle(e).color"
    assert victims.first.evaluate(colour) != page.locator(".line").last.evaluate(colour)

    press(page, "1")
    assert set(page.locator(".line .rank").all_text_contents()) == {"r1"}
    assert page.locator(".line").count() == 63

    press(page, "Rerun…")
    assert drci.due == []
    press(page, "Rerun as contributor")
    expect(page.locator("h1")).to_have_text("Rerun requested")
    drci.settle()
    assert run.attempt == 2

    press(page, "Sign out")
    assert page.goto(link(pr, "diagnosis")).status == 404


def test_the_matrix_is_a_grid_whose_cells_lead_to_their_logs(github, start_drci, page):
    drci = start_drci(public=True, executors="acme/*=local", unsafe_run_without_sandbox=True)
    repo = github.create_repo("acme/trainer", {".github/drci.toml": SUITE, "check.sh": CHECK})
    repo.open_pull({"bug": ""}, fork=False).comment("maintainer", "/te-ci")
    drci.settle()

    page.goto(drci.url)
    page.get_by_role("link", name="acme/trainer").click()
    page.get_by_role("link", name="#1 Improve training").click()
    expect(page.locator("h1")).to_have_text("1 failure comes from this PR")
    expect(page.locator(".grid th")).to_have_text(
        ["ranks=2", "ranks=16", "dtype=bf16", "dtype=fp16"]
    )
    expect(page.locator(".grid a")).to_contain_text(["passed"] * 3 + ["From this PR"])
    page.locator(".grid a").last.click()
    expect(page.locator(".cause")).to_contain_text("ValueError: sum is off")


def test_hostile_text_stays_text_and_pages_fit_a_phone_in_light_and_dark(github, start_drci, page):
    drci = start_drci(public=True)
    markup = "\"'></samp></title><img src=/x><script>document.title=1</script>{{ 7*7 }}[a](/b)"
    text = markup + "W" * 120
    repo, empty = github.create_repo("acme/trainer"), github.create_repo("acme/empty")
    repo.ci({text: f"tool: {text} is broken"}, runner=text)
    pr = repo.open_pull({"a.py": ""}, title=text)
    pr.ci({text: f"[rank0]: {text}\nFAILED t.py::test[{markup}] - ValueError: {text}"}, runner=text)
    pr.start_run("Other", [text]).cancel()
    drci.settle()
    home = f"{drci.url}/repos/{repo.id}"
    full = [home, f"{home}/pulls/1", link(pr, "diagnosis"), link(pr, "rerun")]

    page.set_viewport_size(PHONE)
    for address in [*full, drci.url, f"{drci.url}/repos/{empty.id}", f"{drci.url}/nothing"]:
        policy = page.goto(address).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy
        assert (markup in page.inner_text("main")) == (address in full)
        assert page.locator("img, script, a[href='/b']").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], address
        backgrounds = set()
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert page.evaluate(LOWEST_CONTRAST) >= 4.5, (address, scheme)
        assert len(backgrounds) == 2


def test_the_table_of_a_hang_fits_a_phone_in_light_and_dark(start_drci, repo, page):
    pr, _ = failing_pull(start_drci(public=True), repo, f"{REPORT}drci: no output for 1200 s")
    page.set_viewport_size(PHONE)
    page.goto(link(pr, "diagnosis"))
    expect(page.locator(".positions .pill")).to_have_text(["at fault", "held up"])
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5


def test_on_a_phone_a_wide_matrix_is_whole_on_the_first_screen_and_names_its_causes(
    github, start_drci, page
):
    drci = start_drci(public=True, executors="acme/*=actions")
    axes = 'matrix = { dtype = ["bfloat16", "float16", "float8_e4m3", "float32", "int8"] }'
    repo = repo_with(github, f'[suites.sums]\ncommand = "pytest"\n{axes}')
    pr = opened(drci, repo)
    say(drci, pr, "/te-ci")
    for run, log in zip(running_cells(repo), [OOM, ASSERTION, OOM, None, None], strict=True):
        end_cell(run, log)
    drci.settle()
    finish_cells(drci, repo)

    page.goto(f"{drci.url}/repos/{repo.id}/pulls/{pr.number}")
    expect(page.locator(".grid a", has_text="Out of GPU memory")).to_have_count(2)
    page.set_viewport_size(PHONE)
    for tile in page.locator(".grid a").all():
        expect(tile).to_be_in_viewport(ratio=1)
    marks = page.locator(".grid .mark").all_inner_texts()
    assert sorted(Counter(marks).values()) == [1, 2]
    assert set(page.locator(".legend .mark").all_inner_texts()) == set(marks)
    expect(page.locator(".legend li", has_text="passed")).to_be_visible()


@pytest.mark.parametrize("matrix", ["a = [1, 2], b = LONG", "b = LONG", "b = [1, 2, 3, 4, 5, 6]"])
def test_each_cell_of_a_long_axis_is_under_its_heading_and_none_is_clipped(
    github, start_drci, page, matrix
):
    drci = start_drci(public=True, executors="acme/*=actions")
    axes = matrix.replace("LONG", str(list(range(9))))
    repo = repo_with(github, f'[suites.sums]\ncommand = "pytest"\nmatrix = {{ {axes} }}')
    say(drci, opened(drci, repo), "/te-ci")
    page.goto(f"{drci.url}/repos/{repo.id}/pulls/1")
    lefts = "cells => [...new Set(cells.map(e => e.getBoundingClientRect().left))]"
    for size in ({"width": 1024, "height": 768}, PHONE):
        page.set_viewport_size(size)
        assert page.locator("#matrix .scroll").evaluate("e => e.scrollWidth == e.clientWidth")
        row = page.locator(".grid tr").last.locator("td")
        assert len(row.evaluate_all(lefts)) == row.count()


def test_a_ranks_end_and_the_error_of_a_long_test_are_on_screen(start_drci, repo, page):
    drci = start_drci(public=True)
    pr, _ = failing_pull(drci, repo, one_rank_runs_out_of_memory(steps=400))
    page.goto(link(pr, "diagnosis") + "&rank=1")
    page.get_by_role("link", name="end", exact=True).click()
    expect(page.locator(".line").last).to_be_in_viewport()

    test = f"tests/test_a.py::test_b[{'-'.join(['bfloat16'] * 30)}]"
    pr, _ = failing_pull(drci, repo, f"FAILED {test} - ValueError: the sum is off")
    page.set_viewport_size(PHONE)
    page.goto(link(pr, "diagnosis"))
    expect(page.locator("pre.on-phone")).to_have_text("ValueError: the sum is off")
    expect(page.locator("pre.on-phone")).to_be_in_viewport(ratio=1)


def test_on_a_phone_the_commits_stay_in_place_while_their_jobs_scroll(start_drci, repo, page):
    drci = start_drci(public=True)
    passing = dict.fromkeys(f"test (shard {n})" for n in range(1, 31))
    repo.ci(passing)
    repo.open_pull({"a.py": ""}, title="Fuse the optimizer").merge()
    repo.ci(passing | {"test (shard 30)": OOM})
    drci.settle()

    page.set_viewport_size(PHONE)
    page.goto(f"{drci.url}/repos/{repo.id}#commits")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    row = page.locator(".commits tr", has_text="Fuse the optimizer")
    failed = row.get_by_role("link", name="CI / test (shard 30): failed (A)")
    expect(failed).to_be_in_viewport(ratio=1)
    row.locator("a.square").last.scroll_into_view_if_needed()
    expect(failed).not_to_be_in_viewport()
    expect(row.get_by_text("Fuse the optimizer")).to_be_in_viewport(ratio=1)
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5
    failed.press("Enter")
    expect(page.locator(".cause")).to_contain_text(OOM)
