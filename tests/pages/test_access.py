"""Who sees what, and signing in."""

import re
from datetime import timedelta
from functools import partial
from urllib.parse import parse_qs, urlsplit

import pytest
import requests

from tests.fake_github import USER_COOKIE
from tests.harness import wait_for, writes
from tests.pages.stories import failing_pull, form_of, link, signed_in, text_of


@pytest.fixture
def drci(start_drci):
    return start_drci(public=True)


@pytest.fixture
def private(github, drci):
    return github.create_repo("acme/secret", {".github/drci.toml": 'languages = ["zh"]'}, True)


def set_out(drci, visitor, back_to="/", user="contributor"):
    """Returns the address to which GitHub sends the visitor back."""
    out = visitor.get(f"{drci.url}/sign-in", params={"next": back_to}, allow_redirects=False)
    at_github = {"cookies": {USER_COOKIE: user}, "allow_redirects": False}
    return requests.get(out.headers["location"], **at_github).headers["location"]


def without_address(answer):
    """A 404 may differ only in where its sign-in link leads back to, and in its own token."""
    headers = {k: v for k, v in answer.headers.items() if k not in ("date", "content-length")}
    return answer.status_code, headers, re.sub(r'(next=|value=")[^"]*', "", answer.text)


def test_a_private_repository_is_like_none_at_all_except_to_its_readers(github, drci, private):
    pr, _ = failing_pull(drci, private)
    home = f"{drci.url}/repos/{private.id}"
    job = link(pr, "诊断").partition("?")[0]
    pages = [home, f"{home}/pulls/{pr.number}", job, f"{job}/log", link(pr, "重跑")]
    reader, before = signed_in(drci, "contributor"), writes(github)

    for outsider in (requests, signed_in(drci, "stranger")):
        unknown = without_address(outsider.get(f"{drci.url}/repos/1"))
        assert unknown[0] == 404
        assert [without_address(outsider.get(page)) for page in pages] == [unknown] * len(pages)
        assert without_address(outsider.post(pages[-1])) == unknown
        assert "secret" not in outsider.get(drci.url).text
    assert [reader.get(page).status_code for page in pages] == [200] * len(pages)
    assert "acme/secret" in text_of(reader.get(drci.url))
    assert (drci.due, writes(github)) == ([], before)

    private.grant("contributor", "none")
    github.advance(timedelta(minutes=1))
    assert reader.get(home).status_code == 404


def test_while_github_cannot_confirm_a_reader_only_public_pages_open(github, drci, private, repo):
    failing_pull(drci, repo)
    reader = signed_in(drci, "contributor")
    github.advance(timedelta(hours=1))
    github.rate_limit("primary")
    assert reader.get(f"{drci.url}/repos/{private.id}").status_code == 404
    assert "1 failure comes from this PR" in reader.get(f"{drci.url}/repos/{repo.id}/pulls/1").text


def test_odd_addresses_are_the_plain_404(drci, repo):
    pr, _ = failing_pull(drci, repo)
    home = f"/repos/{repo.id}"
    unknown = without_address(requests.get(f"{drci.url}/nothing"))
    for path in [
        *(f"/repos/{odd}" for odd in ("acme", "-1", "9" * 19, "9" * 5000, "²", "%00")),
        *(f"{home}/pulls/{odd}" for odd in (2, 0, 2**31, "1.0")),
        *(f"{home}/jobs/{odd}" for odd in ("none", "none/log", "%00", "%ff", "a%2Fb", "<b>")),
    ]:
        assert without_address(requests.get(drci.url + path)) == unknown, path
    job = link(pr, "diagnosis").partition("?")[0]
    for query in ("rank=x&from=-3", "from=0", "to=99999999999", "rank=" + "9" * 50, "failure=%00"):
        assert "the loss went up" in requests.get(f"{job}?{query}").text


def test_a_session_works_on_another_replica_and_cannot_be_altered(start_drci, drci, private):
    drci.settle()
    reader = signed_in(drci, "contributor")
    replica = start_drci(public=True, public_url=drci.url)
    page = f"{replica.url}/repos/{private.id}"
    assert reader.get(page).status_code == 200

    claim = reader.cookies["drci"].rpartition(".")[0]
    signature = signed_in(drci, "stranger").cookies["drci"].rpartition(".")[2]
    assert requests.get(page, cookies={"drci": f"{claim}.{signature}"}).status_code == 404
    assert reader.post(f"{replica.url}/sign-out").status_code == 403
    assert reader.get(page).status_code == 200


