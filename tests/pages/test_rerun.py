"""The rerun link of the comment."""

import re
from datetime import timedelta
from functools import partial

import pytest
import requests

from tests.bot.commanding import (
    CONFLICT,
    NETWORK,
    SUITE,
    finish_cells,
    opened,
    repo_with,
    running_cells,
    say,
)
from tests.harness import wait_for, writes
from tests.pages.stories import ASSERTION, failing_pull, form_of, link, signed_in, text_of


@pytest.fixture
def drci(start_drci):
    return start_drci(public=True)


def confirm(visitor, address):
    return visitor.post(address, form_of(visitor.get(address)))


def test_the_author_of_an_approved_fork_reruns_once_however_often_the_form_is_sent(drci, repo):
    pr, run = failing_pull(drci, repo, fork=True)
    address, author = link(pr, "rerun"), signed_in(drci, "contributor")

    refused = confirm(author, address)
    assert refused.status_code == 403
    assert f"/drci approve {pr.head}" in text_of(refused)
    assert "drci:reply" not in refused.text

    pr.comment("maintainer", f"/drci approve {pr.head}")
    drci.settle()
    form, other_tab = form_of(author.get(address)), form_of(author.get(address))
    assert "Rerun requested" in text_of(author.post(address, form))
    assert "Already requested" in text_of(author.post(address, form))
    author.post(address, other_tab)
    drci.settle()
    assert (run.attempt, run.running) == (2, ["unit"])
    assert "already under way" in text_of(author.get(address))

    run.finish("unit", "failure", run.attempts[0].jobs["unit"].log)
    drci.settle()
    assert "Already requested" in text_of(author.post(address, form))
    drci.settle()
    assert run.attempt == 2


def test_fetching_the_link_a_forged_form_and_a_stranger_start_nothing(github, drci, repo):
    pr, run = failing_pull(drci, repo)
    other, _ = failing_pull(drci, repo)
    address, before = link(pr, "rerun"), writes(github)
    author, stranger = signed_in(drci, "contributor"), signed_in(drci, "stranger")

    for visitor in (requests, author):
        assert visitor.get(address).status_code == visitor.head(address).status_code == 200
    genuine = form_of(author.get(address))
    forgeries = [
        (author, {}),
        (author, {"token": "made-up"}),
        (author, {"token": "\xff" * 10}),
        (author, genuine | {"padding": "x" * 10_000}),
        (author, form_of(stranger.get(address))),
        (author, form_of(author.get(link(other, "rerun")))),
        (author, form_of(signed_in(drci, "contributor").get(address))),
        (requests, genuine),
    ]
    for visitor, form in forgeries:
        answer = visitor.post(address, form)
        assert (answer.status_code, "cannot be accepted" in answer.text) == (403, True), form
    click = confirm(stranger, address)
    assert (click.status_code, "You cannot rerun this" in click.text) == (403, True)

    assert drci.due == []
    assert (run.attempt, writes(github)) == (1, before)
    assert author.post(address, genuine).status_code == 202


def test_a_link_that_events_have_overtaken_says_so(github, drci, repo):
    pr, _ = failing_pull(drci, repo)
    address, maintainer = link(pr, "rerun"), signed_in(drci, "maintainer")
    form = form_of(maintainer.get(address))
    gone = maintainer.get(address.replace("/rerun/", "/rerun/x"))
    assert (gone.status_code, "no longer listed" in gone.text) == (404, True)

    github.hold_webhooks()
    pr.push({"train.py": "steps = 3\n"})
    for answer in (maintainer.post(address, form), maintainer.get(address)):
        assert (answer.status_code, "out of date" in answer.text) == (409, True)
        assert 'class="primary"' not in answer.text
    assert drci.due == []

    github.resume_webhooks()
    pr.close()
    drci.settle()
    assert "is closed" in text_of(maintainer.get(address))


