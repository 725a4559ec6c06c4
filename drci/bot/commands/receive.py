"""Take a command from a comment or a button: decide who may, carry it out once, and answer."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from functools import cache, partial
from zlib import crc32

import drci_rerun as policy
from drci.bot.commands.carry_out import carry_out
from drci.bot.commands.refresh import logs_to_read_again
from drci.bot.commands.request import Request, decide
from drci.bot.commands.rerun import rerun_finding
from drci.bot.commands.run import run_afresh
from drci.bot.evidence.setup import has_own_answer_to
from drci.bot.notes import ANSWERS, ASKED, CONFIG_FILE
from drci.bot.pacing import revisit
from drci.bot.pulls import waivers
from drci.bot.pulls.replies import CommandRefusedError, answer, refusal
from drci.bot.scope import Scope
from drci.bot.tasks import Bisect, ButtonPressed, Commented, FollowUps, Refresh
from drci.github.errors import RefusedError
from drci.model import Pull
from drci.report.notices import Reply, ReplyKind

FINDING_BUTTON = "finding:"
BUTTONS: dict[str, policy.Command] = {
    "rerun-failed": policy.Rerun(policy.Scope.FAILED),
    "rerun-flaky": policy.Rerun(policy.Scope.FLAKY),
    "fresh-run": policy.Run(),
    "rerequested": policy.Refresh(),
}
NEEDS_STATE = (
    policy.Known,
    policy.Approve,
    policy.Compare,
    policy.Bisect,
    policy.Mute,
    policy.Unmute,
)


def on_commented(scope: Scope, task: Commented) -> FollowUps:
    comment = task.comment
    scope.data.notes.drop(CONFIG_FILE)
    commands = commands_in(scope, comment.body)
    if not commands:
        return []
    # A locked conversation takes no reaction, and a maintainer can still give commands in it.
    with suppress(RefusedError):
        scope.github.react(comment.id, "eyes")

    @cache
    def pull_and_asker() -> tuple[Pull, policy.Asker]:
        pull = scope.fetch_pull(task.pull)
        return pull, _asker(scope, pull, comment.author, comment.created_at, task.received_at)

    def obey(command: policy.Command | policy.Mistake) -> tuple[Reply, ...]:
        pull, asker = pull_and_asker()
        reply = _obey(scope, pull, comment.author, asker, command, comment.id)
        return (reply,) if reply else ()

    answers = [
        scope.data.notes.remember(ANSWERS, f"{comment.id}:{index}", partial(obey, command))
        for index, command in enumerate(commands)
    ]
    replies = [reply for each in answers for reply in each]
    answer(scope, task.pull, comment.id, replies, comment.author)
    obeyed = [command for command, refused in zip(commands, answers, strict=True) if not refused]
    return _follow_ups(scope, task.pull, comment.author, obeyed)


def commands_in(scope: Scope, body: str) -> Sequence[policy.Command | policy.Mistake]:
    """With no suites to run, drci leaves its alias to a workflow that already answers to it."""
    config = scope.config
    commands, without_alias = policy.parse(body, config.alias), policy.parse(body, "drci")
    may_be_theirs = commands != without_alias and not (config.suites or scope.config_error)
    is_theirs = may_be_theirs and has_own_answer_to(scope, f"/{config.alias}")
    return without_alias if is_theirs else commands


def on_button_pressed(scope: Scope, task: ButtonPressed) -> FollowUps:
    def obey() -> tuple[Reply, ...]:
        try:
            request = authorise_button(scope, task)
            if task.button.startswith(FINDING_BUTTON):
                rerun_finding(request, task.button.removeprefix(FINDING_BUTTON))
            elif task.button == "fresh-run":
                run_afresh(request)
            else:
                carry_out(request, BUTTONS[task.button])
            _record_approval(scope, request)
        except CommandRefusedError as refused:
            is_double_click = refused.reply.kind is ReplyKind.ALREADY_RUNNING
            return () if is_double_click else (refused.reply,)
        return ()

    if not (task.button in BUTTONS or task.button.startswith(FINDING_BUTTON)):
        return []
    replies = scope.data.notes.remember(ANSWERS, task.delivery, obey)
    answer(scope, task.pull, crc32(task.delivery.encode()), replies, task.user)
    return _follow_ups(scope, task.pull, task.user, [] if replies else [BUTTONS.get(task.button)])


def authorise_button(scope: Scope, press: ButtonPressed) -> Request:
    """Raises CommandRefusedError, and changes nothing, so a page may ask before it acts."""
    pull = scope.fetch_pull(press.pull)
    if pull.head_sha != press.sha:
        raise refusal(ReplyKind.NOT_THE_HEAD, sha=pull.head_sha)
    asker = _asker(scope, pull, press.user, scope.bot.now(), scope.bot.now())
    command = BUTTONS.get(press.button, policy.Rerun())
    return _authorise(scope, pull, press.user, asker, command, press.delivery)


def _obey(
    scope: Scope,
    pull: Pull,
    user: str,
    asker: policy.Asker,
    command: policy.Command | policy.Mistake,
    comment_id: int,
) -> Reply | None:
    if isinstance(command, policy.Misspelled):
        return Reply(ReplyKind.MISSPELLED, asdict(command))
    if isinstance(command, policy.BadArguments):
        return Reply(ReplyKind.BAD_ARGUMENTS, asdict(command))
    if isinstance(command, policy.Help):
        return Reply(ReplyKind.HELP)
    if scope.bot.stateless and isinstance(command, NEEDS_STATE):
        return Reply(ReplyKind.NEEDS_STATE, {"command": type(command).__name__.lower()})
    try:
        request = _authorise(scope, pull, user, asker, command, str(comment_id))
        carry_out(request, command)
        _record_approval(scope, request)
    except CommandRefusedError as refused:
        return refused.reply
    return None


def _asker(
    scope: Scope, pull: Pull, user: str, written_at: datetime, received_at: datetime
) -> policy.Asker:
    role = policy.Role.named(scope.github.role(user))
    has_access = role >= policy.Role.READ or not scope.repo.private
    is_author = has_access and user.lower() == pull.author.lower()
    return policy.Asker(role, is_author, written_at, received_at)


def _authorise(
    scope: Scope, pull: Pull, user: str, asker: policy.Asker, command: policy.Command, name: str
) -> Request:
    decision = decide(scope, pull, asker, command)
    if isinstance(decision, policy.Refusal):
        raise refusal(ReplyKind(decision), sha=pull.head_sha)
    return Request(scope, pull, user, name, decision, asker.role >= policy.Role.WRITE)


def _record_approval(scope: Scope, request: Request) -> None:
    if request.allowed.approves:
        scope.data.heads.approve(request.pull.number, request.allowed.approves)


def _follow_ups(scope: Scope, pull: int, user: str, commands: Sequence[object]) -> FollowUps:
    """A waiver, and an author's mute, reach other pull requests too."""
    scope.data.notes.put(ASKED, pull, True)
    numbers = set()
    if any(isinstance(command, policy.Known) for command in commands):
        numbers |= waivers.pulls_to_excuse(scope)
    if policy.Mute(me=True) in commands or policy.Unmute(me=True) in commands:
        numbers |= {each.number for each in scope.data.pulls.open() if each.author == user}
    logs = logs_to_read_again(scope, pull) if policy.Refresh() in commands else []
    follow_ups = [Refresh(scope.repo.id, pull), *logs, *revisit(scope, numbers - {pull})]
    if any(isinstance(command, policy.Bisect | policy.Cancel) for command in commands):
        follow_ups.append(Bisect(scope.repo.id))
    return follow_ups
