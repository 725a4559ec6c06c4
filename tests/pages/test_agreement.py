"""A page never disagrees with the comment."""

import html
import re
from random import Random

import pytest
import requests
from markdown_it import MarkdownIt

from drci.report.templates import phrases
from tests.bot.shapes import ALL_PASSED, ALL_SKIPPED, CI_FILE, add_workflow
from tests.harness import summary
from tests.pages.stories import ASSERTION, FLAKE, HARDWARE, OOM, failing_pull, link, text_of

ERRORS = ["ValueError: the shapes differ", "KeyError: 'lr'", "AssertionError: the loss went up"]
JOBS = ["a", "b", "c"]
VERDICTS = sorted(phrases("en").verdicts.values(), key=len, reverse=True)
ENTRY = re.compile(r"^\S+ \*\*.*?(?=^\S+ \*\*|\Z)", re.MULTILINE | re.DOTALL)


@pytest.fixture
def drci(start_drci):
    return start_drci(public=True)


@pytest.fixture
def repo(github):
    config = {".github/drci.toml": "[retries]\nautomatic = false\n"}
    return github.create_repo("acme/trainer", config)


def log_of(failures):
    """From (test, error) pairs."""
    lines = [f"FAILED tests/test_x.py::{test} - {error}" for test, error in failures]
    return "\n".join([*lines, f"=== {len(lines)} failed, 9 passed in 1.00s ==="]) if lines else None


def as_text(markdown):
    rendered = MarkdownIt().render(markdown.replace("<br>", "\n"))
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", rendered)).split())


def words_in(page, pattern):
    part = re.search(pattern, page.text, re.DOTALL)
    return part and " ".join(html.unescape(re.sub(r"<[^>]*>", "", part[0])).split())


def verdict_on(page):
    return words_in(page, r'(?<=id="verdict">).*?</p>')


def cause_on(page):
    return words_in(page, r'<div class="line cause".*?</div>')


def random_story(seed, drci, repo):
    """Tests share errors, so findings span jobs, and one job has several findings of a cause."""
    random = Random(seed)
    pool = [(f"test_{n}", random.choice(ERRORS[: 1 + seed % 3])) for n in range(4)]

    def results(most):
        return {job: log_of(random.sample(pool, random.randint(0, most))) for job in JOBS}

    repo.ci(dict.fromkeys(JOBS))
    drci.wait(minutes=5)
    repo.push("main", {"train.py": "steps = 0\n"})
    repo.ci(results(2) | {"gpu": None, "lost": None})
    pr = repo.open_pull({"train.py": "steps = 2\n"}, fork=False)
    run = pr.start_run("CI", [*JOBS, "gpu", "lost", "slow"])
    for job, log in (results(3) | {"gpu": random.choice([OOM, HARDWARE])}).items():
        run.finish(job, "failure" if log else "success", log or "9 passed")
    run.lose_runner("lost") if seed % 2 else run.finish("lost", "failure", "")
    if seed % 4:
        run.finish("slow")
    if seed % 4 > 1:
        drci.settle()
        run.rerun("failed")
        for job in run.running:
            log = log_of(random.sample(pool, random.randint(0, 2)))
            run.finish(job, "failure" if log else "success", log or "9 passed")
    drci.wait(minutes=15)
    return pr


