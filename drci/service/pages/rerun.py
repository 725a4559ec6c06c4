"""The page behind a rerun link. A GET only shows it; a signed-in person's POST starts the rerun."""

from dataclasses import dataclass

from fastapi import Response

import drci_rerun as policy
from drci.bot.commands.receive import FINDING_BUTTON, authorise_button
from drci.bot.pulls.replies import CommandRefusedError
from drci.bot.scope import Scope
from drci.bot.tasks import ButtonPressed
from drci.model import Pull, Remedy, Repo, RerunState, Summary, finding_called
from drci.report.layout import Entry, report_of_pull
from drci.report.notices import Reply, ReplyKind
from drci.report.pages.comment import reply_of
from drci.report.pages.judged import yet_to_pass
from drci.service.pages import forecast
from drci.service.pages.visit import NoSuchPageError, Visit

REQUESTS_PER_PRESS = 3
STATUSES = {
    "accepted": 202,
    "bad_form": 403,
    "not_allowed": 403,
    "refused": 403,
    "gone": 404,
    "stale": 409,
    "closed": 409,
    "merged": 409,
    "too_often": 429,
}
STATES_OF_REFUSALS = {
    ReplyKind.NOT_THE_HEAD: "stale",
    ReplyKind.CLOSED: "closed",
    ReplyKind.NEEDS_AUTHOR_OR_WRITE_ACCESS: "not_allowed",
}


@dataclass(frozen=True)
class Link:
    """What a rerun link names, as far as it still exists."""

    repo: Repo
    pull: Pull
    sha: str
    finding_id: str
    summary: Summary | None
    entry: Entry | None

    @property
    def action(self) -> str:
        return f"rerun {self.repo.id} {self.pull.number} {self.finding_id} {self.sha}"


def ask(visit: Visit) -> Response:
    link = _link(visit)
    if stopped := _stopped(visit, link):
        return stopped
    scope = visit.site.stored_scope(link.repo)
    if not (scope and link.summary and link.entry):
        return _page(visit, link, "ask")
    over_budget = forecast.over_budget(scope, link.summary, link.entry)
    role = visit.access.role_if_known(link.repo)
    if role is None or not visit.login:
        return _page(visit, link, "ask", over_budget)
    decision = forecast.decision_for(scope, link.pull, visit.login, role)
    if isinstance(decision, policy.Refusal):
        return _page(visit, link, "ask", Reply(ReplyKind(decision), {"sha": link.sha}), barred=True)
    if over_budget and decision.budgeted:
        return _page(visit, link, "ask", over_budget, barred=True)
    return _page(visit, link, "ask")


def confirm(visit: Visit) -> Response:
    link, bot = _link(visit), visit.site.bot
    form_id = visit.form_id(link.action)
    if not (form_id and visit.login):
        return _page(visit, link, "bad_form")
    delivery = f"form:{form_id}"
    if bot.store.has_delivery(delivery):
        return _page(visit, link, "repeated")
    if stopped := _stopped(visit, link):
        return stopped
    if not visit.access.may_spend(link.repo, REQUESTS_PER_PRESS):
        return _page(visit, link, "too_often")
    button = FINDING_BUTTON + link.finding_id
    press = ButtonPressed(link.repo, link.pull.number, link.sha, button, visit.login, delivery)
    scope = Scope(bot, link.repo)
    try:
        request = authorise_button(scope, press)
    except CommandRefusedError as refused:
        state = STATES_OF_REFUSALS.get(refused.reply.kind, "refused")
        # By now the scope knows whether the repository is private.
        if state == "not_allowed" and not visit.access.may_still_read(scope.repo):
            raise NoSuchPageError from None
        if state == "closed" and (pull := scope.data.pulls.get(press.pull)) and pull.merged_as:
            state = "merged"
        return _page(visit, link, state, refused.reply if state == "refused" else None)
    assert link.summary and link.entry
    if request.allowed.budgeted and (over := forecast.over_budget(scope, link.summary, link.entry)):
        return _page(visit, link, "refused", over)
    is_new = visit.site.intake.accept(delivery, press)
    return _page(visit, link, "accepted" if is_new else "repeated")


def _link(visit: Visit) -> Link:
    repo, data = visit.open_repo()
    pull, sha = visit.pull(data), visit.query("sha")
    finding_id = visit.request.path_params["finding"]
    summary = data.pulls.summary(pull.number)
    entry = _entry(summary, finding_id) if summary and summary.pull.head_sha == sha else None
    return Link(repo, pull, sha, finding_id, summary, entry)


def _entry(summary: Summary, finding_id: str) -> Entry | None:
    finding = finding_called(finding_id, summary.findings)
    return next((each for each in report_of_pull(summary).entries if each.finding is finding), None)


def _stopped(visit: Visit, link: Link) -> Response | None:
    """The page that says why there is no button, whoever asks."""
    if obstacle := _obstacle(visit, link):
        return _page(visit, link, obstacle)
    assert link.summary and link.entry
    scope = visit.site.stored_scope(link.repo)
    if scope and (refusal := forecast.refusal_to_anyone(scope, link.summary, link.entry)):
        return _page(
            visit, link, "cannot" if visit.request.method != "POST" else "refused", refusal
        )
    return _page(visit, link, "no_sign_in") if visit.site.sign_in is None else None


def _obstacle(visit: Visit, link: Link) -> str | None:
    entry = link.entry
    if not link.pull.open:
        return "merged" if link.pull.merged_as else "closed"
    if link.sha != link.pull.head_sha:
        return "stale"
    if not (link.summary and entry and entry.finding):
        return "gone"
    fresh = entry.finding.remedy is Remedy.FRESH_MERGE
    obstacles = {
        "conflict": entry.is_conflict,
        "passed": not yet_to_pass(entry, link.summary),
        "under_way": entry.rerun in (RerunState.WAITING, RerunState.STARTED),
        "update_branch": fresh and not entry.suites,
        "shadow": visit.site.bot.shadow,
    }
    return next((name for name, applies in obstacles.items() if applies), None)


def _page(
    visit: Visit, link: Link, state: str, refusal: Reply | None = None, barred: bool = False
) -> Response:
    return visit.page(
        "rerun.html",
        STATUSES.get(state, 200),
        state=state,
        pull=link.pull,
        summary=link.summary,
        entry=link.entry,
        alias=visit.style.alias,
        token=visit.form_token(link.action),
        reason=reply_of(refusal, visit.style) if refusal else None,
        barred=barred,
    )
