"""Workflow files: their inputs, their jobs, and as much of `${{ }}` as names need."""

import itertools
import json
import re
from collections import namedtuple
from functools import lru_cache, reduce

import yaml

from tests.fake_github.story.runs import Run
from tests.fake_github.web import Refusal

Workflow = namedtuple("Workflow", "id name path document")
EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)


@lru_cache(maxsize=64)
def _parse(content):
    # BaseLoader keeps `on` a word and every value a string.
    return yaml.load(content, yaml.BaseLoader) or {}


def declared(repo):
    """The workflows that have a file on the default branch."""
    return [
        Workflow(repo.ids[path], _parse(content).get("name", path), path, _parse(content))
        for path, content in repo.tip().files.items()
        if re.fullmatch(r"\.github/workflows/[^/]+\.ya?ml", path)
    ]


def known(repo):
    workflows = [*(run.workflow for run in repo.runs.values()), *declared(repo)]
    return list({workflow.id: workflow for workflow in workflows}.values())


def named(repo, name):
    """A story may run a workflow without writing its file."""
    path = ".github/workflows/" + re.sub(r"\W+", "-", name.lower()) + ".yml"
    unwritten = Workflow(repo.ids[path], name, path, {})
    return next((workflow for workflow in declared(repo) if workflow.name == name), unwritten)


def _lookup(value, path):
    keys = filter(None, path.split("."))
    return reduce(
        lambda inner, key: inner.get(key, "") if isinstance(inner, dict) else "", keys, value
    )


def _value(expression, context):
    """Literals, dotted names, fromJSON(...) and `||`."""
    expression = expression.strip()
    if match := re.fullmatch(r"'([^']*)'", expression):
        return match[1]
    if "||" in expression:
        return next(filter(None, (_value(e, context) for e in expression.split("||"))), "")
    if match := re.fullmatch(r"fromJSON\((.*)\)([\w.-]*)", expression, re.IGNORECASE):
        return _lookup(json.loads(_value(match[1], context) or "{}"), match[2])
    if re.fullmatch(r"[\w.-]+", expression):
        return _lookup(context, expression)
    raise NotImplementedError(f"The stand-in cannot evaluate {expression!r}")


def _evaluate(value, context):
    if not isinstance(value, str):
        return value
    if (match := EXPRESSION.match(value)) and match.end() == len(value):
        return _value(match[1], context)
    return EXPRESSION.sub(lambda match: str(_value(match[1], context)), value)


def _job_names(key, job, context):
    matrix = _evaluate(job.get("strategy", {}).get("matrix", {}), context) or {}
    axes = {name: _evaluate(values, context) for name, values in matrix.items()}
    included = list(axes.pop("include", []))
    axes.pop("exclude", None)
    cells = [dict(zip(axes, row, strict=True)) for row in itertools.product(*axes.values())]
    for cell in included if included and not axes else cells:
        name = job.get("name", key)
        if cell and "matrix." not in name:
            name += f" ({', '.join(map(str, cell.values()))})"
        yield str(_evaluate(name, {**context, "matrix": cell}))


def _accept_inputs(workflow, given, limit):
    triggers = workflow.document.get("on", {})
    if "workflow_dispatch" not in triggers:
        raise Refusal(422, "Workflow does not have 'workflow_dispatch' trigger")
    trigger = triggers["workflow_dispatch"] if isinstance(triggers, dict) else {}
    wanted = {name: rule or {} for name, rule in (trigger or {}).get("inputs", {}).items()}
    if len(given) > limit:
        raise Refusal(422, f"Invalid request.\n\nNo more than {limit} properties are allowed.")
    if len(json.dumps(given)) > 65_535:
        raise Refusal(422, "inputs are too large.")
    if unexpected := [name for name in given if name not in wanted]:
        raise Refusal(422, f"Unexpected inputs provided: {json.dumps(unexpected)}")
    inputs = {}
    for name, rule in wanted.items():
        value = given.get(name, rule.get("default", ""))
        if isinstance(value, dict | list):
            raise Refusal(422, f"Invalid value for input '{name}'")
        if rule.get("required") == "true" and value == "":
            raise Refusal(422, f"Required input '{name}' not provided")
        inputs[name] = value if isinstance(value, str) else json.dumps(value)
    return inputs


def dispatch(repo, workflow, ref, given, actor):
    branch = ref.removeprefix("refs/heads/")
    if not (commit := repo.git.refs.get(f"refs/heads/{branch}")):
        raise Refusal(422, f"No ref found for: {ref}")
    if workflow.id in repo.disabled_workflows:
        raise Refusal(422, "Cannot trigger a 'workflow_dispatch' on a disabled workflow")
    inputs = _accept_inputs(workflow, given, 10 if repo.github.enterprise else 25)
    github = {"actor": actor, "ref_name": branch, "sha": commit.sha, "event": {"inputs": inputs}}
    context = {"inputs": inputs, "github": github}
    document = workflow.document
    jobs = [
        n for key, job in document.get("jobs", {}).items() for n in _job_names(key, job, context)
    ]
    title = str(_evaluate(document.get("run-name", ""), context)).strip() or workflow.name
    options = {"actor": actor, "title": title, "inputs": inputs}
    return Run(repo, workflow, jobs, "workflow_dispatch", commit, branch, **options)