def test_a_form_survives_an_outage_of_github_but_not_its_session(github, drci, repo):
    pr, _ = failing_pull(drci, repo)
    address, author = link(pr, "rerun"), signed_in(drci, "contributor")
    form, second = form_of(author.get(address)), form_of(author.get(address))

    github.fail("GET", "/pulls/1$", 502, times=4)
    down = author.post(address, form)
    assert (down.status_code, "GitHub did not answer" in down.text, drci.due) == (503, True, [])
    assert author.post(address, form).status_code == 202

    github.advance(timedelta(hours=13))
    assert author.post(address, second).status_code == 403


def test_without_sign_in_the_page_gives_a_command_that_works(start_drci, repo):
    drci = start_drci(public=True, client_id=None)
    pr, run = failing_pull(drci, repo)
    page = text_of(requests.get(link(pr, "rerun")))
    assert "Sign-in is not set up" in page
    assert "DRCI_CLIENT_ID" in text_of(requests.get(f"{drci.url}/sign-in"))
    assert requests.post(link(pr, "rerun"), {"token": "x"}).status_code == 403

    pr.comment("contributor", " ".join(page[page.index("/drci rerun") :].split()[:3]))
    drci.settle()
    assert run.attempt == 2


def test_once_the_base_is_fixed_the_page_does_not_offer_the_old_merge_again(drci, repo):
    repo.ci({"unit": ASSERTION})
    pr = repo.open_pull({"other.py": ""}, fork=False)
    pr.ci({"unit": ASSERTION})
    drci.settle()
    author = signed_in(drci, "contributor")
    assert "unlikely to change this result" in text_of(author.get(link(pr, "rerun")))

    repo.push("main", {"train.py": "steps = 9\n"})
    repo.ci({"unit": None})
    drci.wait(minutes=1)
    page = author.get(f"{drci.url}/repos/{repo.id}/pulls/{pr.number}")
    assert "The base was fixed by" in text_of(page)
    fresh = author.get(drci.url + re.search(r'href="(\S+)">Fresh run', page.text)[1])
    assert "Update the branch instead" in text_of(fresh) and 'class="primary"' not in fresh.text


def test_once_the_base_is_fixed_the_page_starts_a_fresh_run_of_the_cells(github, start_drci):
    drci = start_drci(public=True, executors="acme/*=actions")
    repo = repo_with(github, SUITE)
    pr = opened(drci, repo)
    say(drci, pr, "/te-ci")
    for _ in ("head", "base"):
        finish_cells(drci, repo, head=ASSERTION, base=ASSERTION)
    address = link(pr, "rerun")
    fix = repo.push("main", {"loss.py": "fixed\n"})
    drci.sweep()
    finish_cells(drci, repo)

    assert confirm(signed_in(drci, "contributor"), address).status_code == 202
    drci.settle()
    (run,) = running_cells(repo)
    assert (run.inputs["head"], run.inputs["base"]) == (pr.head, fix)


@pytest.mark.parametrize(
    ("shadow", "log", "words"),
    [(False, CONFLICT, "A rerun cannot help"), (True, ASSERTION, "drci is only watching")],
    ids=["conflict", "shadow"],
)
def test_a_conflict_and_the_shadow_take_no_rerun(start_drci, repo, shadow, log, words):
    drci = start_drci(public=True, shadow=shadow)
    pr, _ = failing_pull(drci, repo, log)
    (finding,) = drci.bot.store.of(repo.id).pulls.summary(pr.number).findings
    address = f"{drci.url}/repos/{repo.id}/pulls/{pr.number}/rerun/{finding.id}?sha={pr.head}"
    page = signed_in(drci, "maintainer").get(address)
    assert words in text_of(page) and 'class="primary"' not in page.text


def is_barred(page):
    return re.search(r'<button class="primary"[^>]* disabled', page.text) is not None


def test_going_back_after_a_rerun_has_passed_starts_nothing(drci, repo):
    pr, run = failing_pull(drci, repo)
    address, author = link(pr, "rerun"), signed_in(drci, "contributor")
    form, old_tab = form_of(author.get(address)), form_of(author.get(address))
    author.post(address, form)
    drci.settle()
    run.finish("unit")
    drci.settle()

    for answer in (author.get(address), author.post(address, old_tab)):
        assert "It was rerun and passed" in text_of(answer) and 'class="primary"' not in answer.text
    drci.settle()
    assert (run.attempt, pr.check.conclusion) == (2, "success")


