"""The text of the issues that drci opens."""

from drci.config import Alerts
from drci.model import TROUBLE_DAYS, Alert, Failure, Job, Repo, Trouble
from drci.report.links import Links, with_query
from drci.report.markdown import plain
from drci.report.style import Style
from drci.report.templates import phrases

DETAILS = "<!-- drci:details -->"
MAX_TITLE = 200


def alert_marker(key: str) -> str:
    return f"<!-- drci:alert {key} -->"


def render_alert(trouble: Trouble, repo: Repo, style: Style, config: Alerts) -> tuple[str, str]:
    """The title and the body."""
    texts = style.render("alert.md.j2", **values_for(trouble, repo, style.links))
    mentions = " ".join(f"@{name}" for name in config.mention)
    details = "\n\n".join(filter(None, ["\n\n---\n\n".join(texts), mentions]))
    return _title(trouble, repo, style), f"{alert_marker(trouble.key)}\n{DETAILS}\n{details}"


def values_for(trouble: Trouble, repo: Repo, links: Links) -> dict[str, object]:
    def diagnosis(job: Job, failure: Failure | None) -> str | None:
        page = links.diagnosis(repo, job)
        return page and with_query(page, failure=failure.signature if failure else None)

    return {"trouble": trouble, "repo": repo, "days": TROUBLE_DAYS, "diagnosis": diagnosis}


def with_trouble_gone(key: str, alert: Alert, body: str, style: Style) -> str:
    """The issue's last words stay, under the news."""
    news = "\n\n".join(style.render("alert_gone.md.j2", alert=alert))
    details = body.split(DETAILS, 1)[-1].strip()
    return f"{alert_marker(key)}\n{news}\n\n{DETAILS}\n{details}"


def _title(trouble: Trouble, repo: Repo, style: Style) -> str:
    say = phrases(style.languages[0], style.templates_dir)
    title = say.alert_titles[trouble.kind].format(branch=repo.default_branch, name=trouble.name)
    # A title is no Markdown, so no code span would keep a name from being a mention.
    return plain(title, MAX_TITLE).replace("@", "＠")
