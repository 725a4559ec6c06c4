"""A job's files as one zip."""

import shutil
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from drci.logs.archive import MAX_MEMBERS, Member, file_member, folder_members, zip_members
from drci.logs.decode import reading, refuse_tar
from drci.model import UserError
from drci.sending.result import MAX_UPLOAD_BYTES, TOO_LARGE

ZIP_ENTRY_BYTES = 200


@dataclass
class Packed:
    missing: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """Why files that exist were not packed. They may show a failure."""


def pack(paths: Sequence[Path], archive: IO[bytes]) -> Packed:
    packed = Packed([f"{path} does not exist" for path in paths if not path.exists()])
    members: list[Member] = []
    with ExitStack() as stack:
        for path in filter(Path.exists, dict.fromkeys(paths)):
            try:
                with reading(path):
                    members += _members_of(path, stack)
            except UserError as error:
                packed.left_out.append(str(error))
        members = list(_distinct(members))
        sizes = _write(members, archive, packed.left_out)
        if archive.tell() > MAX_UPLOAD_BYTES or len(sizes) > MAX_MEMBERS:
            fitting = set(_smallest_that_fit(sizes))
            first, *more = (name for name in sizes if name not in fitting)
            names = f"{first} and {len(more)} more" if more else first
            packed.left_out.append(f"{names} did not fit: {TOO_LARGE}, and {MAX_MEMBERS} in number")
            _write([each for each in members if each.name in fitting], archive, packed.left_out)
    return packed


def _members_of(path: Path, stack: ExitStack) -> list[Member]:
    """A name may say whose rank a file is, so the folders above the given ones are left out."""
    if path.is_dir():
        rank = f"{path.name}/" if path.name.isdecimal() else ""
        return [each._replace(name=rank + each.name) for each in folder_members(path)]
    if path.suffix.lower() == ".zip":
        return stack.enter_context(zip_members(path, path))
    refuse_tar(path)
    is_torchruns = path.parent.name.isdecimal() and path.name.startswith("std")
    name = "/".join(path.parts[-2:]) if is_torchruns else path.name.lstrip(".")
    return [file_member(path)._replace(name=name)]


def _distinct(members: Sequence[Member]) -> Iterator[Member]:
    seen: Counter[str] = Counter()
    for member in members:
        name = member.name.encode(errors="replace").decode()
        seen[name] += 1
        yield member._replace(name=name if seen[name] == 1 else f"~{seen[name]}/{name}")


def _write(members: Sequence[Member], archive: IO[bytes], problems: list[str]) -> dict[str, int]:
    """Returns each file's size in the zip."""
    archive.seek(0)
    archive.truncate()
    # At a higher level, the service would take a log of one repeated line for a zip bomb.
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        for name, open_member in members:
            try:
                with (
                    reading(name),
                    open_member() as source,
                    zipped.open(name, "w", force_zip64=True) as copy,
                ):
                    shutil.copyfileobj(source, copy)
            except UserError as error:
                problems.append(str(error))
        return {each.filename: each.compress_size for each in zipped.infolist()}


def _smallest_that_fit(sizes: dict[str, int]) -> Iterator[str]:
    total = 0
    for name in sorted(sizes, key=sizes.__getitem__)[:MAX_MEMBERS]:
        total += sizes[name] + ZIP_ENTRY_BYTES + 2 * len(name.encode())
        if total <= MAX_UPLOAD_BYTES:
            yield name
