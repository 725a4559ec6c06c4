"""The pages that create the App, behind a link that is a secret and works until the App exists."""

import json
import re
import secrets
import threading
from collections.abc import Callable

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import HTMLResponse, JSONResponse

from drci.github import manifest
from drci.github.errors import RefusedError, UnavailableError
from drci.report.links import SIGN_IN_CALLBACK
from drci.report.pages.html import render_page
from drci.service import credentials
from drci.service.public_address import mistake_in_address
from drci.settings import Settings

LONGEST_NAME = 34


class SetUp:
    def __init__(self, settings: Settings, on_done: Callable[[manifest.NewApp], None]) -> None:
        self._settings, self._on_done = settings, on_done
        self._key = secrets.token_urlsafe(24)
        self._public_urls: dict[str, str] = {}
        """By the `state` that GitHub hands back."""
        self._created: manifest.NewApp | None = None
        self._finished_state: str | None = None
        self._turn = threading.Lock()

    @property
    def path(self) -> str:
        return f"/setup?key={self._key}"

    @property
    def is_half_done(self) -> bool:
        """Whether GitHub may have made an App whose key has not been stored."""
        return bool(self._public_urls)

    def routes(self) -> FastAPI:
        app = FastAPI(openapi_url=None)
        app.get("/setup")(self._ask)
        app.include_router(self.last_step())
        app.get("/healthz")(lambda: JSONResponse({"status": "waiting for set-up"}))
        app.exception_handler(404)(lambda *_: self._problem(503, "no_link"))
        return app

    def last_step(self) -> APIRouter:
        """The running service keeps this page, so that it can be reloaded."""
        router = APIRouter()
        router.get("/setup/done")(self._finish)
        return router

    def _ask(
        self,
        request: Request,
        key: str = "",
        name: str = "",
        owner: str = "",
        url: str | None = None,
    ) -> HTMLResponse:
        if self._created or not secrets.compare_digest(key.encode(), self._key.encode()):
            return self._problem(403, "no_link")
        is_answer, fixed = url is not None, self._settings.public_url
        name, owner, url = name.strip(), owner.strip(), fixed or (url or "").strip().rstrip("/")
        mistake = _mistake(name, owner, url, self._settings.web_url) if is_answer else None
        if is_answer and not mistake:
            chosen = f"drci-{owner or secrets.token_hex(3)}"[:LONGEST_NAME]
            return self._confirm(request, name or chosen, owner, url)
        shown = {"app_name": name, "owner": owner, "url": url, "key": key, "fixed": fixed}
        return self._page(400 if mistake else 200, "ask", mistake=mistake, **shown)

    def _confirm(self, request: Request, name: str, owner: str, url: str) -> HTMLResponse:
        state = secrets.token_urlsafe(24)
        self._public_urls[state] = url
        # The browser comes back the way it came: the public address may not lead here yet.
        came_by = request.headers.get("x-forwarded-host") or request.url.netloc
        here = url if came_by == url.split("/")[2] else str(request.base_url).rstrip("/")
        described = manifest.manifest_of(name, url, url + SIGN_IN_CALLBACK, f"{here}/setup/done")
        return self._page(
            200,
            "confirm",
            app_name=name,
            owner=owner,
            url=url,
            permissions=manifest.PERMISSIONS,
            manifest=json.dumps(described),
            action=manifest.form_url(self._settings.web_url, owner, state),
        )

    def _finish(self, code: str = "", state: str = "") -> HTMLResponse:
        with self._turn:
            if self._created and self._finished_state:
                is_reload = secrets.compare_digest(state.encode(), self._finished_state.encode())
                return self._done(self._created) if is_reload else self._problem(403, "over")
            if state not in self._public_urls:
                return self._problem(403, "restarted" if code and state else "no_link")
            try:
                self._created = self._created or manifest.convert(self._settings.github_url, code)
                credentials.store(self._settings, self._created, self._public_urls[state])
            except UnavailableError as error:
                return self._problem(502, "unreachable", str(error))
            except RefusedError as error:
                return self._problem(400, "refused", str(error))
            except OSError as error:
                return self._problem(500, "not_stored", str(error))
            self._public_urls.clear()
            self._finished_state = state
        self._on_done(self._created)
        return self._done(self._created)

    def _done(self, app: manifest.NewApp) -> HTMLResponse:
        return self._page(200, "done", url=app.url, folder=self._settings.data_dir.absolute())

    def _problem(self, status: int, kind: str, cause: str = "") -> HTMLResponse:
        return self._page(status, "problem", kind=kind, cause=cause)

    def _page(self, status: int, template: str, **values: object) -> HTMLResponse:
        page = render_page(f"setup/{template}.html", "en", self._settings.templates_dir, **values)
        policy = f"default-src 'none'; style-src {page.style_source}; img-src data:"
        headers = {
            "Content-Security-Policy": f"{policy}; frame-ancestors 'none'",
            "Cache-Control": "no-store",
            "Referrer-Policy": "strict-origin",
        }
        return HTMLResponse(page.html, status, headers)


def _mistake(name: str, owner: str, url: str, github_url: str) -> str | None:
    if mistake := mistake_in_address(url, github_url):
        return mistake
    if not re.fullmatch(r"[\w-]*", owner, re.ASCII):
        return "owner"
    return "name" if len(name) > LONGEST_NAME else None
