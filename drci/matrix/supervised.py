"""What executors share when they run cells in a checkout that this process makes."""

import re
import subprocess
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from drci.matrix.checkout import CheckoutError, check_out
from drci.matrix.executor import Assignment, Executor
from drci.matrix.isolation import sandbox_for
from drci.matrix.order import Order, Outcome
from drci.model import DoubtError, Status, UserError

if TYPE_CHECKING:
    from drci.settings import Settings

OLDEST_GIT = (2, 32)


class Supervised(Executor):
    """`drci run` offers these too. `run` must confine a service's cell in `sandbox_for`."""

    @classmethod
    @abstractmethod
    def for_user(cls) -> Self:
        """For the user's own code, so with no sandbox."""

    @abstractmethod
    def run(
        self, order: Order, checkout: Path, log: Path, cancelled: Callable[[], bool]
    ) -> Outcome:
        """Blocks until the cell is over, and always leaves its log. Safe across threads."""

    def knows(self, order: Order, log: Path) -> bool:
        """Whether the cell may have outlived a restart, so that its checkout must be left alone."""
        return False

    @classmethod
    def check(cls, settings: "Settings") -> str:
        version = re.findall(r"\d+", output_of(["git", "--version"], "install git"))[:2]
        if tuple(map(int, version)) < OLDEST_GIT:
            raise UserError(f"git {'.'.join(version)} is too old; install 2.32 or later")
        cls.check_programs()
        if (kind := sandbox_for(settings).kind) == "unsafe":
            raise DoubtError("with no sandbox, a pull request can read the key; install bubblewrap")
        return f"sandbox: {kind}"

    @classmethod
    def check_programs(cls) -> None:
        """Raises a UserError when a program of its own does not work."""

    def carry_out(self, assignment: Assignment) -> Outcome:
        order, log = assignment.order, assignment.log
        log.parent.mkdir(parents=True, exist_ok=True)
        if self.knows(order, log) or _check_out(assignment):
            return self.run(order, assignment.checkout, log, assignment.cancelled)
        return Outcome(Status.FAILED, finished_at=datetime.now(UTC))


def output_of(command: list[str], remedy: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = getattr(error, "strerror", "no answer")
        raise UserError(f"cannot run {command[0]}: {cause}; {remedy}") from None
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise UserError(f"{command[0]} failed: {cause}; {remedy}")
    return done.stdout


def _check_out(assignment: Assignment) -> bool:
    """False leaves the reason in the log: a conflict, or a failure to fetch."""
    ticket, github = assignment.ticket, assignment.github
    url, token = f"{github.repo.url}.git", github.api.token
    with suppress(CheckoutError):
        return check_out(url, token, ticket.base, ticket.head, assignment.checkout, assignment.log)
    return False
