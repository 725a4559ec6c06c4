"""A repository's `.github/drci.toml`."""

import json
import re
import shlex
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import re2
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from drci.durations import seconds_in
from drci.model import PLACEHOLDER, Category, Text, UserError
from drci_rerun import nearest

CONFIG_PATH = ".github/drci.toml"
MAX_CELLS_PER_SUITE = 256
PLACEHOLDERS = ("test", "ranks", "seed", "commit", "base")


def _as_text(value: object) -> object:
    return {"en": value} if isinstance(value, str) else value


def _as_axis_value(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _word(value: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", value):
        raise ValueError(f"{value!r} must be one word of letters, digits, '_', '.' and '-'")
    return value


def _login(name: str) -> str:
    if not re.fullmatch(r"@?[A-Za-z0-9][\w-]*(/[\w.-]+)?", name, re.ASCII):
        raise ValueError(f"{name!r} must be a login or a team, such as @octocat or @acme/ci")
    return name.removeprefix("@")


def _inside_checkout(path: str) -> str:
    if path.startswith("/") or ".." in path.split("/"):
        raise ValueError("must be a relative path inside the repository")
    return path


def _command_template(template: str) -> str:
    """drci quotes each value, and quotes around a placeholder would undo that."""
    if "`" in template or not template.isprintable():
        raise ValueError("must be one line without backticks")
    for hole in re.finditer(PLACEHOLDER, template):
        if hole[1] not in PLACEHOLDERS:
            raise ValueError(f"{hole[0]} is no placeholder; use one of {', '.join(PLACEHOLDERS)}")
        try:
            shlex.split(template[: hole.start()])
        except ValueError:
            raise ValueError(f"{hole[0]} must not be quoted; drci quotes its value") from None
    return template.strip()


Seconds = Annotated[float, BeforeValidator(seconds_in), Field(gt=0)]
Word = Annotated[str, AfterValidator(_word)]
Words = Annotated[Text, BeforeValidator(_as_text)]
Axis = Annotated[tuple[Annotated[str, BeforeValidator(_as_axis_value)], ...], Field(min_length=1)]
Glob = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Login = Annotated[str, AfterValidator(_login)]
Count = Annotated[int, Field(ge=0, strict=True)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_key(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise UnknownKeyError(key, list(cls.model_fields))
        return data


class UnknownKeyError(ValueError):
    def __init__(self, key: str, known: list[str]) -> None:
        meant = nearest(key, known, likeness=0.6)
        hint = f"did you mean {meant!r}?" if meant else f"use one of {', '.join(known)}"
        super().__init__(f"unknown key; {hint}")
        self.key = key


class Suite(Table):
    command: str = Field(min_length=1)
    tags: tuple[Word, ...] = ()
    level: Count = 0
    matrix: dict[Word, Axis] = {}
    gpus: int | str = 0
    nodes: Annotated[int, Field(ge=1, strict=True)] = 1
    cpu_fallback: StrictBool = False
    cores: Annotated[int, Field(ge=1)] = 1
    timeout: Seconds = 3600
    silence_timeout: Seconds = 1200
    python_path: tuple[Annotated[str, AfterValidator(_inside_checkout)], ...] = (".", "src")

    @model_validator(mode="after")
    def _check_matrix(self) -> Self:
        cells = 1
        for axis, values in self.matrix.items():
            cells *= len(values)
            if len(set(values)) < len(values):
                raise ValueError(f"the axis {axis!r} repeats a value")
        if cells > MAX_CELLS_PER_SUITE:
            raise ValueError(f"the matrix has {cells} cells; the limit is {MAX_CELLS_PER_SUITE}")
        counts = self.matrix.get(str(self.gpus).strip("{}"), (str(self.gpus),))
        if not all(count.isdecimal() for count in counts):
            raise ValueError('gpus must be a whole number or an axis of them, such as "{ranks}"')
        return self

    def gpus_for(self, axes: Sequence[tuple[str, str]]) -> int:
        return int(dict(axes).get(str(self.gpus).strip("{}"), self.gpus))


class RepoRule(Table):
    name: Word
    category: Category
    pattern: str
    title: Words = Text()
    explanation: Words = Text()
    advice: Words = Text()
    flaky: StrictBool = False
    matches: tuple[str, ...] = ()
    non_matches: tuple[str, ...] = ()

    @field_validator("pattern")
    @classmethod
    def _check_pattern(cls, pattern: str) -> str:
        options = re2.Options()
        options.log_errors = False
        try:
            compiled = re2.compile(pattern, options)
        except re2.error as error:
            raise ValueError(_why_refused(pattern, error)) from None
        if compiled.search(""):
            raise ValueError("the pattern matches empty text, so it would match every line")
        return pattern


def _why_refused(pattern: str, error: Exception) -> str:
    unsupported = {
        r"\(\?<?[=!]": "lookaround",
        r"\\[1-9]|\(\?P=": "a backreference",
        r"\(\?>": "an atomic group",
    }
    for syntax, name in unsupported.items():
        if re.search(syntax, pattern):
            return f"{name} cannot be matched in linear time; rewrite the pattern without it"
    detail = error.args[0]
    return f"not a regular expression: {detail.decode() if isinstance(detail, bytes) else detail}"


class Retries(Table):
    automatic: StrictBool = True
    gpu_minutes_per_pull: Count = 240
    gpu_minutes_per_day: Count = 2400
    compare_runs: Annotated[int, Field(ge=1, le=50)] = 8
    runner_gpus: dict[str, Count] = {}


class Jobs(Table):
    required: tuple[Glob, ...] = ()
    optional: tuple[Glob, ...] = ()
    gates: tuple[Glob, ...] = ()


class Stale(Table):
    days: Count = 7
    hold_check: StrictBool = False


class Alerts(Table):
    issues: StrictBool = False
    flakes: Annotated[Count, Field(ge=1)] = 3
    mention: Annotated[tuple[Login, ...], Field(max_length=10)] = ()


class Config(Table):
    languages: Annotated[tuple[Literal["en", "zh"], ...], Field(min_length=1)] = ("en",)
    alias: Annotated[Word, BeforeValidator(lambda alias: str(alias).removeprefix("/"))] = "te-ci"
    greeting: StrictBool = False
    reproduce: Annotated[str, AfterValidator(_command_template)] = ""
    suites: dict[Word, Suite] = {}
    rules: tuple[RepoRule, ...] = ()
    jobs: Jobs = Jobs()
    retries: Retries = Retries()
    stale: Stale = Stale()
    alerts: Alerts = Alerts()

    @field_validator("rules")
    @classmethod
    def _check_rule_names(cls, rules: tuple[RepoRule, ...]) -> tuple[RepoRule, ...]:
        for name, count in Counter(rule.name for rule in rules).items():
            if count > 1:
                raise ValueError(f"{count} rules are named {name!r}; give each its own name")
        return rules


def load_config(path: Path) -> Config:
    return parse_config(read_config_file(path), str(path))


def read_config_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}; check the path") from None


def parse_config(content: bytes, source: str = CONFIG_PATH) -> Config:
    """Raises a UserError that names the key and its line."""
    try:
        text = content.decode(json.detect_encoding(content))
        return Config.model_validate(tomllib.loads(text))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"{source}, line {line}: not UTF-8; save the file as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        # It comes with text that is copied from a web page, and looks like a space.
        hint = "; the file has a no-break space" if "\N{NO-BREAK SPACE}" in text else ""
        raise UserError(f"{source}: not valid TOML: {error}{hint}") from None
    except ValidationError as errors:
        problem = errors.errors()[0]
        cause = problem.get("ctx", {}).get("error")
        path = [*problem["loc"], *([cause.key] if isinstance(cause, UnknownKeyError) else [])]
        key = ".".join(str(part) for part in path)
        message = cause or problem["msg"].replace("tuple", "list")
        raise UserError(f"{source}, line {_line_of(path, text)}: {key}: {message}") from None


def _line_of(path: Sequence[str | int], text: str) -> int:
    """The line where the deepest existing part of `path` is set. tomllib keeps no positions."""
    lines = text.splitlines(keepends=True)
    best_line, best_depth, statement_start = 1, 0, 1
    for number in range(1, min(len(lines), 2000) + 1):
        try:
            document = tomllib.loads("".join(lines[:number]))
        except tomllib.TOMLDecodeError:
            continue
        if (depth := _depth_present(path, document)) > best_depth:
            best_line, best_depth = statement_start, depth
        statement_start = number + 1
    return best_line


def _depth_present(path: Sequence[str | int], node: Any) -> int:
    for depth, part in enumerate(path):
        try:
            node = node[part]
        except (KeyError, IndexError, TypeError):
            return depth
    return len(path)
