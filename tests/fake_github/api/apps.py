"""The App itself: installations, tokens and deliveries."""

import time
from datetime import UTC, datetime, timedelta

from tests.fake_github.accounts import Caller, covers
from tests.fake_github.api.routing import in_repo, root
from tests.fake_github.clock import stamp
from tests.fake_github.payloads import accounts, repos
from tests.fake_github.web import Refusal, Response, found


def _installation(call, number):
    return found(next((i for i in call.github.installations.values() if i.id == number), None))


def _refuse_if_suspended(installation):
    if installation and installation.suspended:
        raise Refusal(403, "This installation has been suspended")


@root.add("GET", "/app", "app")
def get_app(call):
    count = len(call.github.installations)
    return {**accounts.app(call.github, call.github.app), "installations_count": count}


@root.add("GET", "/app/installations", "app")
def list_installations(call):
    github = call.github
    return call.page(github.installations.values(), lambda i: accounts.installation(github, i))


@root.add("GET", "/app/installations/{number#}", "app")
def get_installation(call, number):
    return accounts.installation(call.github, _installation(call, number))


@in_repo.add("GET", "/installation", "app")
def get_repo_installation(call):
    return accounts.installation(call.github, found(call.repo.installation))


@root.add("POST", "/app/installations/{number#}/access_tokens", "app")
def create_token(call, number):
    installation, app, asked = _installation(call, number), call.github.app, call.request.json
    _refuse_if_suspended(installation)
    granted = installation.permissions or app.permissions
    permissions = asked.get("permissions") or granted
    if not all(covers(granted.get(name), level) for name, level in permissions.items()):
        raise Refusal(422, "The permissions requested are not granted to this installation.")
    reach = installation.repos
    if only := {*asked.get("repositories", []), *asked.get("repository_ids", [])}:
        reach = [repo for repo in reach if {repo.name, repo.id} & only]
    permissions, expires = {"metadata": "read", **permissions}, time.time() + 3600
    caller = Caller("installation", app.login, app, reach, permissions, expires, number)
    body = {
        "token": call.github.tokens.issue(f"ghs_{app.id}", caller),
        "expires_at": stamp(datetime.fromtimestamp(expires, UTC)),
        "permissions": permissions,
        "repository_selection": "selected",
    }
    return Response(201, body)


@root.add("GET", "/installation/repositories", "installation")
def list_repositories(call):
    reach = call.caller.repos
    for repo in reach[:1]:
        _refuse_if_suspended(repo.installation)
    return call.page(reach, repos.repository, "repositories", repository_selection="selected")


@root.add("GET", "/user", "user")
def get_user(call):
    return accounts.profile(call.github, call.caller.login)


def _granted(call, installation):
    """Being public does not put a repository on a person's list."""
    login = call.caller.login
    return [repo for repo in installation.repos if repo.roles.get(login, "none") != "none"]


@root.add("GET", "/user/installations", "user")
def list_installations_of_user(call):
    theirs = [each for each in call.github.installations.values() if _granted(call, each)]
    return call.page(theirs, lambda i: accounts.installation(call.github, i), "installations")


@root.add("GET", "/user/installations/{number#}/repositories", "user")
def list_repositories_of_user(call, number):
    granted = found(_granted(call, _installation(call, number)) or None)
    return call.page(granted, repos.repository, "repositories", repository_selection="selected")


@root.add("GET", "/app/hook/config", "app")
def get_hook(call):
    url = call.github.webhook_url or ""
    return {"url": url, "content_type": "json", "secret": "********", "insecure_ssl": "0"}


def _attempts(call):
    """Newest first, for as long as GitHub keeps them."""
    oldest = call.github.now() - timedelta(days=7 if call.github.enterprise else 3)
    return [attempt for attempt in reversed(call.github.webhooks.attempts) if attempt.at >= oldest]


def _attempt(call, number):
    return found(next((attempt for attempt in _attempts(call) if attempt.id == number), None))


@root.add("GET", "/app/hook/deliveries", "app")
def list_deliveries(call):
    attempts = [a for a in _attempts(call) if a.id <= call.number("cursor", a.id)]
    attempts = call.matching(
        attempts, status=lambda a: "success" if 200 <= a.status < 400 else "failure"
    )
    page, rest = attempts[: call.per_page], attempts[call.per_page :]
    headers = {"Link": call.link("next", cursor=rest[0].id)} if rest else {}
    return Response(200, [accounts.attempt(attempt) for attempt in page], headers)


@root.add("GET", "/app/hook/deliveries/{number#}", "app")
def get_delivery(call, number):
    attempt = _attempt(call, number)
    sent = {"headers": attempt.delivery.headers, "payload": attempt.delivery.payload}
    answered = {"headers": {}, "payload": None}
    return {**accounts.attempt(attempt), "request": sent, "response": answered}


@root.add("POST", "/app/hook/deliveries/{number#}/attempts", "app")
def redeliver(call, number):
    call.github.webhooks.send(_attempt(call, number).delivery)
    return Response(202, {})
