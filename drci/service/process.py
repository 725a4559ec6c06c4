"""Start and stop a process that serves, or one that only works."""

import gc
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from drci.bot.scope import Bot, utc_now
from drci.github.app import App
from drci.github.manifest import NewApp
from drci.model import UserError
from drci.report.overrides import check_templates
from drci.service import credentials
from drci.service.app import create_app, create_worker_app
from drci.service.logging import log_as_json
from drci.service.queue import Queue
from drci.service.setup import SetUp
from drci.settings import Settings
from drci.store import Store

log = logging.getLogger(__name__)

OBJECTS_BETWEEN_COLLECTIONS = 20_000
HALF_DONE = (
    "The set-up was stopped before drci had stored an App's key. If you have already created the"
    " App on GitHub, delete it there. Then start drci again and open its new link."
)


def serve(host: str, port: int, shadow: bool) -> None:
    settings, listener = credentials.service_settings(), listen(host, port)
    stop = _stop_on_signals()
    set_up = None
    if credentials.needs_set_up(settings):
        set_up = _set_up(settings, listener, stop)
        if stop.is_set():
            return
        settings = credentials.service_settings()
    with _working(settings, shadow) as queue:
        app = create_app(queue.bot, queue)
        if set_up:
            app.include_router(set_up.last_step())
        server = _server(app)
        log.info("listening on http://%s:%d", host, listener.getsockname()[1])
        _run(server, listener, stop)


def work(shadow: bool, metrics_host: str, metrics_port: int | None) -> None:
    settings, stop = credentials.service_settings(), _stop_on_signals()
    listener = (
        None if metrics_port is None else listen(metrics_host, metrics_port, "--metrics-port")
    )
    with _working(settings, shadow) as queue:
        log.info("working")
        if listener is None:
            stop.wait()
            return
        server = _server(create_worker_app(queue.bot, queue))
        log.info("metrics are on http://%s:%d/metrics", metrics_host, listener.getsockname()[1])
        _run(server, listener, stop)


def listen(host: str, port: int, option: str = "--port") -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise UserError(f"cannot listen on {host}:{port}: {cause}; try another {option}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _set_up(settings: Settings, listener: socket.socket, stop: threading.Event) -> SetUp:
    """Serves the set-up pages until the App exists. Connections then wait for the real routes."""

    def on_done(app: NewApp) -> None:
        print(f"Created. Install it at {app.url}/installations/new", flush=True)
        server.should_exit = True

    check_templates(settings.templates_dir)
    credentials.prepare_to_store(settings)
    pages = SetUp(settings, on_done)
    server = _server(pages.routes())
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "localhost", "::": "localhost"}.get(host, host)
    here = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    links = (f"  {url}{pages.path}" for url in dict.fromkeys([here, settings.public_url]) if url)
    invitation = "drci has no GitHub App yet. To create one, open this link, and keep it private:"
    print(invitation, *links, sep="\n", flush=True)
    _run(server, listener.dup(), stop)
    if pages.is_half_done:
        print(HALF_DONE, file=sys.stderr)
    return pages


def _server(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=5)
    return uvicorn.Server(config)


def _run(server: uvicorn.Server, listener: socket.socket, stop: threading.Event) -> None:
    """uvicorn hears no signal that comes before its loop has started."""

    def pass_on() -> None:
        stop.wait()
        server.should_exit = True

    threading.Thread(target=pass_on, daemon=True).start()
    if not stop.is_set():
        server.run([listener])


def _stop_on_signals() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop


def _say_if_refused(app: App, settings: Settings) -> None:
    """A service must start while GitHub is down, so this is no reason to stop."""
    try:
        credentials.confirm(app, settings)
    except UserError as error:
        log.warning("%s", error)


@contextmanager
def _working(settings: Settings, shadow: bool) -> Iterator[Queue]:
    app = credentials.app_of(settings)
    check_templates(settings.templates_dir)
    log_as_json()
    queue = Queue(Bot(Store(settings.database, utc_now), app, settings, shadow=shadow))
    threading.Thread(target=_say_if_refused, args=[app, settings], daemon=True).start()
    if shadow:
        log.info("shadow mode: verdicts are recorded, and nothing is written to GitHub")
    with queue.running():
        # What start-up loaded is no garbage, and searching it again and again is costly.
        gc.freeze()
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        yield queue
    log.info("stopped")
    sys.stderr.flush()
    # A normal exit would wait for the threads of running cells. Whoever starts next resumes them.
    os._exit(0)
