"""Workflow files: which there are, and how one is dispatched."""

import json
import re
from collections import namedtuple
from functools import lru_cache

import yaml

from tests.fake_github.story.expressions import evaluate
from tests.fake_github.story.matrices import legs
from tests.fake_github.story.runs import Run
from tests.fake_github.web import Refusal

Workflow = namedtuple("Workflow", "id name path document")


@lru_cache(maxsize=64)
def parse(content):
    # BaseLoader keeps `on` a word and every value a string.
    return yaml.load(content, yaml.BaseLoader) or {}


def declared(repo, commit=None):
    """The workflows that have a file in this commit, or else on the default branch."""
    return [
        Workflow(repo.ids[path], parse(content).get("name", path), path, parse(content))
        for path, content in (commit or repo.tip()).files.items()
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


def filters(document, event):
    """What stands under this event in `on`, or None if the event is not there."""
    events = document.get("on", {})
    if event not in ([events] if isinstance(events, str) else events):
        return None
    return events[event] if isinstance(events, dict) and isinstance(events[event], dict) else {}


def _input_rules(document, event):
    inputs = (filters(document, event) or {}).get("inputs", {})
    return {name: rule or {} for name, rule in inputs.items()}


def default_inputs(document, event):
    return {name: rule.get("default", "") for name, rule in _input_rules(document, event).items()}


def _accept_inputs(workflow, given, limit):
    if filters(workflow.document, "workflow_dispatch") is None:
        raise Refusal(422, "Workflow does not have 'workflow_dispatch' trigger")
    wanted = _input_rules(workflow.document, "workflow_dispatch")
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
        name for key, job in document.get("jobs", {}).items() for name, _ in legs(key, job, context)
    ]
    title = str(evaluate(document.get("run-name", ""), context)).strip() or workflow.name
    options = {"actor": actor, "title": title, "inputs": inputs}
    return Run(repo, workflow, jobs, "workflow_dispatch", commit, branch, **options)