@pytest.mark.parametrize("seed", range(12))
def test_each_link_opens_its_entrys_failure_and_the_page_says_what_the_comment_says(
    drci, repo, seed
):
    pr = random_story(seed, drci, repo)
    comment, stored = summary(pr), drci.bot.store.of(repo.id).pulls.summary(pr.number)
    page = requests.get(f"{drci.url}/repos/{repo.id}/pulls/{pr.number}")
    assert words_in(page, "<h1.*?</h1>") == pr.check.title.partition(" ")[2]
    assert ("still running" in text_of(page)) == ("still running" in comment) == (seed % 4 == 0)

    followed = 0
    for entry in ENTRY.findall(comment):
        said = as_text(entry.partition("\n")[0])
        verdict = next(each for each in VERDICTS if re.search(f"{each}(:| ·)", said))
        reason = said.partition(f"{verdict}: ")[2].partition(" · ")[0]
        ids = re.findall(r"/rerun/([\w-]+)", entry)
        (finding,) = (each for each in stored.findings if each.id == ids[0])
        card = words_in(page, rf'(?<=id="finding-{finding.id}").*?class="actions"')
        assert verdict in card and reason.lower() in card.lower()
        for address in re.findall(r"\[diagnosis\]\((\S+?)\)", entry):
            opened = requests.get(address)
            assert verdict_on(opened).lower().startswith(f"{verdict} {reason}".lower()), address
            assert f"/rerun/{finding.id}?" in opened.text or "/rerun/" not in opened.text
            assert "no longer listed" not in opened.text
            if tests := finding.failure.tests:
                assert any(test in cause_on(opened) for test in tests)
            assert html.escape(address.removeprefix(drci.url)) in page.text
            followed += 1
    assert followed == comment.count("[diagnosis]") > 0

    for address, tile in re.findall(r'<a class="tile .*?href="(.*?)"(.*?)</a>', page.text, re.S):
        if verdict := next((each for each in VERDICTS if each in tile), None):
            assert verdict_on(requests.get(drci.url + html.unescape(address))).startswith(verdict)


def test_two_findings_with_the_same_jobs_and_tests_each_open_their_own(drci, repo):
    x, y = ("test_x", ERRORS[0]), ("test_y", ERRORS[0])
    repo.ci({"a": log_of([x]), "b": log_of([y])})
    pr = repo.open_pull({"train.py": "steps = 2\n"}, fork=False)
    pr.ci({"a": log_of([x, y]), "b": log_of([x, y])})
    drci.settle()
    opened = {
        (job, re.search(r"::(\w+)", cause_on(page))[1], verdict_on(page).split()[0])
        for job, address in re.findall(r"`CI / (\w)` .*\[diagnosis\]\((\S+?)\)", summary(pr))
        for page in [requests.get(address)]
    }
    assert opened == {
        ("a", "test_x", "Broken"),
        ("a", "test_y", "From"),
        ("b", "test_x", "From"),
        ("b", "test_y", "Broken"),
    }


def test_a_link_from_before_links_named_a_failure_opens_the_one_that_blocks(drci, repo):
    old, new = ("test_old", ERRORS[0]), ("test_new", ERRORS[1])
    repo.ci({"unit": log_of([old])})
    pr = repo.open_pull({"train.py": "steps = 2\n"}, fork=False)
    pr.ci({"unit": log_of([old, new])})
    drci.settle()
    bare = link(pr, "diagnosis").partition("?")[0]
    page = requests.get(bare)
    assert "test_new" in cause_on(page) and verdict_on(page).startswith("From this PR")
    listed = text_of(page, "failures")
    assert re.search("test_new KeyError: 'lr' From this PR .* test_old .* on the base$", listed)
    assert "no longer listed" not in page.text
    assert "no longer listed" in text_of(requests.get(f"{bare}?failure=0"))


def test_two_pull_requests_with_one_head_each_get_their_own_verdict(drci, repo):
    repo.ci({"unit": None})
    repo.push("release", {"version": "1"})
    first = repo.open_pull({"train.py": "steps = 2\n"}, fork=False)
    second = type(first)(repo, "Backport", "", "contributor", repo, first.branch, "release", False)
    repo.ci({"unit": ASSERTION}, branch=first.branch)
    drci.settle()
    for pr, verdict in ((first, "From this PR"), (second, "Not known")):
        page = requests.get(link(pr, "diagnosis"))
        assert verdict_on(page).startswith(verdict) and f"{verdict}:" in summary(pr)
        assert words_in(page, "<nav.*?</nav>").endswith(f"#{pr.number}")


def test_a_pull_request_tested_on_push_has_its_verdict_on_the_page(drci, repo):
    repo.ci({"unit": None})
    pr = repo.open_pull({"train.py": "steps = 2\n"}, fork=False)
    repo.ci({"unit": ASSERTION}, branch=pr.branch)
    drci.settle()
    bare = link(pr, "diagnosis").partition("?")[0]
    assert verdict_on(requests.get(bare)).startswith("From this PR")


