"""The commands of a shell script, as far as they can be told without running it."""

import re
from dataclasses import dataclass, field

MAX_LENGTH = 20_000
MAX_DEPTH = 20

_TOKEN = re.compile(r"[ \t]+|\\\n|#.*|(;;&?|&&|\|\||\|&?|<<<|<<-?|&?>>?&?|[;&\n()<])")
_WORD_ENDS = frozenset(" \t\n;&|()<>")
_PLAIN = re.compile(r"[\w.,:/+-]+")
_ASSIGNMENT = re.compile(r"\w+(\[[^\]]*\])?\+?=")
_OPENS_CONDITION = ("if", "elif", "while", "until")
_KEYWORDS = (*_OPENS_CONDITION, "then", "do", "else", "fi", "done", "{", "}", "!")


class Unclear(Exception):
    """The script is too long, or uses syntax that is not followed here."""


@dataclass
class Command:
    words: list[str] = field(default_factory=list)
    is_fed: bool = False
    """Its input is a pipe or text from the script."""
    is_asked: bool = False
    """Its failure only chooses a branch."""
    reads_file: bool = False

    @property
    def program(self) -> str:
        return self.words[0] if self.words else ":"


def commands_in(script: str) -> list[Command]:
    """Those in substitutions and in functions too, but no calls of those functions."""
    if len(script) > MAX_LENGTH:
        raise Unclear
    source = _Source(script + "\n")
    _List(source, depth=0).read(until="")
    return [command for command in source.commands if command.program not in source.functions]


@dataclass
class _Source:
    text: str
    at: int = 0
    commands: list[Command] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)

    def take(self, expected: str) -> bool:
        found = self.text.startswith(expected, self.at)
        self.at += len(expected) * found
        return found

    def through(self, end: str) -> str:
        start, found = self.at, self.text.find(end, self.at)
        if found < 0:
            raise Unclear
        self.at = found + len(end)
        return self.text[start:found]

    def word(self, depth: int) -> str:
        """Without its quotes."""
        word = ""
        while self.at < len(self.text) and self.text[self.at] not in _WORD_ENDS:
            if self.take("'"):
                word += self.through("'")
            elif self.take('"'):
                word += self.expanded('"', depth)
            elif self.take("=("):
                word += "=" + self.expanded(")", depth)
            else:
                word += self._piece(depth)
        return word

    def expanded(self, end: str, depth: int) -> str:
        """Text in which only substitutions run."""
        text = ""
        while not self.take(end):
            text += self._piece(depth)
        return text

    def _piece(self, depth: int) -> str:
        if plain := _PLAIN.match(self.text, self.at):
            self.at = plain.end()
            return plain[0]
        if depth > MAX_DEPTH or self.at >= len(self.text) or self.take("`"):
            raise Unclear
        if self.take("$(("):
            self.expanded("))", depth + 1)
        elif self.take("$("):
            _List(self, depth + 1).read(until=")")
        elif self.take("${"):
            return "$" + self.expanded("}", depth + 1)
        else:
            self.take("\\")
            self.at += 1
            return self.text[self.at - 1 : self.at]
        return "$"


class _List:
    """Reads the commands of a script, a subshell or a substitution."""

    def __init__(self, source: _Source, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise Unclear
        self._source, self._depth = source, depth
        self._command = Command()
        self._in_condition = self._in_pattern = False
        self._documents: list[tuple[str, bool]] = []

    def read(self, until: str) -> None:
        source = self._source
        while source.at < len(source.text):
            token = _TOKEN.match(source.text, source.at)
            if token is None:
                self._word(source.word(self._depth))
                continue
            source.at = token.end()
            if self._in_pattern:
                self._in_pattern = token[1] != ")"
            elif self._in_brackets():
                continue
            elif token[1] == until:
                return self._end("")
            elif token[1]:
                self._operator(token[1])
        if until or self._in_pattern or self._in_brackets():
            raise Unclear
        return self._end("")

    def _in_brackets(self) -> bool:
        words = self._command.words
        return words[:1] == ["[["] and words[-1] != "]]"

    def _word(self, word: str) -> None:
        words = self._command.words
        if self._in_pattern or (word == "esac" and not words):
            self._in_pattern = word != "esac"
        elif words[:1] == ["case"] and word == "in":
            self._end("")
            self._in_pattern = True
        elif words == ["function"]:
            self._source.functions.add(word)
            self._source.through("{")
            self._command = Command()
        elif not words and word in _KEYWORDS:
            if word in (*_OPENS_CONDITION, "then", "do"):
                self._in_condition = word in _OPENS_CONDITION
        elif words or not _ASSIGNMENT.match(word):
            words.append(word)

    def _operator(self, operator: str) -> None:
        if operator == "(":
            self._parenthesis()
        elif operator == ")":
            raise Unclear
        elif operator.startswith("<") or ">" in operator:
            self._redirection(operator)
        elif operator != "\n" or self._command.words or not self._command.is_fed:
            self._end(operator)
            self._in_pattern = operator.startswith(";;")
        if operator == "\n":
            self._read_documents()

    def _parenthesis(self) -> None:
        source, words = self._source, self._command.words
        if len(words) == 1 and source.take(")"):
            source.functions.add(words.pop())
        elif source.take("("):
            words += ["((", source.expanded("))", self._depth + 1)]
        else:
            first = len(source.commands)
            _List(source, self._depth + 1).read(until=")")
            for command in source.commands[first:]:
                command.is_asked |= self._in_condition

    def _redirection(self, operator: str) -> None:
        source = self._source
        while source.take(" "):
            pass
        start = source.at
        target = source.word(self._depth)
        self._command.is_fed |= operator.startswith("<<")
        self._command.reads_file |= operator == "<" and bool(target)
        if operator in ("<<", "<<-"):
            self._documents.append((target, source.text[start : source.at] == target))

    def _read_documents(self) -> None:
        source = self._source
        for end, expands in self._documents:
            body = ""
            while (line := source.through("\n")).strip() != end:
                body += line + "\n"
            if expands:
                _Source(body + "\0", commands=source.commands).expanded("\0", self._depth + 1)
        self._documents = []

    def _end(self, operator: str) -> None:
        command = self._command
        command.is_asked = self._in_condition or operator == "||"
        if command.words or command.reads_file:
            self._source.commands.append(command)
        self._command = Command(is_fed=operator in ("|", "|&"))
