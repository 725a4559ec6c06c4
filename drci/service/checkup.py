"""What `drci doctor` looks at. Each check says what is so, or what is wrong and how to fix it."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Literal

from drci.bot.evidence.survey import survey
from drci.bot.scope import Bot, Scope, utc_now
from drci.config import CONFIG_PATH, parse_config
from drci.github import manifest
from drci.github.app import App
from drci.github.errors import ApiError, NotFoundError
from drci.github.repository import Repository
from drci.matrix.executors import EXECUTORS
from drci.model import DoubtError, Repo, UserError
from drci.providers import SYSTEMS
from drci.providers.build_system import BuildSystem
from drci.report.overrides import check_templates
from drci.report.roles import role_line
from drci.service.credentials import app_of, confirm, service_settings
from drci.settings import Settings
from drci.store import Store
from drci_rerun import nearest

APP_SETTINGS = "under Permissions & events in the App's settings"


@dataclass(frozen=True)
class Result:
    state: Literal["ok", "warn", "FAIL"]
    subject: str
    text: str


def examine(repo_names: Sequence[str], roles: bool = False) -> Iterator[Result]:
    """Looks at the named repositories, or else at all that the App is installed on."""
    try:
        settings = service_settings()
    except UserError as error:
        yield Result("FAIL", "settings", str(error))
        return
    yield _check("settings", _settings, settings)
    yield _check("database", _database, settings)
    executors = sorted(set(settings.executors.values()))
    parts = [_check(f"{name} executor", EXECUTORS[name].check, settings) for name in executors]
    parts += [_check(ci.title, ci.check, settings) for ci in SYSTEMS if ci.is_set_up(settings)]
    parts.append(_check("projects", _projects, settings))
    yield from (result for result in parts if result.text)
    yield (key := _check("key", _key, settings))
    if key.state != "FAIL":
        yield from _on_github(settings, app_of(settings), repo_names, roles)


def _on_github(
    settings: Settings, app: App, repo_names: Sequence[str], roles: bool
) -> Iterator[Result]:
    yield (accepted := _check("App", confirm, app, settings))
    if accepted.state == "FAIL":
        return
    yield _check("permissions", _permissions, app)
    yield _check("webhook", _webhook, app, settings)
    repos: dict[str, Repo] = {}
    yield _check("installations", _installations, app, repos)
    if repos and (owners := _check("projects", _project_owners, settings, repos)).text:
        yield owners
    for name in repo_names or sorted(repo.name for repo in repos.values()):
        repo = repos.get(name.lower())
        yield (configured := _check(name, _repository, app, settings, repo))
        if repo and configured.state != "FAIL":
            if (alerts := _check(name, _alerts, app, repo)).text:
                yield alerts
            lines: list[str] = []
            if (jobs := _check(name, _jobs, app, settings, repo, lines)).text:
                yield jobs
            yield from (Result("ok", name, line) for line in lines if roles)


def _check(subject: str, look: Callable[..., str | None], *arguments: object) -> Result:
    try:
        return Result("ok", subject, look(*arguments) or "")
    except UserError as error:
        return Result("warn" if isinstance(error, DoubtError) else "FAIL", subject, str(error))
    except ApiError as error:
        return Result("FAIL", subject, f"{error}; fix what is listed above, or try again")


def _settings(settings: Settings) -> str:
    check_templates(settings.templates_dir)
    known = [f"DRCI_{name.upper()}" for name in Settings.model_fields]
    for name in sorted(os.environ):
        is_unknown = name.startswith("DRCI_") and name.upper() not in known
        if is_unknown and (meant := nearest(name, known, likeness=0.8)):
            raise DoubtError(f"{name} is no setting; did you mean {meant}?")
    if not settings.public_url:
        raise DoubtError("comments link to no pages; set DRCI_PUBLIC_URL to drci's address")
    if not (settings.client_id and settings.client_secret):
        raise DoubtError("nobody can sign in; set DRCI_CLIENT_ID and DRCI_CLIENT_SECRET")
    return f"serving at {settings.public_url}"


def _database(settings: Settings) -> str:
    database = Store(settings.database, utc_now).database
    database.close()
    return database.url.render_as_string()


def _projects(settings: Settings) -> None:
    systems = [system for system in SYSTEMS if issubclass(system, BuildSystem)]
    for _, address in settings.ci_projects:
        if not any(system.has_project(settings, address) for system in systems):
            raise DoubtError(f"nothing reads {address}; set its system's token and address")


def _project_owners(settings: Settings, repo_names: Collection[str]) -> None:
    if unknown := ", ".join(settings.projects_of_none(repo_names)):
        raise DoubtError(f"the App is not on {unknown}; check that name in DRCI_CI_PROJECTS")


def _key(settings: Settings) -> str:
    app_of(settings)
    path = settings.private_key_file
    assert path
    if path.stat().st_mode & 0o007:
        raise DoubtError(f"every user here can read {path}; run: chmod 600 {path}")
    return str(path)


def _permissions(app: App) -> str:
    found = app.description
    if lacking := manifest.lacking(found["permissions"], found["events"]):
        raise UserError(f"the App lacks {', '.join(lacking)}; add that {APP_SETTINGS}")
    if surplus := manifest.surplus(found["permissions"]):
        raise DoubtError(f"drci does not need {', '.join(surplus)}; remove that {APP_SETTINGS}")
    return "all that drci needs, and no more"


def _webhook(app: App, settings: Settings) -> str:
    try:
        url = app.api.get("/app/hook/config")["url"]
    except NotFoundError:
        url = ""
    wanted = f"{settings.public_url or 'https://YOUR-HOST'}/webhook"
    if not url:
        raise UserError(f"the App sends no webhooks; set their URL to {wanted} in its settings")
    last = next(app.api.pages("/app/hook/deliveries"), None)
    if last and not 200 <= last["status_code"] < 300:
        remedy = "start `drci serve`, and check that GitHub can reach it"
        if last["status_code"] == 401:
            remedy = "give DRCI_WEBHOOK_SECRET and the App's settings the same secret"
        raise UserError(f"the last delivery to {url} failed ({last['status']}); {remedy}")
    if settings.public_url and url != wanted:
        raise DoubtError(f"they go to {url}; unless that leads here, change it to {wanted}")
    return f"{url}, {'last delivery accepted' if last else 'nothing delivered yet'}"


def _installations(app: App, repos: dict[str, Repo]) -> str:
    """Also fills `repos`, by lower-case name."""
    problems, described = [], app.description
    needed = manifest.lacking(described["permissions"], described["events"])
    for each in app.api.pages("/app/installations"):
        if each["suspended_at"]:
            problems.append(f"an installation is suspended; unsuspend it at {each['html_url']}")
            continue
        repos |= {repo.name.lower(): repo for repo in app.repos_of(each["id"])}
        if manifest.lacking(each["permissions"], each["events"]) != needed:
            problems.append(f"new permissions are waiting; accept them at {each['html_url']}")
    if problems or not repos:
        page = f"{described['html_url']}/installations/new"
        raise UserError("; ".join(problems) or f"the App is on no repository; install it at {page}")
    return f"{len(repos)} {'repository' if len(repos) == 1 else 'repositories'}"


def _repository(app: App, settings: Settings, repo: Repo | None) -> str:
    if repo is None:
        page = f"{app.description['html_url']}/installations/new"
        raise UserError(f"the App is not on it; check the name, or install it at {page}")
    github = Repository(app.api_for(repo), repo)
    if (content := github.file(CONFIG_PATH)) is None:
        return f"no {CONFIG_PATH}, so the defaults hold"
    if not (suites := parse_config(content).suites):
        return f"{CONFIG_PATH} is valid"
    if (executor := settings.executor_for(repo.name)) is None:
        raise DoubtError(f"its suites cannot run; add {repo.name}=local to DRCI_EXECUTORS")
    if (workflow := EXECUTORS[executor].workflow) and github.file(workflow) is None:
        raise UserError(f"{workflow} is missing; copy it from drci's examples")
    if spanning := ", ".join(name for name, suite in suites.items() if suite.nodes > 1):
        doubt = f"suites on several nodes cannot run ({spanning})"
        if not EXECUTORS[executor].spans_nodes:
            raise DoubtError(f"{doubt}; put {repo.name}=slurm in DRCI_EXECUTORS")
        if not settings.allows_nodes(repo.name):
            remedy = f"to give them the nodes' network, add {repo.name} to DRCI_MULTI_NODE_REPOS"
            raise DoubtError(f"{doubt}; {remedy}")
    return f"{CONFIG_PATH} is valid; {len(suites)} suite(s) on the {executor} executor"


def _alerts(app: App, repo: Repo) -> str | None:
    github = Repository(app.api_for(repo), repo)
    if not parse_config(github.file(CONFIG_PATH) or b"").alerts.issues:
        return None
    installation = app.api.get(f"/app/installations/{repo.installation_id}")
    if installation["permissions"].get("issues") != "write":
        remedy = f"accept the new permissions at {installation['html_url']}"
        if app.description["permissions"].get("issues") != "write":
            remedy = f"add that {APP_SETTINGS}, and then {remedy}"
        raise DoubtError(f"[alerts] opens no issue without issues: write; {remedy}")
    if not github.api.get(github.path)["has_issues"]:
        raise DoubtError(f"[alerts] opens no issue; turn on Issues at {repo.url}/settings")
    return "[alerts] can open issues"


def _jobs(app: App, settings: Settings, repo: Repo, lines: list[str]) -> None:
    """Also fills `lines` with the roles. It asks GitHub afresh, and not the service's caches."""
    scope = Scope(Bot(Store("sqlite://", utc_now), app, settings), repo)
    found = survey(scope, _job_names(settings, repo))
    lines += map(role_line, found.jobs)
    doubts = [
        f"{glob!r} in [jobs] matches no job that drci has seen" for glob in found.unmatched_globs
    ]
    doubts += [f"{path} is invalid or too large, so it gives no roles" for path in found.unread]
    if doubts:
        raise DoubtError("; ".join(doubts))


def _job_names(settings: Settings, repo: Repo) -> tuple[str, ...]:
    """A database that cannot be opened has its own line."""
    with suppress(UserError):
        store = Store(settings.database, utc_now)
        with closing(store.database):
            return store.of(repo.id).history.newest_names()
    return ()