def test_a_failure_in_the_merge_queue_has_its_verdict_on_the_page(drci, repo):
    pr, _ = failing_pull(drci, repo, None)
    entry = pr.enqueue()
    entry.ci({"unit": ASSERTION})
    drci.wait(minutes=1)
    page = requests.get(link(pr, "diagnosis"))
    assert "merge queue" in text_of(page) and verdict_on(page).startswith("From this PR")

    entry.destroy("merged")
    on_main = repo.ci({"unit": ASSERTION}).jobs["unit"]
    drci.settle()
    page = requests.get(f"{drci.url}/repos/{repo.id}/jobs/actions-{on_main.id}")
    assert "test_step" in cause_on(page) and "merge queue" not in text_of(page)


def test_a_diagnosis_says_when_a_rerun_or_a_push_has_replaced_it(drci, repo):
    pr, run = failing_pull(drci, repo, FLAKE)
    address = link(pr, "diagnosis")
    assert 'id="standing"' not in requests.get(address).text

    run.rerun("failed")
    run.finish("unit")
    drci.settle()
    assert "another run of this job. Newest result: passed" in text_of(requests.get(address))

    before = pr.head
    pr.push({"train.py": "steps = 3\n"})
    pr.ci({"unit": OOM})
    drci.settle()
    page = requests.get(address)
    notice = words_in(page, '(?<=id="standing">).*?</p>')
    assert f"out of date: it is for {before[:7]}, and the PR is now at {pr.head[:7]}" in notice
    assert not verdict_on(page) and "/rerun/" not in page.text
    newest = re.search(r'href="(\S+)">Newest result: failed', page.text)[1]
    assert OOM in cause_on(requests.get(drci.url + html.unescape(newest)))


@pytest.mark.parametrize("how", ["drops", "deletes"])
def test_the_diagnosis_of_a_job_that_the_pull_request_removes_opens(drci, repo, how):
    add_workflow(repo, "Lint", lint="")
    add_workflow(repo, unit="", gpu="")
    pr = repo.open_pull({CI_FILE: None if how == "deletes" else "edited"})
    pr.ci({"lint": None}, name="Lint")
    if how == "drops":
        pr.ci({"unit": None})
    drci.wait(minutes=11)
    page = requests.get(link(pr, "diagnosis"))
    assert words_in(page, "<h1.*?</h1>") == phrases("en").tests_not_run
    assert verdict_on(page).startswith("Not known") and "no longer" not in page.text


def test_a_pass_that_skipped_every_test_is_no_pass_on_its_page(drci, repo):
    repo.start_run(jobs=["unit"]).finish("unit", "success", ALL_PASSED)
    pr = repo.open_pull({"train.py": "steps = 2\n"})
    pr.start_run(jobs=["unit"], labels=["gpu"]).finish("unit", "success", ALL_SKIPPED)
    drci.settle()
    page = requests.get(link(pr, "diagnosis"))
    assert words_in(page, '<p class="facts">.*?</p>') == "CI / unit not run"
    assert verdict_on(page).startswith("Not known")


def test_a_job_has_the_name_by_which_the_comment_tells_it_from_its_namesake(drci, repo):
    pr, _ = failing_pull(drci, repo)
    repo.ci({"unit": OOM}, branch=pr.branch)
    drci.wait(minutes=2)
    named = dict(re.findall(r"- `(CI / .*?)` .*\[diagnosis\]\((\S+?)\)", summary(pr)))
    assert len(named) == 2
    for name, address in named.items():
        assert text_of(requests.get(address)).startswith(f"{name} failed")


def test_the_diagnosis_of_a_status_that_has_changed_leads_to_the_present(drci, repo):
    pr, _ = failing_pull(drci, repo, None)
    repo.status(pr.head, "ci/gpu", "failure")
    drci.wait(minutes=3)
    address = link(pr, "diagnosis")
    repo.status(pr.head, "ci/gpu", "success")
    drci.wait(minutes=3)
    page = requests.get(address)
    assert page.status_code == 404 and "A newer result has replaced it" in page.text
    assert f'/pulls/{pr.number}">See the current results' in page.text


def test_a_closed_pull_request_without_results_waits_for_none(drci, repo):
    repo.open_pull({"train.py": "steps = 2\n"}).close()
    drci.settle()
    said = text_of(requests.get(f"{drci.url}/repos/{repo.id}/pulls/1"))
    assert "has no results" in said and "Waiting" not in said