def test_of_two_jobs_only_the_one_that_still_fails_is_rerun(drci, repo):
    repo.ci({"a": None, "b": None})
    pr = repo.open_pull({"train.py": "steps = 2\n"}, fork=False)
    run = pr.ci({"a": NETWORK, "b": NETWORK})
    drci.settle()
    run.finish("a")
    run.finish("b", "failure", NETWORK)
    drci.settle()
    address, author = link(pr, "rerun"), signed_in(drci, "contributor")
    assert "Rerun this job?" in text_of(author.get(address))
    confirm(author, address)
    drci.settle()
    assert run.running == ["b"]


def test_a_run_that_is_too_old_says_so_to_everyone_before_the_press(github, drci, repo):
    pr, _ = failing_pull(drci, repo)
    address = link(pr, "rerun")
    github.advance(timedelta(days=29, hours=23))
    maintainer = signed_in(drci, "maintainer")
    form = form_of(maintainer.get(address))
    github.advance(timedelta(hours=2))
    pages = requests.get(address), maintainer.get(address), maintainer.post(address, form)
    assert [page.status_code for page in pages] == [200, 200, 403]
    for page in pages:
        assert "over 30 days old" in page.text and 'class="primary"' not in page.text
    assert drci.due == []


def test_a_spent_budget_stops_the_author_before_the_press_but_not_a_maintainer(github, drci):
    repo = repo_with(github, "[retries]\ngpu_minutes_per_pull = 10\n")
    repo.ci({"unit": None})
    pr = repo.open_pull({"train.py": "steps = 2\n"}, fork=False)
    run = pr.ci({"unit": ASSERTION}, labels=["gpu"], minutes=30)
    drci.settle()
    address, reason = link(pr, "rerun"), "GPU minutes needed: about 30; left: 10"
    author, maintainer = signed_in(drci, "contributor"), signed_in(drci, "maintainer")

    assert reason in text_of(requests.get(address))
    wait_for(lambda: is_barred(author.get(address)))
    assert reason in text_of(author.get(address))
    refused = confirm(author, address)
    assert (refused.status_code, reason in text_of(refused), drci.due) == (403, True, [])

    wait_for(lambda: reason not in text_of(maintainer.get(address)))
    assert not is_barred(maintainer.get(address))
    assert confirm(maintainer, address).status_code == 202
    drci.settle()
    assert run.attempt == 2


def test_a_stranger_and_an_unapproved_author_are_told_before_the_press(drci, repo):
    pr, _ = failing_pull(drci, repo, fork=True)
    for user, reason in (("stranger", "write access"), ("contributor", f"approve {pr.head}")):
        visit = partial(signed_in(drci, user).get, link(pr, "rerun"))
        wait_for(lambda visit=visit: is_barred(visit()))
        assert reason in visit().text.partition('id="reason"')[2].partition("</div")[0]


def test_a_merged_pull_request_is_not_to_be_reopened(drci, repo):
    pr, _ = failing_pull(drci, repo)
    address = link(pr, "rerun")
    pr.merge()
    drci.settle()
    page = requests.get(address)
    assert (page.status_code, "is merged" in page.text, "Reopen" in page.text) == (409, True, False)


@pytest.mark.parametrize("log", [ASSERTION, NETWORK], ids=["asked for", "automatic"])
def test_a_rerun_that_waits_ends_with_its_pull_request(drci, repo, log):
    repo.ci({"unit": None, "slow": None})
    pr = repo.open_pull({"train.py": "steps = 2\n"}, fork=False)
    run = pr.start_run("CI", ["unit", "slow"])
    run.finish("unit", "failure", log)
    drci.settle()
    if log == ASSERTION:
        confirm(signed_in(drci, "contributor"), link(pr, "rerun"))
        drci.settle()
    assert "A rerun will start when" in text_of(requests.get(link(pr, "rerun")))

    pr.close()
    drci.settle()
    run.finish("slow")
    drci.wait(days=1)
    pr.reopen()
    drci.wait(minutes=5)
    assert run.attempt == 1
