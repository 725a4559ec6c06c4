"""A repository, its people, and what git knows."""

from tests.fake_github.accounts import covers
from tests.fake_github.api.routing import in_repo
from tests.fake_github.git import changes
from tests.fake_github.payloads import accounts, issues, repos
from tests.fake_github.web import Refusal, Response, found


def _rights(repo, user):
    levels = {"pull": "read", "push": "write", "admin": "admin"}
    return {name: covers(repo.level(user), level) for name, level in levels.items()}


@in_repo.add("GET", "", "metadata:read")
def get_repo(call):
    body = repos.repository(call.repo)
    if call.caller.kind == "user":
        body["permissions"] = _rights(call.repo, call.caller.login)
    return body


@in_repo.add("GET", "/collaborators/{user}/permission", "metadata:read")
def get_permission(call, user):
    repo, caller = call.repo, call.caller
    if repo not in caller.repos and not covers(repo.level(caller.login), "write"):
        raise Refusal(403, "Must have push access to view collaborator permission.")
    role = {"role_name": "" if repo.role(user) == "none" else repo.role(user)}
    person = {**accounts.user(call.github, user), **role, "permissions": _rights(repo, user)}
    return {"permission": repo.level(user), **role, "user": person}


@in_repo.add("GET", "/contents/{path*}", "contents:read")
def get_contents(call, path):
    repo, ref = call.repo, call.query.get("ref", call.repo.default_branch)
    if not (commit := repo.git.resolve(ref)):
        raise Refusal(404, f"No commit found for the ref {ref}")
    if (content := commit.files.get(path)) is not None:
        if "raw" in call.request.headers.get("Accept", ""):
            return Response(200, content, {"Content-Type": "application/vnd.github.raw"})
        return repos.file(repo, commit.sha, path, content)
    folder = path.rstrip("/") + "/"
    inside = [name.removeprefix(folder) for name in commit.files if name.startswith(folder)]
    paths = sorted({folder + name.partition("/")[0] for name in inside})
    return found([repos.entry(repo, commit.sha, p, commit.files.get(p)) for p in paths] or None)


@in_repo.add("GET", "/branches/{name*}", "contents:read")
def get_branch(call, name):
    if not (commit := call.repo.git.refs.get(f"refs/heads/{name}")):
        raise Refusal(404, "Branch not found")
    url, required = f"{call.repo.url}/branches/{name}", call.repo.required_checks
    return {
        "name": name,
        "commit": repos.commit(call.repo, commit),
        "protected": any(branch == name for _, branch in required),
        "protection": repos.protection(required.get(("protection", name))),
        "protection_url": f"{url}/protection",
        "_links": {"self": url, "html": f"{call.repo.html_url}/tree/{name}"},
    }


@in_repo.add("GET", "/rules/branches/{name*}", "metadata:read")
def list_rules(call, name):
    names = call.repo.required_checks.get(("ruleset", name))
    return call.page([names] if names else [], lambda names: repos.checks_rule(call.repo, names))


@in_repo.add("GET", "/git/refs?/{name*}", "contents:read")
def get_ref(call, name):
    sha, url = found(call.repo.git.refs.get(f"refs/{name}")).sha, f"{call.repo.url}/git"
    target = {"type": "commit", "sha": sha, "url": f"{url}/commits/{sha}"}
    return {"ref": f"refs/{name}", "node_id": "Ref", "url": f"{url}/refs/{name}", "object": target}


@in_repo.add("GET", "/commits", "contents:read")
def list_commits(call):
    history = call.commit(call.query.get("sha", call.repo.default_branch), 404).history()
    if path := call.query.get("path"):
        history = [commit for commit in history if path in commit.changes()]
    return call.page(history, lambda commit: repos.commit(call.repo, commit))


@in_repo.add("GET", "/commits/{ref}/pulls", "pull_requests:read")
def list_pulls_of_commit(call, ref):
    """It misses a fork's commits, as GitHub's does."""
    commit = call.commit(ref)

    def brought(pull):
        own = pull.head_repo is call.repo and pull.state == "open"
        return commit in pull.brought or (own and commit in pull.tip.since(pull.base_tip))

    return call.page(filter(brought, call.repo.pulls), issues.pull)


# The look-ahead leaves a commit's checks and statuses to their own routes.
@in_repo.add("GET", "/commits/(?!.*/(?:check-runs|status|statuses)$){ref*}", "contents:read")
def get_commit(call, ref):
    commit = call.commit(ref)
    files = repos.changed_files(call.repo, commit.sha, commit.changes())
    return {**repos.commit(call.repo, commit), "files": files[:300]}


@in_repo.add("GET", r"/compare/{base*}\.\.\.{head*}", "contents:read")
def compare(call, base, head):
    repo, span = call.repo, f"compare/{base}...{head}"
    old, new = call.commit(base, 404), call.commit(head, 404)
    ahead, behind, fork_point = new.since(old), old.since(new), old.merge_base(new)
    response = Response(200, [repos.commit(repo, commit) for commit in ahead[-250:]])
    if call.query.keys() & {"page", "per_page"}:
        response = call.page(ahead, lambda commit: repos.commit(repo, commit))
    files = repos.changed_files(repo, new.sha, changes(fork_point.files, new.files))
    pages = ["html_url", "permalink_url", "diff_url", "patch_url"]
    response.body = {
        **dict.fromkeys(pages, f"{repo.html_url}/{span}"),
        "url": f"{repo.url}/{span}",
        "base_commit": repos.commit(repo, old),
        "merge_base_commit": repos.commit(repo, fork_point),
        "status": ["identical", "ahead", "behind", "diverged"][bool(ahead) + 2 * bool(behind)],
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": response.body,
        "files": files[:300] if call.number("page", 1) == 1 else [],
    }
    return response
