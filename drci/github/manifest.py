"""What the App needs from GitHub, and the manifest flow that creates it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from github import Auth

from drci.github.api import Api, Json

# Each permission, its level, and what would not work without it.
PERMISSIONS = {
    "actions": ("write", "read logs and artifacts, rerun jobs, dispatch cells"),
    "checks": ("write", "write its check, read those of other CI systems"),
    "contents": ("read", "read its config and the base's history, fetch code for cells"),
    "issues": ("write", "hear commands, see whether a known failure's issue is open, open alerts"),
    "merge_queues": ("read", "answer the merge queue"),
    "metadata": ("read", "learn a commenter's role"),
    "pull_requests": ("write", "comment and react"),
    "statuses": ("read", "read the results of other CI systems"),
}
# Only alerts need more, and they are off by default.
ENOUGH = {"issues": "read"}
EVENTS = (
    "check_run",
    "check_suite",
    "issue_comment",
    "issues",
    "merge_group",
    "pull_request",
    "push",
    "repository",
    "status",
    "workflow_job",
    "workflow_run",
)


@dataclass(frozen=True)
class NewApp:
    id: int
    url: str
    client_id: str
    private_key: str = field(repr=False)
    webhook_secret: str = field(repr=False)
    client_secret: str = field(repr=False)


class _Anonymous(Auth.Auth):
    token_type = token = ""

    def authentication(self, headers: Json) -> None:
        """The code in the path is the credential."""


def manifest_of(name: str, public_url: str, sign_in_url: str, return_url: str) -> Json:
    return {
        "name": name,
        "description": "Says what broke CI, and whether the pull request is the cause.",
        "url": public_url,
        "public": False,
        "hook_attributes": {"url": f"{public_url}/webhook"},
        "redirect_url": return_url,
        "callback_urls": [sign_in_url],
        "default_permissions": {name: level for name, (level, _) in PERMISSIONS.items()},
        "default_events": list(EVENTS),
    }


def form_url(web_url: str, organisation: str, state: str) -> str:
    """Where the browser posts the manifest. Without an organisation, the App is the user's."""
    owner = f"/organizations/{quote(organisation, safe='')}" if organisation else ""
    return f"{web_url}{owner}/settings/apps/new?state={state}"


def convert(base_url: str, code: str) -> NewApp:
    """Works once for each code, within an hour."""
    path = f"/app-manifests/{quote(code, safe='')}/conversions"
    app = Api(base_url, _Anonymous()).write("POST", path)
    return NewApp(
        id=app["id"],
        url=app["html_url"],
        client_id=app["client_id"],
        private_key=app["pem"],
        webhook_secret=app["webhook_secret"],
        client_secret=app["client_secret"],
    )


def lacking(permissions: Mapping[str, str], events: Collection[str]) -> list[str]:
    """What an App or an installation has not been given, and cannot work without."""
    needed = {name: level for name, (level, _) in PERMISSIONS.items()} | ENOUGH
    return [
        f"{name}: {level}"
        for name, level in needed.items()
        if permissions.get(name) not in (level, "write", "admin")
    ] + [f"the {event} event" for event in EVENTS if event not in events]


def surplus(permissions: Mapping[str, str]) -> list[str]:
    return [
        f"{name}: {level}"
        for name, level in permissions.items()
        if name not in PERMISSIONS or level not in ("read", PERMISSIONS[name][0])
    ]
