"""One request for a page: who asks, what they may ask for, and the ways to answer."""

import re
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from drci.model import Job, Pull, Repo
from drci.report.pages.html import render_page
from drci.report.style import Style
from drci.service.pages.access import Access
from drci.service.pages.sessions import Reach, Session
from drci.service.pages.site import Site
from drci.store import RepoStore

POLICY = (
    "default-src 'none'; style-src {style}; img-src data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)


class NoSuchPageError(Exception):
    """It does not exist, or the visitor may not know that it does."""


class PrivateLogError(Exception):
    """The visitor may see the repository, but not this job."""


class Visit:
    def __init__(self, site: Site, request: Request, form: dict[str, str]) -> None:
        self.site, self.request, self.form = site, request, form
        self.session: Session | None = None
        self._repo: Repo | None = None
        self.style = self._own_style()

    def identify(self) -> None:
        """It reads the database, so it belongs on a page's thread."""
        if self.site.sessions and not self.session:
            self.session = self.site.sessions.of(self.request)

    @property
    def login(self) -> str | None:
        return self.session.login if self.session else None

    @cached_property
    def access(self) -> Access:
        return Access(self.site, self.login, self.session.reach if self.session else Reach())

    def open_repo(self) -> tuple[Repo, RepoStore]:
        """The repository in the address. From here on, pages speak its language."""
        store = self.site.bot.store
        repo = store.repo(self._path_number("repo", digits=18))
        if repo is None or not self.access.may_see(repo):
            raise NoSuchPageError
        self._repo, self.style = repo, self.site.style_of(repo)
        return repo, store.of(repo.id)

    def pull(self, data: RepoStore) -> Pull:
        if pull := data.pulls.get(self._path_number("pull", digits=9)):
            return pull
        raise NoSuchPageError

    def pull_in_query(self, data: RepoStore) -> Pull | None:
        number = _number(self.query("pull"), digits=9)
        return data.pulls.get(number) if number else None

    def job(self, data: RepoStore, also: Iterable[Job] = ()) -> Job:
        """`also` are jobs that may not be stored, such as one that stands for a dropped job."""
        key = self.request.path_params["job"]
        stored = data.jobs.get(key) if key.isprintable() else None
        job = stored or next((each for each in also if each.key == key), None)
        if not (self._repo and job):
            raise NoSuchPageError
        if job.has_private_log and not self.access.may_see_private_logs(self._repo):
            raise PrivateLogError
        return job

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def query_number(self, name: str) -> int | None:
        return _number(self.query(name), digits=12)

    def form_token(self, action: str) -> str | None:
        """None unless the visitor is signed in."""
        sessions, session = self.site.sessions, self.session
        return sessions.form_token(session, action) if sessions and session and self.login else None

    def form_id(self, action: str) -> str | None:
        """None unless the form was made for this signed-in visitor and this action."""
        sessions, session, token = self.site.sessions, self.session, self.form.get("token", "")
        if sessions and session and self.login:
            return sessions.form_id(session, action, token)
        return None

    def page(self, name: str, status: int = 200, **values: object) -> Response:
        sessions, login = self.site.sessions, self.login
        frame = {
            "root": self.site.root,
            "links": self.site.links,
            "now": self.site.bot.now(),
            "repo": self._repo,
            "login": login,
            "sign_in_url": self.sign_in_url(self._here()),
            "sign_out_token": sessions.sign_out_token(login) if sessions and login else None,
        }
        language, templates_dir = self.style.languages[0], self.style.templates_dir
        page = render_page(name, language, templates_dir, **frame | values)
        policy = POLICY.format(style=page.style_source)
        return HTMLResponse(page.html, status, {"Content-Security-Policy": policy})

    def sign_in_url(self, back_to: str) -> str | None:
        if not self.site.sign_in:
            return None
        # The whole address, because the cookie must be set where GitHub will send the visitor.
        return f"{self.site.bot.settings.public_url}/sign-in?{urlencode({'next': back_to})}"

    def message(self, kind: str, status: int) -> Response:
        return self.page("message.html", status, kind=kind)

    def not_found(self) -> Response:
        """The same for every address, whatever has been found out on the way."""
        self._repo, self.style = None, self._own_style()
        return self.message("not_found", 404)

    def _own_style(self) -> Style:
        """Outside a repository, the browser chooses the language."""
        wanted = re.search(r"\b(en|zh)\b", self.request.headers.get("accept-language", ""))
        return Style(
            [wanted[1] if wanted else "en"], templates_dir=self.site.bot.settings.templates_dir
        )

    def _here(self) -> str:
        here, query = quote(self.request.scope["path"]), urlencode(self.request.query_params)
        return "/" if here.startswith("/sign-") else f"{here}?{query}".removesuffix("?")

    def _path_number(self, name: str, digits: int) -> int:
        if (number := _number(self.request.path_params[name], digits)) is None:
            raise NoSuchPageError
        return number


def _number(text: str, digits: int) -> int | None:
    return int(text) if text.isascii() and text.isdigit() and len(text) <= digits else None
