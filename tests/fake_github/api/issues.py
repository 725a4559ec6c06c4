"""Pull requests, issues, comments and reactions."""

from tests.fake_github.accounts import covers
from tests.fake_github.api.routing import in_repo, invalid
from tests.fake_github.clock import stamp
from tests.fake_github.payloads import issues, repos
from tests.fake_github.story.issues import Issue
from tests.fake_github.web import Refusal, Response, found

READ = "issues:read pull_requests:read"
WRITE = "issues:write pull_requests:write"


def _pull(call, number):
    issue = found(call.repo.issues.get(number))
    return found(issue if issue.is_pull else None)


def _allow(call, issue, level):
    """Writing on a pull request takes that permission: `issues: write` is not enough."""
    if not issue.is_pull:
        call.caller.require(call.repo, f"issues:{level}")
    elif level == "write":
        call.caller.require(call.repo, "pull_requests:write")
    return issue


def _comment(call, number, level):
    comment = found(call.repo.comments.get(number))
    _allow(call, comment.issue, level)
    return comment


def _changeable_comment(call, number):
    comment, caller = _comment(call, number, "write"), call.caller
    outsider = caller.kind == "user" and not covers(call.repo.level(caller.login), "write")
    if outsider and comment.user != caller.login:
        raise Refusal(403, "Must have admin rights to Repository.")
    return comment


def _body(call):
    body = call.request.json.get("body")
    if not isinstance(body, str):
        raise invalid('"body" wasn\'t supplied.')
    if not body.strip():
        problem = "Body cannot be blank"
    elif len(body) > 65_536:
        problem = "Body is too long (maximum is 65536 characters)"
    else:
        return body
    error = {"resource": "IssueComment", "code": "unprocessable", "field": "data"}
    raise Refusal(422, "Validation Failed", errors=[{**error, "message": problem}])


@in_repo.add("GET", "/pulls", "pull_requests:read")
def list_pulls(call):
    state, sort = call.query.get("state", "open"), call.query.get("sort", "created")
    pulls = [pull for pull in call.repo.pulls if state in ("all", pull.state)]
    pulls = call.matching(pulls, base=lambda pull: pull.base)
    if ":" in call.query.get("head", ""):  # Without an owner, the filter is ignored.
        pulls = call.matching(pulls, head=lambda pull: f"{pull.head_repo.owner}:{pull.branch}")
    direction = call.query.get("direction", "desc" if sort == "created" else "asc")
    pulls.sort(key=lambda pull: pull.updated_at if sort == "updated" else pull.number)
    return call.page(reversed(pulls) if direction == "desc" else pulls, issues.pull)


@in_repo.add("GET", "/pulls/{number#}", "pull_requests:read")
def get_pull(call, number):
    pull = _pull(call, number)
    return issues.pull_in_full(pull, pull.ask_mergeable())


@in_repo.add("GET", "/pulls/{number#}/files", "pull_requests:read")
def list_pull_files(call, number):
    return call.page(issues.pull_files(_pull(call, number))[:3000], dict)


@in_repo.add("GET", "/pulls/{number#}/commits", "pull_requests:read")
def list_pull_commits(call, number):
    pull = _pull(call, number)
    return call.page(pull.tip.since(pull.base_tip)[:250], lambda c: repos.commit(call.repo, c))


def _issue(call, number, level):
    issue = _allow(call, found(call.repo.issues.get(number)), level)
    if issue.deleted:
        raise Refusal(410, "This issue was deleted")
    if not issue.is_pull:
        _refuse_without_issues(call)
    return issue


def _refuse_without_issues(call):
    if not call.repo.has_issues:
        raise Refusal(410, "Issues are disabled for this repo")


def _title(call):
    title = call.request.json.get("title")
    if not isinstance(title, str) or not title.strip():
        raise invalid('"title" wasn\'t supplied.')
    if len(title) > 256:
        problem = "title is too long (maximum is 256 characters)"
        error = {"resource": "Issue", "code": "custom", "field": "title", "message": problem}
        raise Refusal(422, "Validation Failed", errors=[error])
    return title


@in_repo.add("GET", "/issues", READ)
def list_issues(call):
    state = call.query.get("state", "open")
    listed = [i for i in call.repo.issues.values() if state in ("all", i.state) and not i.deleted]
    return call.page(call.matching(reversed(listed), creator=lambda i: i.author), issues.issue)


@in_repo.add("POST", "/issues", "issues:write")
def create_issue(call):
    _refuse_without_issues(call)
    body = _body(call) if call.request.json.get("body") else ""
    return Response(201, issues.issue(Issue(call.repo, _title(call), body, call.caller.login)))


@in_repo.add("PATCH", "/issues/{number#}", WRITE)
def update_issue(call, number):
    issue, fields = _issue(call, number, "write"), call.request.json
    issue.title = _title(call) if "title" in fields else issue.title
    issue.body = _body(call) if fields.get("body") else issue.body
    issue.updated_at = call.github.now()
    issue.changes.append(fields)
    if fields.get("state") == "closed" and issue.state == "open":
        issue.close(call.caller.login)
    elif fields.get("state") == "open":
        issue.reopen()
    return issues.issue(issue)


@in_repo.add("GET", "/issues/{number#}", READ)
def get_issue(call, number):
    return issues.issue(_issue(call, number, "read"))


@in_repo.add("GET", "/issues/{number#}/comments", READ)
def list_comments(call, number):
    comments = _allow(call, found(call.repo.issues.get(number)), "read").comments
    since = call.query.get("since", "")
    return call.page([c for c in comments if stamp(c.updated_at) >= since], issues.comment)


@in_repo.add("POST", "/issues/{number#}/comments", WRITE)
def create_comment(call, number):
    issue = _allow(call, found(call.repo.issues.get(number)), "write")
    comment = issue.comment(call.caller.login, _body(call), call.caller.app)
    return Response(201, issues.comment(comment))


@in_repo.add("GET", "/issues/comments/{number#}", READ)
def get_comment(call, number):
    return issues.comment(_comment(call, number, "read"))


@in_repo.add("PATCH", "/issues/comments/{number#}", WRITE)
def edit_comment(call, number):
    comment = _changeable_comment(call, number)
    comment.edit(_body(call), call.caller.login)
    return issues.comment(comment)


@in_repo.add("DELETE", "/issues/comments/{number#}", WRITE)
def delete_comment(call, number):
    _changeable_comment(call, number).delete(call.caller.login)
    return Response(204)


@in_repo.add("GET", "/issues/comments/{number#}/reactions", READ)
def list_reactions(call, number):
    comment = _comment(call, number, "read")
    reactions = call.matching(comment.reacted, content=lambda key: key[1])
    return call.page(reactions, lambda key: issues.reaction(comment, *key))


@in_repo.add("POST", "/issues/comments/{number#}/reactions", WRITE)
def react(call, number):
    comment, content = _comment(call, number, "write"), call.request.json.get("content")
    if content not in issues.REACTIONS:
        raise invalid(f"{content} is not a member of {issues.REACTIONS}.")
    key = call.caller.login, content
    status = 200 if key in comment.reacted else 201
    comment.reacted.setdefault(key, call.github.next_id())
    return Response(status, issues.reaction(comment, *key))
