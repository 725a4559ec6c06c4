"""What other CI systems had reported on a commit at a moment."""

from datetime import datetime

from drci.bot.standalone.replay.archive import Archive, ForbiddenError
from drci.bot.standalone.replay.progress import Progress
from drci.github.api import Json
from drci.github.errors import RefusedError
from drci.github.payloads import CHECK_NAME, time_of


class Statuses:
    """`known_by` is the moment up to which the lists must be complete."""

    def __init__(self, archive: Archive, progress: Progress) -> None:
        self._archive, self._progress = archive, progress
        self._may_read_checks = True

    def statuses(self, sha: str, known_by: datetime) -> list[Json]:
        """Oldest first."""
        try:
            listed = self._archive.pages(f"/commits/{sha}/statuses", known_by)
        except RefusedError:
            return []
        return sorted((each for each in listed if each["context"] != CHECK_NAME), key=_id)

    def checks(self, sha: str, known_by: datetime) -> list[Json]:
        """Oldest first."""
        path = f"/commits/{sha}/check-runs"
        listed = self._of_checks(path, known_by, "check_runs", filter="all")
        others = (each for each in listed if (each["app"] or {}).get("slug") != "github-actions")
        return sorted((each for each in others if each["name"] != CHECK_NAME), key=_id)

    def annotations(self, job_id: int, known_by: datetime) -> list[Json]:
        return self._of_checks(f"/check-runs/{job_id}/annotations", known_by, None)

    def _of_checks(
        self, path: str, known_by: datetime, key: str | None, **query: object
    ) -> list[Json]:
        def fetch() -> list[Json]:
            if not self._may_read_checks:
                raise ForbiddenError(403, "as before")
            return list(archive.api.pages(archive.root + path, key, **query))

        archive = self._archive
        try:
            return list(archive.remember(path, known_by, fetch, optional=True))
        except ForbiddenError:
            if self._may_read_checks:
                self._progress.say(
                    "this token cannot read check runs, so those of other CI systems, "
                    "and the annotations of jobs, are left out"
                )
            self._may_read_checks = False
        except RefusedError:
            pass
        return []


def statuses_at(statuses: list[Json], moment: datetime) -> list[Json]:
    """The newest of each name."""
    posted = (each for each in statuses if time_of(each["created_at"]) <= moment)
    return list({each["context"].lower(): each for each in posted}.values())


def checks_at(checks: list[Json], moment: datetime) -> list[Json]:
    """The newest of each name."""
    going = {"status": "in_progress", "conclusion": None, "completed_at": None}
    newest = {}
    for check in checks:
        if (began := start_of(check)) and began <= moment:
            had_ended = check["completed_at"] and time_of(check["completed_at"]) <= moment
            then = check if had_ended else check | going | {"output": {"title": None}}
            newest[(check.get("check_suite") or {}).get("id"), check["name"]] = then
    return list(newest.values())


def start_of(check: Json) -> datetime | None:
    time = check["started_at"] or check["completed_at"]
    return time_of(time) if time else None


def _id(item: Json) -> int:
    return int(item["id"])
