"""The web pages: which address shows what."""

from fastapi import FastAPI, Request, Response

from drci.bot.scope import Bot
from drci.report.links import SIGN_IN_CALLBACK
from drci.service.pages import job, pull, repository, rerun, signing_in
from drci.service.pages.serving import Server
from drci.service.pages.site import Site
from drci.service.pages.visit import Visit
from drci.service.webhook import Intake

ROUTES = [
    ("GET", "/", repository.show_all),
    ("GET", "/repos/{repo}", repository.show),
    ("GET", "/repos/{repo}/pulls", pull.show_all),
    ("GET", "/repos/{repo}/pulls/{pull}", pull.show),
    ("GET", "/repos/{repo}/pulls/{pull}/rerun/{finding}", rerun.ask),
    ("POST", "/repos/{repo}/pulls/{pull}/rerun/{finding}", rerun.confirm),
    ("GET", "/repos/{repo}/jobs/{job}", job.show),
    ("GET", "/repos/{repo}/jobs/{job}/log", job.send_log),
    ("GET", "/sign-in", signing_in.start),
    ("GET", SIGN_IN_CALLBACK, signing_in.finish),
    ("POST", "/sign-out", signing_in.sign_out),
]
CALL_GITHUB = (rerun.confirm, signing_in.finish)


def add_pages(app: FastAPI, bot: Bot, intake: Intake) -> None:
    server = Server(Site(bot, intake))
    for method, path, handler in ROUTES:
        app.add_route(path, server.endpoint(handler, handler in CALL_GITHUB), [method])
    not_found = server.endpoint(Visit.not_found)

    @app.exception_handler(404)
    async def no_such_route(request: Request, error: Exception) -> Response:
        return await not_found(request)