def test_a_sign_in_counts_only_in_the_browser_that_began_it_and_ends_on_our_site(github, drci):
    return_trip = partial(set_out, drci, user="stranger")
    first, second = requests.Session(), requests.Session()
    return_trip(second)
    callback = return_trip(first)
    for other in (requests, second):
        assert "You are not signed in" in text_of(other.get(callback))
    assert "refused the sign-in" in text_of(first.get(callback.replace("code=", "code=0")))
    assert "stranger" in first.get(callback).text

    for back_to in (github.web_url, github.web_url.removeprefix("http:"), "@127.0.0.1:1", "/\r\nx"):
        landing = first.get(return_trip(first, back_to), allow_redirects=False)
        assert landing.headers["location"].startswith(f"{drci.url}/")


def test_behind_a_proxy_links_keep_its_path_and_the_cookie_needs_https(start_drci, repo):
    drci = start_drci(public=True, public_url="https://127.0.0.1/ci")
    failing_pull(drci, repo)
    page = requests.get(f"{drci.url}/repos/{repo.id}/pulls/1").text
    assert {path[:4] for path in re.findall(r'href="(/.*?)"', page)} == {"/ci/"}

    out = requests.get(f"{drci.url}/sign-in", allow_redirects=False)
    asked = parse_qs(urlsplit(out.headers["location"]).query)
    assert asked["redirect_uri"] == ["https://127.0.0.1/ci/sign-in/callback"]
    assert re.fullmatch(r"__Host-.*HttpOnly.*SameSite=lax; Secure", out.headers["set-cookie"])


def test_a_repository_that_turns_private_is_hidden_even_while_github_is_down(github, drci, repo):
    drci.settle()
    home = f"{drci.url}/repos/{repo.id}"
    assert requests.get(home).ok
    github.rate_limit("primary", seconds=3600)
    repo.private = True
    repo.emit("repository", "privatized", "maintainer")
    drci.settle()
    assert requests.get(home).status_code == 404


def test_two_tabs_that_sign_in_each_come_back_to_their_page(drci, private):
    pr, _ = failing_pull(drci, private)
    visitor, home = requests.Session(), f"/repos/{private.id}"
    paths = [home, f"{home}/pulls/{pr.number}"]
    callbacks = [set_out(drci, visitor, path) for path in paths]
    pages = [visitor.get(callback) for callback in callbacks]
    assert [(page.status_code, page.url) for page in pages] == [(200, drci.url + p) for p in paths]


def test_a_cancelled_sign_in_keeps_the_way_back(drci, repo):
    pr, _ = failing_pull(drci, repo)
    visitor, address = requests.Session(), link(pr, "rerun")
    visitor.cookies.set(USER_COOKIE, "contributor")
    callback = set_out(drci, visitor, address.removeprefix(drci.url))
    page = visitor.get(re.sub(r"code=\w+", "error=access_denied", callback))
    assert f'href="{address}">Back to where you were' in page.text
    again = visitor.get(re.search(r'class="button primary" href="(.+?)"', page.text)[1])
    assert again.url == address and "Rerun as contributor" in again.text


def test_signing_out_works_from_an_old_tab(github, drci, private):
    drci.settle()
    visitor, home = signed_in(drci, "contributor"), f"{drci.url}/repos/{private.id}"
    old_tab = {"token": re.search('name="token" value="(.+?)"', visitor.get(home).text)[1]}
    github.advance(timedelta(days=2))
    visitor.get(f"{drci.url}/sign-in")
    assert visitor.get(home).ok
    assert visitor.post(f"{drci.url}/sign-out", old_tab).ok
    assert visitor.get(home).status_code == 404

    other = signed_in(drci, "maintainer")
    asked = other.post(f"{drci.url}/sign-out", old_tab)
    assert "You are still signed in" in text_of(asked) and other.get(home).ok
    assert other.post(f"{drci.url}/sign-out", form_of(asked)).ok
    assert other.get(home).status_code == 404


def test_a_reader_whom_github_cannot_confirm_is_asked_to_try_again(github, drci):
    reader = signed_in(drci, "contributor")
    github.create_repo("acme/secret", private=True)
    drci.settle()
    github.rate_limit("primary", seconds=3600)
    page = text_of(reader.get(drci.url))
    assert "Try again" in page and "No repository" not in page and "secret" not in page
    assert "Try again" not in text_of(requests.get(drci.url))


def test_an_empty_home_page_leads_to_the_installation_unless_github_is_down(github, start_drci):
    install = f"/apps/{github.app.slug}/installations/new"
    drci = start_drci()
    wait_for(lambda: install in requests.get(drci.url).text)
    github.fail("GET", "/app$", 502, times=1000)
    page = requests.get(start_drci().url)
    assert "No repository to show" in text_of(page) and install not in page.text
