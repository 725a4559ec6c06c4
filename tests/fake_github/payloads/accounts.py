"""Users, Apps, installations and deliveries."""

from tests.fake_github.clock import stamp

LONG_AGO = "2020-01-01T00:00:00Z"
DATES = {"created_at": LONG_AGO, "updated_at": LONG_AGO}
USER_LINKS = "events followers following gists organizations received_events repos starred"


def node(kind, number):
    return {"id": number, "node_id": f"{kind}_{number}"}


def links(base, names):
    return {f"{name}_url": f"{base}/{name}" for name in names.split()}


def user(github, login):
    url = f"{github.url}/users/{login}"
    return {
        **node("User", github.user_ids[login]),
        **links(url, f"{USER_LINKS} subscriptions avatar"),
        "login": login,
        "type": "Bot" if login.endswith("[bot]") else "User",
        "url": url,
        "html_url": f"{github.web_url}/{login}",
        "gravatar_id": "",
        "site_admin": False,
    }


def profile(github, login):
    return {
        **user(github, login),
        **dict.fromkeys(["bio", "blog", "company", "email", "hireable", "location", "name"]),
        **dict.fromkeys(["followers", "following", "public_gists", "public_repos"], 0),
        **DATES,
    }


def app(github, app):
    page = f"{github.web_url}/apps/{app.slug}"
    return {
        **node("App", app.id),
        **DATES,
        "slug": app.slug,
        "name": app.slug,
        "owner": user(github, "maintainer"),
        "description": "",
        "external_url": page,
        "html_url": page,
        "permissions": app.permissions,
        "events": app.events,
    }


def installation(github, installation):
    # The description wants an account to have both a user's fields and an enterprise's.
    names = dict.fromkeys(["name", "slug"], installation.account)
    account = {**user(github, installation.account), **names, **DATES}
    return {
        **DATES,
        "id": installation.id,
        "account": account,
        "app_id": github.app_id,
        "app_slug": github.app.slug,
        "target_id": account["id"],
        "target_type": account["type"],
        "repository_selection": "selected",
        "access_tokens_url": f"{github.url}/app/installations/{installation.id}/access_tokens",
        "repositories_url": f"{github.url}/installation/repositories",
        "html_url": f"{github.web_url}/settings/installations/{installation.id}",
        "permissions": installation.permissions or github.app.permissions,
        "events": github.app.events,
        "single_file_name": None,
        "suspended_at": stamp(github.now()) if installation.suspended else None,
        "suspended_by": user(github, "maintainer") if installation.suspended else None,
    }


def installation_event(repo, action):
    """The event's name and its own fields."""
    names = {"name": repo.name, "full_name": repo.full_name, "private": repo.private}
    listed = [{**node("Repository", repo.id), **names}]
    if action in ("added", "removed"):
        fields = {"repositories_added": [], "repositories_removed": [], "requester": None}
        fields |= {f"repositories_{action}": listed, "repository_selection": "selected"}
        return "installation_repositories", fields
    return "installation", {"repositories": listed} if action in ("created", "deleted") else {}


def attempt(attempt):
    delivery, code = attempt.delivery, attempt.status
    failure = f"Invalid HTTP Response: {code}" if code else "failed to connect to host"
    return {
        "id": attempt.id,
        "guid": delivery.guid,
        "delivered_at": stamp(attempt.at),
        "redelivery": attempt.redelivery,
        "duration": 0.01,
        "status": "OK" if 200 <= code < 300 else failure,
        "status_code": code,
        "event": delivery.event,
        "action": delivery.action,
        "installation_id": delivery.installation_id,
        "repository_id": delivery.repository_id,
    }
