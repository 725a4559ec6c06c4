"""All routes, put together."""

import logging
from typing import Protocol

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from drci.bot.scope import Bot
from drci.service.health import health_routes
from drci.service.pages import add_pages
from drci.service.reports import report_route
from drci.service.webhook import Intake, webhook_route
from drci.store.database import DatabaseDownError

log = logging.getLogger(__name__)


class Work(Intake, Protocol):
    def longest_wait(self) -> float: ...


def create_app(bot: Bot, work: Work) -> FastAPI:
    assert bot.settings.webhook_secret
    app = FastAPI(openapi_url=None, exception_handlers={DatabaseDownError: _database_down})
    app.include_router(webhook_route(bot, work, bot.settings.webhook_secret.get_secret_value()))
    app.include_router(report_route(bot, work))
    app.include_router(health_routes(bot.store, work.longest_wait))
    add_pages(app, bot, work)
    return app


def create_worker_app(bot: Bot, work: Work) -> FastAPI:
    """Only health and metrics."""
    app = FastAPI(openapi_url=None, exception_handlers={DatabaseDownError: _database_down})
    app.include_router(health_routes(bot.store, work.longest_wait))
    return app


async def _database_down(request: Request, error: DatabaseDownError) -> JSONResponse:
    log.error("the database is down: %s", error)
    # `drci report` shows the `reason`.
    return JSONResponse(dict.fromkeys(("detail", "reason"), "the database is down"), 503)
