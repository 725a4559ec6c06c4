"""Bytes as people have them (gzipped, UTF-16, with a BOM) to blocks of UTF-8."""

import codecs
import gzip
import json
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import IO

from drci.model import UserError

BLOCK_BYTES = 256 * 1024
MAX_UNPACKED_BYTES = 2 * 1024**3
MAX_PACKING_RATIO = 500
ALWAYS_UNPACKED_BYTES = 128 * 1024**2
GZIP = b"\x1f\x8b"
SAMPLE_BYTES = 64 * 1024
# A log that was truncated while it was open has a run of NULs, which is longer than UTF-32's.
HOLE = re.compile(rb"\0\0\0\0+")
CONTROL = re.compile("[\x00-\x06\x0e-\x1a\x1c-\x1f]")
BINARY_FORMATS = (b"\x89PNG", b"%PDF-", b"\x7fELF", b"PK\x03\x04", b"\xff\xd8\xff")
TAR_MARK, TAR_MARK_AT = (b"ustar\0", b"ustar  \0"), 257
TAR_SUFFIXES = (".tar", ".tgz", ".txz", ".tbz2", ".tar.gz", ".tar.xz", ".tar.bz2", ".tar.zst")


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Turns the ways in which a file can be unreadable into one line."""
    try:
        yield
    except EOFError:
        raise UserError(f"{name} is a damaged archive (it ends early); download it again") from None
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{name} is a damaged archive ({error}); download it again") from None
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror or error}; check the path") from None


def check_unpacked_size(name: object, packed: int, unpacked: int) -> None:
    if unpacked > min(MAX_UNPACKED_BYTES, max(ALWAYS_UNPACKED_BYTES, packed * MAX_PACKING_RATIO)):
        raise UserError(
            f"{name} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB or {MAX_PACKING_RATIO} "
            "times its size; unpack it yourself and give the log"
        )


@contextmanager
def seekable(stream: IO[bytes], name: object) -> Iterator[IO[bytes]]:
    """The stream itself, or a temporary copy of a pipe."""
    if stream.seekable():
        yield stream
        return
    with reading(name), tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


def is_plain(head: bytes) -> bool:
    """Whether a file that starts so can be read where it lies."""
    return not head.startswith(GZIP) and _encoding(head).startswith("utf-8")


def text_blocks(stream: IO[bytes], name: object) -> Iterator[bytes]:
    """A seekable stream as UTF-8, cut anywhere. Invalid bytes stay as they are."""
    start = stream.tell()
    is_gzip = stream.read(len(GZIP)) == GZIP
    stream.seek(start)
    rest = _gunzipped(stream, name) if is_gzip else iter(partial(stream.read, BLOCK_BYTES), b"")
    head = next(rest, b"")
    check_text(head, name)
    blocks, encoding = chain([head], rest), _encoding(head)
    if encoding.startswith("utf-8"):
        return blocks
    return map(str.encode, codecs.iterdecode(blocks, encoding, "replace"))


def refuse_tar(name: object, head: bytes = b"") -> None:
    """One that is compressed, and not by gzip, is known only by its name."""
    if head.startswith(TAR_MARK, TAR_MARK_AT) or str(name).lower().endswith(TAR_SUFFIXES):
        raise UserError(f"{name} is a tar archive; unpack it, or zip its files")


def check_text(head: bytes, name: object) -> None:
    refuse_tar(name, head)
    encoding = _encoding(head)
    if len(head) < BLOCK_BYTES and not head.decode(encoding, "replace").strip():
        raise UserError(f"{name} is empty; give a job's log or a JUnit file")
    sample = head[:SAMPLE_BYTES].replace(b"\0" * 64, b"").decode(encoding, "ignore")
    # Bytes that only look like UTF-16 or UTF-32 at their start would be read as one line of noise.
    lost_its_lines = b"\n" in head[:SAMPLE_BYTES] and "\n" not in sample
    is_garbled = lost_its_lines or len(CONTROL.findall(sample)) * 16 >= len(sample)
    if head.startswith(BINARY_FORMATS) or is_garbled:
        remedy = "give text in UTF-8 or with a BOM, gzip, zip or JUnit XML"
        raise UserError(f"{name} is binary, or in an unknown encoding; {remedy}")


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut at line ends. Only a line longer than a block is cut elsewhere."""
    rest = b""
    for block in blocks:
        cut = block.rfind(b"\n") + 1
        if not cut and len(rest) >= BLOCK_BYTES:
            cut = block.rfind(b"\r") + 1 or max(len(block) - 1000, 1)
        if cut:
            yield rest + memoryview(block)[:cut]
            rest = b""
        rest += block[cut:]
    if rest:
        yield rest


def _encoding(head: bytes) -> str:
    return json.detect_encoding(HOLE.sub(b"", head[:SAMPLE_BYTES]))


def _gunzipped(stream: IO[bytes], name: object) -> Iterator[bytes]:
    with gzip.GzipFile(fileobj=stream, mode="rb") as unpacked:
        while block := unpacked.read(BLOCK_BYTES):
            check_unpacked_size(name, stream.tell(), unpacked.tell())
            yield block
