"""Which workflows an event starts."""

import re

from tests.fake_github.git import changes
from tests.fake_github.story import workflows
from tests.fake_github.story.expressions import evaluate
from tests.fake_github.story.plans import PlannedRun, as_list, plan

# Unlike in a shell, `?` and `+` repeat the character before them.
WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "?", "+": "+"}
PATTERN_PART = re.compile(r"\*\*/|\*\*|\[[^]]+\]|\\.|.")


def _fits(pattern, text):
    def translate(match):
        part = match[0]
        return WILDCARDS.get(part) or (part if len(part) > 1 else re.escape(part))

    return re.fullmatch(PATTERN_PART.sub(translate, pattern), text) is not None


def _selected(patterns, text):
    """The last pattern that fits decides."""
    fitting = [each for each in as_list(patterns) if _fits(each.removeprefix("!"), text)]
    return bool(fitting) and not fitting[-1].startswith("!")


def _passes(filters, kind, texts):
    if kind in filters:
        return any(_selected(filters[kind], text) for text in texts)
    if f"{kind}-ignore" in filters:
        return not all(_selected(filters[f"{kind}-ignore"], text) for text in texts)
    return True


def _is_started(workflow, event, branch, paths, action):
    if (filters := workflows.filters(workflow.document, event)) is None:
        return False
    kinds = {name.removesuffix("-ignore") for name in filters}
    return (
        ("branches" in kinds or "tags" not in kinds)
        and action in as_list(filters.get("types") or [action])
        and _passes(filters, "branches", [branch])
        and (paths is None or _passes(filters, "paths", paths))
    )


def _started(repo, files_of, event, branch, paths=None, action=None):
    return [
        workflow
        for workflow in workflows.declared(repo, files_of)
        if workflow.id not in repo.disabled_workflows
        and _is_started(workflow, event, branch, paths, action)
    ]


def _start(repo, workflow, event, commit, branch, options, payload=None):
    read_from = options.get("checkout", commit)
    actor = options.get("actor", "maintainer")
    github = {"event_name": event, "actor": actor, "ref_name": branch, "sha": read_from.sha}
    inputs = workflows.default_inputs(workflow.document, event)
    context = {"github": github | {"event": payload or {"inputs": inputs}}, "inputs": inputs}
    title = str(evaluate(workflow.document.get("run-name", ""), context)).strip()
    planned = plan(workflow.document, read_from.files, context)
    return PlannedRun(repo, workflow, planned, event, commit, branch, **{"title": title} | options)


def on_branch(repo, event, branch, options):
    commit = repo.tip(branch)
    paths = list(commit.changes()) if event == "push" else None
    started = _started(repo, commit, event, branch, paths)
    return [_start(repo, workflow, event, commit, branch, options) for workflow in started]


def on_merge_group(group, options):
    repo, event = group.repo, "merge_group"
    started = _started(repo, group.tip, event, group.pull.base, action="checks_requested")
    return [_start(repo, each, event, group.tip, group.branch, options) for each in started]


def on_pull(pull, options):
    """`pull_request` reads the files of the test merge, and `pull_request_target` the base's."""
    repo, base = pull.repo, pull.repo.tip(pull.base)
    paths = list(changes(pull.tip.merge_base(base).files, pull.tip.files))
    action = "synchronize" if len(pull.tip.since(base)) > 1 else "opened"
    payload = {"number": pull.number, "pull_request": {"number": pull.number, "title": pull.title}}
    options = {"actor": pull.author, "subject": pull.title, "source": pull.head_repo, **options}
    ways = {"pull_request_target": options | {"checkout": base, "approval": False}}
    if merge := pull.test_merge():
        ways = {"pull_request": options | {"checkout": merge}} | ways
    return [
        _start(repo, workflow, event, pull.tip, pull.branch, how, payload)
        for event, how in ways.items()
        for workflow in _started(repo, how["checkout"], event, pull.base, paths, action)
    ]
