"""Strangers' XML, read as a stream and within limits."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, NamedTuple
from xml.parsers import expat

from drci.logs.decode import text_blocks, whole_lines
from drci.logs.lines import without_escapes
from drci.model import UserError

MAX_XML_BYTES = 256 * 1024**2
MAX_XML_DEPTH = 100
MAX_TEXT_CHARS = 256 * 1024
# Test runners write terminal codes into their reports, although XML forbids them.
FORBIDDEN_BYTES = bytes(set(range(32)) - set(b"\t\n\r"))
SPELLED_ESCAPE = re.compile(rb"&#(?:27|x1[bB]);")
ENCODING = re.compile(rb"""<\?xml[^>]* encoding=["']((?i:iso-8859|latin|windows|cp|gb)[\w-]*)""")


class Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    line: int
    text: list[str]
    parent: "Element | None"


def elements(stream: IO[bytes], name: object) -> Iterator[Element]:
    """Each element as it ends, so children come before their parent."""
    blocks = whole_lines(text_blocks(stream, name))
    head = next(blocks).lstrip()
    reader, size = _Reader(name), 0
    try:
        for text in codecs.iterdecode(chain([head], blocks), _declared(head), "replace"):
            block = text.encode()
            size += len(block)
            if size > MAX_XML_BYTES:
                raise UserError(f"{name} has over {MAX_XML_BYTES >> 20} MiB of XML; split it")
            yield from reader.feed(block)
        yield from reader.feed(b"", final=True)
    except expat.ExpatError as error:
        raise UserError(f"{name} is not well-formed XML ({error}); write it again") from None


def _declared(head: bytes) -> str:
    """UTF-16 has been decoded by now, whatever the declaration says."""
    if declared := ENCODING.match(head):
        with suppress(LookupError):
            return codecs.lookup(declared[1].decode()).name
    return "utf-8-sig"


class _Reader:
    def __init__(self, name: object) -> None:
        self.name = name
        self.open: list[Element] = []
        self.ended: list[Element] = []
        self.text_chars = 0
        self.parser = expat.ParserCreate("utf-8")
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.CharacterDataHandler = self.text
        self.parser.EntityDeclHandler = self.refuse_entity

    def feed(self, data: bytes, final: bool = False) -> list[Element]:
        text = SPELLED_ESCAPE.sub(b"\x1b", data)
        self.parser.Parse(without_escapes(text).translate(None, FORBIDDEN_BYTES), final)
        ended, self.ended = self.ended, []
        return ended

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self.open) >= MAX_XML_DEPTH:
            raise UserError(f"{self.name} nests XML over {MAX_XML_DEPTH} deep; flatten it")
        parent = self.open[-1] if self.open else None
        self.open.append(Element(tag, attributes, self.parser.CurrentLineNumber, [], parent))
        self.text_chars = 0

    def end(self, _tag: str) -> None:
        self.ended.append(self.open.pop())

    def text(self, data: str) -> None:
        """Of a long text, the start and the end are kept."""
        if not self.open or (data.isspace() and not self.text_chars):
            return
        pieces = self.open[-1].text
        self.text_chars += len(data)
        pieces.append(data)
        if self.text_chars > 2 * MAX_TEXT_CHARS:
            whole = "".join(pieces)
            pieces[:] = [whole[: MAX_TEXT_CHARS // 2], "\n", whole[-MAX_TEXT_CHARS // 2 :]]
            self.text_chars = MAX_TEXT_CHARS

    def refuse_entity(self, *_declaration: object) -> None:
        raise UserError(f"{self.name} declares XML entities, which we never expand; remove them")
