"""To GitHub and back, and out again."""

import logging

from fastapi import Response
from fastapi.responses import RedirectResponse

from drci.github.errors import RefusedError
from drci.github.sign_in import Person
from drci.model import Repo
from drci.service.pages.sessions import Reach, Session
from drci.service.pages.visit import Visit

log = logging.getLogger(__name__)

MAX_PATH = 1000


def start(visit: Visit) -> Response:
    sign_in, sessions = visit.site.sign_in, visit.site.sessions
    if not (sign_in and sessions):
        return visit.message("no_sign_in", 404)
    wanted, session = visit.query("next"), visit.session or Session()
    back_to = wanted if wanted.startswith("/") and len(wanted) <= MAX_PATH else "/"
    response = RedirectResponse(sign_in.start_url(sessions.state(session, back_to)), 303)
    if visit.session is None:
        sessions.keep(session, response)
    return response


def finish(visit: Visit) -> Response:
    sign_in, sessions = visit.site.sign_in, visit.site.sessions
    if not (sign_in and sessions):
        return visit.message("no_sign_in", 404)
    back_to, began_here = sessions.returned(visit.session, visit.query("state"))
    # Behind our own address, a path cannot lead to another site.
    address = f"{visit.site.bot.settings.public_url}{back_to}"
    response = RedirectResponse(address, 303)

    def failure(kind: str) -> Response:
        again = visit.sign_in_url(back_to)
        return visit.page("message.html", 400, kind=kind, back_url=address, sign_in_url=again)

    if not (visit.session and began_here and visit.query("code")):
        # Another tab may have signed in meanwhile.
        return response if visit.login else failure("sign_in_failed")
    try:
        person = sign_in.person_for(visit.query("code"))
    except RefusedError as error:
        log.warning("GitHub refused a sign-in: %s", error.message)
        return failure("sign_in_refused")
    sessions.revoke(visit.session)
    reach = _reach_of(person, visit.site.bot.store.repos())
    sessions.keep(Session(person.login, reach=reach), response)
    return response


def _reach_of(person: Person, repos: list[Repo]) -> Reach:
    if person.repo_ids is None:
        return Reach()
    private = frozenset(repo.id for repo in repos if repo.private)
    return Reach(inside=person.repo_ids, outside=private - person.repo_ids)


def sign_out(visit: Visit) -> Response:
    response = RedirectResponse(f"{visit.site.root}/", 303)
    if visit.site.sessions and visit.session and visit.login:
        if not visit.site.sessions.may_sign_out(visit.login, visit.form.get("token", "")):
            return visit.message("still_signed_in", 403)
        visit.site.sessions.end(visit.session, response)
    return response
