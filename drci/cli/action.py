"""`drci action`: what action.yml runs."""

import json
import logging
import os
from pathlib import Path

import click

from drci.bot.scope import Scope
from drci.bot.standalone.action import on_event
from drci.cli.with_token import bot_in
from drci.model import UserError
from drci.settings import load_settings

PERMISSIONS = "give the workflow the `permissions` of drci's examples/drci.yml"


@click.command(hidden=True)
@click.option("--wait-minutes", default="0")
def action(wait_minutes: str) -> None:
    """Handle the event that started this workflow."""
    if not wait_minutes.isdecimal():
        raise UserError(f"wait-minutes is {wait_minutes!r}; give a whole number, such as 60")
    try:
        name, event = os.environ["GITHUB_REPOSITORY"], os.environ["GITHUB_EVENT_NAME"]
        payload = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    except (KeyError, OSError, ValueError):
        raise UserError("no workflow's event was found; outside Actions, use `drci pr`") from None
    workflow = os.environ.get("GITHUB_WORKFLOW_REF", "").partition("@")[0].removeprefix(f"{name}/")
    # This job holds a token that can write, so no cell may run in it.
    settings = load_settings().model_copy(update={"executors": {"*": "actions"}})
    logging.getLogger("drci").setLevel(logging.INFO)
    with bot_in(name, settings, PERMISSIONS) as (bot, repo):
        on_event(Scope(bot, repo), event, payload, workflow, int(wait_minutes) * 60)
