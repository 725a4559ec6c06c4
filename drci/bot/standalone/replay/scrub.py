"""Take secrets and bulk out of what GitHub sent, before it is stored."""

import codecs
import io
import re
import time
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from drci.logs.archive import ZIP_STARTS, is_zip, zip_members
from drci.logs.chunks import redacted_chunks
from drci.logs.decode import reading
from drci.logs.redact import redact, redact_bytes
from drci.logs.xml import elements
from drci.model import UserError
from drci.store.logs import MOST_CPU_SECONDS

OF_A_REPOSITORY = ("id", "full_name", "html_url", "default_branch", "private", "owner")
OF_A_USER = ("login", "type")
KEPT_OF = {
    **dict.fromkeys(["repo", "repository", "head_repository"], OF_A_REPOSITORY),
    **dict.fromkeys(["user", "owner"], OF_A_USER),
    **dict.fromkeys(["author", "committer"], ("date",)),
    "app": ("slug",),
}
LINKS_KEPT = ("html_url", "target_url", "details_url")
# The links of a private repository's files hold tokens.
UNUSED = re.compile(
    r"(.*_)?url|_links|node_id|verification|.*actor|creator|head_commit|pull_requests|reactions"
    r"|assignees?|requested_.*|milestone|auto_merge|performed_via_github_app"
)
# Some of these would not survive redaction: a source file must still parse.
VERBATIM = re.compile(r"content|(.*_)?(sha|at)|date")
COMPRESSED = (*ZIP_STARTS, b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf")
XML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")


def scrubbed(value: Any, key: str = "") -> Any:
    """JSON from the API."""
    if isinstance(value, dict):
        kept = KEPT_OF.get(key, value)
        used = (k for k in value if k in kept and (k in LINKS_KEPT or not UNUSED.fullmatch(k)))
        return {name: scrubbed(value[name], name) for name in used}
    if isinstance(value, list):
        return [scrubbed(each, key) for each in value]
    return redact(value) if isinstance(value, str) and not VERBATIM.fullmatch(key) else value


def scrubbed_log(log: Path) -> Iterator[bytes]:
    """Raises a UserError for what is no text, or takes too long."""
    began = time.thread_time()
    for _, chunk in redacted_chunks(log):
        if time.thread_time() - began > MOST_CPU_SECONDS:
            raise UserError("the log takes too long to redact")
        yield chunk


def scrubbed_artifact(artifact: Path) -> Iterator[bytes]:
    """A zip that cannot be read stays one."""
    if not is_zip(artifact):
        yield _scrubbed_file(artifact.read_bytes())
        return
    packed = io.BytesIO()
    try:
        with (
            reading("the artifact"),
            zip_members(artifact, "the artifact") as members,
            zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for member in members:
                with member.open() as file:
                    archive.writestr(member.name, _scrubbed_file(file.read()))
    except UserError:
        packed = io.BytesIO(ZIP_STARTS[0])
    yield packed.getvalue()


def _scrubbed_file(content: bytes) -> bytes:
    """An archive could hide a secret, so it is left empty."""
    if content.startswith(COMPRESSED):
        return b""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", "replace").encode()
    with suppress(UserError):
        if XML_START.match(content):
            return _scrubbed_xml(content)
    return redact_bytes(content)


def _scrubbed_xml(content: bytes) -> bytes:
    """Each text on its own, so that the end of a secret does not swallow the markup after it."""
    children: defaultdict[int, list[str]] = defaultdict(list)
    for each in elements(io.BytesIO(content), "the report"):
        values = "".join(f" {k}={quoteattr(redact(v))}" for k, v in each.attributes.items())
        inner = escape(redact("".join(each.text))) + "".join(children.pop(id(each), ()))
        children[id(each.parent)].append(f"<{each.tag}{values}>{inner}</{each.tag}>\n")
    return "".join(children[id(None)]).encode()
