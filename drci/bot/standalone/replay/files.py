"""Logs and artifacts. Even the first replay reads the redacted copy, so that all replays agree."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from drci.bot.jobs.skims import MOST_BYTES_SKIMMED
from drci.bot.standalone.replay.archive import Archive, Entry, unwritable
from drci.bot.standalone.replay.scrub import scrubbed_artifact, scrubbed_log
from drci.github.downloads import cut_middle
from drci.github.errors import NotFoundError
from drci.model import UserError

LOG = re.compile(r"/actions/jobs/(\d+)/logs")
GONE = 410


class Files:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self.missing_logs: dict[int, int] = {}
        """By job, the status with which GitHub answered."""

    def save(self, path: str, moment: datetime, file: Path, limit: int) -> bool:
        """Says whether the file is whole."""
        log = LOG.fullmatch(path)
        try:
            if not log:
                return self._save(path, moment, file, limit, scrubbed_artifact)
            # Whoever wants only the start of a log is often followed by one who skims it.
            return self._save(path, moment, file, max(limit, MOST_BYTES_SKIMMED), scrubbed_log)
        except NotFoundError as error:
            if log:
                self.missing_logs[int(log[1])] = error.status
            raise
        except OSError as error:
            raise unwritable(gettempdir(), error, "TMPDIR") from None

    def _save(
        self,
        path: str,
        moment: datetime,
        file: Path,
        limit: int,
        scrub: Callable[[Path], Iterable[bytes]],
    ) -> bool:
        archive, content = self._archive, f"content of {path}"

        def copied() -> bool:
            with file.open("wb") as target:
                return archive.shelf.copy(content, target)

        known = archive.stored(path)
        if known and known.refusal and (known.refusal[0] == GONE or known.at > moment):
            raise NotFoundError(*known.refusal)
        kept = known and known.value
        if kept and (kept["whole"] or kept["limit"] >= limit) and copied():
            return bool(kept["whole"])
        with TemporaryDirectory(prefix="drci-") as folder:
            raw = Path(folder, "download")
            try:
                is_whole = archive.ask(
                    path, partial(archive.api.save, archive.root + path, raw, limit)
                )
                is_whole &= not cut_middle(raw)
                archive.put(content, scrub(raw))
            except (NotFoundError, UserError) as error:
                refusal = getattr(error, "status", 404), "the file is gone, or cannot be read"
                archive.store(path, Entry(at=archive.today, refusal=refusal))
                raise NotFoundError(*refusal) from None
        archive.store(path, Entry(at=archive.today, value={"whole": is_whole, "limit": limit}))
        return copied() and is_whole
