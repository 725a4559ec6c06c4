"""A folder of compressed files, by key. One that is damaged counts as absent."""

import gzip
import io
import os
import shutil
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

SECONDS_KEPT_UNUSED = 90 * 24 * 3600


class Shelf:
    """Only its owner may read it. Several processes may share it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for each in (*reversed(folder.parents), folder):
            if not each.is_dir():
                each.mkdir(mode=0o700, exist_ok=True)
        folder.chmod(0o700)

    def get(self, key: str) -> bytes | None:
        content = io.BytesIO()
        return content.getvalue() if self.copy(key, content) else None

    def copy(self, key: str, target: IO[bytes]) -> bool:
        path = self._path(key)
        try:
            with gzip.open(path) as file:
                shutil.copyfileobj(file, target)
            os.utime(path)
            return path.stat().st_size > 0
        except (OSError, EOFError, zlib.error):
            return False

    def put(self, key: str, chunks: Iterable[bytes]) -> None:
        """Whole or not at all, wherever the process is stopped."""
        with NamedTemporaryFile(dir=self.folder, delete=False) as draft:
            try:
                with gzip.GzipFile("", "wb", 3, draft) as file:
                    file.writelines(chunks)
                draft.flush()
                Path(draft.name).replace(self._path(key))
            finally:
                Path(draft.name).unlink(missing_ok=True)

    def forget_unused(self) -> None:
        for path in self.folder.iterdir():
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - SECONDS_KEPT_UNUSED:
                    path.unlink()

    def _path(self, key: str) -> Path:
        return self.folder / f"{sha256(key.encode(errors='replace')).hexdigest()[:32]}.gz"
