"""Check a recording against GitHub's OpenAPI descriptions, `rest.json` and `webhooks.json`."""

import json
import re
import sys
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

UNDESCRIBED_WEBHOOKS = ("issues-closed", "issues-deleted", "repository-privatized")
SPANS_SEGMENTS = ("path", "branch", "ref", "base", "head")
# Routes of the stand-in that the descriptions, which are an excerpt, leave out.
UNDESCRIBED = re.compile(
    r"GET .*/(git/refs?/.+|reactions|statuses/.+|rules/branches/.+)|GET /user/installations.*"
    r"|(GET|POST) .*/issues|PATCH .*/issues/\d+"
)


def _prepare(node, schemas):
    """Spell OpenAPI 3.0's `nullable` in JSON Schema, and put each schema in its `$ref`'s place."""
    if isinstance(node, list):
        return [_prepare(item, schemas) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return schemas(node["$ref"])
    skipped = ("example", "examples", "x-github-breaking-changes")
    schema = {key: _prepare(value, schemas) for key, value in node.items() if key not in skipped}
    return {"if": {"type": "null"}, "else": schema} if node.get("nullable") is True else schema


class Description:
    def __init__(self, file):
        self.document = json.loads(file.read_text(encoding="utf-8"))
        self._resolve = cache(self._resolve)

    def _resolve(self, reference):
        _, _, kind, name = reference.split("/")
        return _prepare(self.document["components"][kind][name], self._resolve)

    def problem(self, message, body):
        """What is wrong with `body` as this request or response, or None."""
        content = _prepare(message, self._resolve).get("content", {})
        if body is None or "application/json" not in content:
            return None
        validator = Draft202012Validator(content["application/json"]["schema"])
        error = best_match(validator.iter_errors(body))
        return error and f"{error.json_path}: {error.message[-200:]}"


@cache
def _load(file):
    return Description(file)


@cache
def _pattern(template):
    def parameter(match):
        return ".+" if match[1] in SPANS_SEGMENTS else "[^/]+"

    return re.compile(re.sub(r"\{(\w+)\}", parameter, template.replace(".", r"\.")))


def _check_answer(rest, method, path, status, body):
    paths = rest.document["paths"]
    fitting = [t for t in paths if method.lower() in paths[t] and _pattern(t).fullmatch(path)]
    if not fitting:
        return None if UNDESCRIBED.fullmatch(f"{method} {path}") else "no such operation"
    template = max(fitting, key=lambda template: len(re.sub(r"\{\w+\}", "", template)))
    responses = paths[template][method.lower()]["responses"]
    if str(status) not in responses:
        # The descriptions leave out many errors that GitHub does give.
        return None if status >= 400 else f"status {status} is not described"
    return rest.problem(responses[str(status)], body)


def _check_webhook(hooks, event, body):
    name = "-".join(filter(None, [event, body.get("action")])).replace("_", "-")
    if not (hook := hooks.document["webhooks"].get(name)):
        return None if name in UNDESCRIBED_WEBHOOKS else "no such webhook"
    return hooks.problem(hook["post"]["requestBody"], body)


def problems(recording, folder):
    """A line for each entry that breaks the descriptions in `folder`."""
    rest, hooks = _load(Path(folder, "rest.json")), _load(Path(folder, "webhooks.json"))
    # Of entries that differ only in ids, times and SHAs, one is enough.
    distinct = {
        (entry.get("status"), re.sub(r"[0-9a-f]{40}|\d+", "0", json.dumps(entry))): entry
        for entry in recording
    }
    lines = set()
    for entry in distinct.values():
        if "event" in entry:
            name = f"{entry['event']} {entry['body'].get('action', '')}".strip()
            problem = _check_webhook(hooks, **entry)
        else:
            name = f"{entry['method']} {entry['path']} {entry['status']}"
            problem = _check_answer(rest, **entry)
        if problem:
            lines.add(f"{name}: {problem}")
    return sorted(lines)


if __name__ == "__main__":
    recordings, descriptions = sys.argv[1:]
    entries = [e for file in Path(recordings).glob("*.json") for e in json.loads(file.read_text())]
    if not entries:
        sys.exit(f"Nothing was recorded in {recordings}: set FAKE_GITHUB_RECORD to it.")
    sys.exit("\n".join(problems(entries, descriptions)) or None)
