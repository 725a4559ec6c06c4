"""`POST /webhook`: verify, turn into a task, store, and answer at once."""

import hashlib
import hmac
import json
import logging
from datetime import datetime
from typing import Protocol
from urllib.parse import parse_qs

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse
from prometheus_client import Counter
from starlette.requests import ClientDisconnect

from drci.bot.scope import Bot
from drci.bot.tasks import Task
from drci.bot.webhooks import task_for
from drci.service.logging import DELIVERY
from drci.service.promptly import promptly
from drci.store.rows import decode, encode

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 25 * 2**20
WEBHOOKS = Counter("drci_webhooks", "Webhooks received", ["outcome"])


class Intake(Protocol):
    def accept(self, delivery: str, task: Task) -> bool: ...


def webhook_route(bot: Bot, intake: Intake, secret: str) -> APIRouter:
    router = APIRouter()

    @router.post("/webhook")
    async def receive(request: Request) -> JSONResponse:
        body = await _verified_body(request, secret)
        event = request.headers.get("x-github-event")
        delivery = request.headers.get("x-github-delivery", "")
        if not event or not 0 < len(delivery) <= 100:
            raise _rejected(400, "the headers X-GitHub-Event and X-GitHub-Delivery are required")
        DELIVERY.set(delivery)
        task = _task_in(body, event, delivery, bot.now())
        if task is None:
            outcome = "ignored"
        else:
            is_new = await promptly(lambda: intake.accept(delivery, task))
            outcome = "accepted" if is_new else "repeated"
            log.info("%s %s", outcome, event)
        WEBHOOKS.labels(outcome).inc()
        return JSONResponse({"status": outcome}, 202)

    return router


async def _verified_body(request: Request, secret: str) -> bytes:
    too_large = "the body is over 25 MB"
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise _rejected(413, too_large)
    signature = request.headers.get("x-hub-signature-256")
    if not signature:
        raise _rejected(401, "X-Hub-Signature-256 is missing; give the App a webhook secret")
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise _rejected(413, too_large)
    except ClientDisconnect:
        raise _rejected(408, "the body was cut off") from None
    expected = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    if not hmac.compare_digest(signature.encode(), expected.encode()):
        raise _rejected(401, "the signature is wrong; check DRCI_WEBHOOK_SECRET")
    return bytes(body)


def _task_in(body: bytes, event: str, delivery: str, now: datetime) -> Task | None:
    try:
        is_form = body.startswith(b"payload=")
        payload = json.loads(parse_qs(body.decode())["payload"][0] if is_form else body)
        if not isinstance(payload, dict):
            raise TypeError("not a JSON object")
        task = task_for(event, payload, delivery, now)
        # A field of the wrong type is refused here, and does not wait in the queue.
        return task and decode(type(task), encode(task))
    except KeyError as missing:
        raise _rejected(400, f"the {event} payload lacks {missing}") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        cause = str(error).partition("\n")[0]
        raise _rejected(400, f"the {event} payload is malformed: {cause}") from None


def _rejected(status: int, reason: str) -> HTTPException:
    WEBHOOKS.labels("rejected").inc()
    return HTTPException(status, reason)
