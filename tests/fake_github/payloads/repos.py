"""Repositories, commits, files and pushes."""

import base64
import difflib

from tests.fake_github.clock import stamp
from tests.fake_github.git import object_id
from tests.fake_github.payloads.accounts import links, node, user

LINKS = """archive assignees blobs branches collaborators comments commits compare contents
    contributors deployments downloads events forks git_commits git_refs git_tags hooks
    issue_comment issue_events issues keys labels languages merges milestones notifications pulls
    releases stargazers statuses subscribers subscription tags teams trees"""
COUNTS = """forks forks_count network_count open_issues open_issues_count size stargazers_count
    subscribers_count watchers watchers_count"""
SWITCHES = "archived disabled has_discussions has_downloads has_pages has_projects has_wiki"
NO_COMMIT = "0" * 40

MOST_LINES_OF_A_PATCH = 20_000


def repository(repo):
    return {
        **node("Repository", repo.id),
        **links(repo.url, LINKS),
        **dict.fromkeys(COUNTS.split(), 0),
        **dict.fromkeys(SWITCHES.split(), False),
        **dict.fromkeys(["description", "homepage", "language", "license", "mirror_url"]),
        **dict.fromkeys(["created_at", "updated_at"], stamp(repo.created_at)),
        "pushed_at": stamp(repo.pushed_at),
        **dict.fromkeys(["clone_url", "git_url", "ssh_url", "svn_url"], repo.clone_url),
        "name": repo.name,
        "full_name": repo.full_name,
        "owner": user(repo.github, repo.owner),
        "private": repo.private,
        "visibility": "private" if repo.private else "public",
        "fork": repo.parent is not None,
        "default_branch": repo.default_branch,
        "url": repo.url,
        "html_url": repo.html_url,
        "has_issues": repo.has_issues,
        "topics": [],
    }


def protection(required):
    if required is None:
        return {"enabled": False}
    checks = [{"context": name, "app_id": None} for name in required]
    rule = {"enforcement_level": "non_admins", "contexts": required, "checks": checks}
    return {"enabled": True, "required_status_checks": rule}


def checks_rule(repo, required):
    return {
        "type": "required_status_checks",
        "parameters": {
            "strict_required_status_checks_policy": False,
            "do_not_enforce_on_create": False,
            "required_status_checks": [{"context": name} for name in required],
        },
        "ruleset_source_type": "Repository",
        "ruleset_source": repo.full_name,
        "ruleset_id": repo.ids["ruleset"],
    }


def _person(login):
    return {"name": login, "email": f"{login}@example.com"}


def simple_commit(commit):
    return {
        "id": commit.sha,
        "tree_id": commit.tree,
        "message": commit.message,
        "timestamp": stamp(commit.date),
        "author": _person(commit.author),
        "committer": _person(commit.author),
    }


def _pointer(repo, sha):
    url, page = f"{repo.url}/commits/{sha}", f"{repo.html_url}/commit/{sha}"
    return {"sha": sha, "url": url, "html_url": page}


def commit(repo, commit):
    signed = {**_person(commit.author), "date": stamp(commit.date)}
    unsigned = dict.fromkeys(["signature", "payload", "verified_at"])
    return {
        **_pointer(repo, commit.sha),
        "node_id": f"Commit_{commit.sha}",
        "comments_url": f"{repo.url}/commits/{commit.sha}/comments",
        "author": user(repo.github, commit.author),
        "committer": user(repo.github, commit.author),
        "parents": [_pointer(repo, parent.sha) for parent in commit.parents],
        "commit": {
            "url": f"{repo.url}/git/commits/{commit.sha}",
            "author": signed,
            "committer": signed,
            "message": commit.message,
            "comment_count": 0,
            "tree": {"sha": commit.tree, "url": f"{repo.url}/git/trees/{commit.tree}"},
            "verification": {"verified": False, "reason": "unsigned", **unsigned},
        },
    }


def changed_files(repo, sha, changes):
    return [_changed_file(repo, sha, path, *versions) for path, versions in changes.items()]


def _changed_file(repo, sha, path, before, after):
    old, new = ((text or b"").decode(errors="replace").splitlines() for text in (before, after))
    patch = list(difflib.unified_diff(old, new, lineterm=""))[2:]
    added, removed = (sum(line.startswith(sign) for line in patch) for sign in "+-")
    is_binary = any(b"\0" in (text or b"") for text in (before, after))
    has_a_patch = 0 < len(patch) <= MOST_LINES_OF_A_PATCH and not is_binary
    return {
        "filename": path,
        "sha": object_id(b"blob", (before if after is None else after)),
        "status": "added" if before is None else "removed" if after is None else "modified",
        "additions": added,
        "deletions": removed,
        "changes": added + removed,
        **({"patch": "\n".join(patch)} if has_a_patch else {}),
        "blob_url": f"{repo.html_url}/blob/{sha}/{path}",
        "raw_url": f"{repo.html_url}/raw/{sha}/{path}",
        "contents_url": f"{repo.url}/contents/{path}?ref={sha}",
    }


def entry(repo, sha, path, content):
    """A row of a folder's listing; with no content, a folder."""
    url, page = f"{repo.url}/contents/{path}?ref={sha}", f"{repo.html_url}/blob/{sha}/{path}"
    return {
        "type": "dir" if content is None else "file",
        "name": path.rpartition("/")[2],
        "path": path,
        "sha": object_id(b"blob", content or b""),
        "size": len(content or b""),
        "url": url,
        "html_url": page,
        "git_url": None,
        "download_url": None,
        "_links": {"self": url, "html": page, "git": None},
    }


def file(repo, sha, path, content):
    body = {"encoding": "none", "content": ""}
    if len(content) <= 2**20:
        body = {"encoding": "base64", "content": base64.encodebytes(content).decode()}
    return entry(repo, sha, path, content) | body


def push(repo, ref, before, after, sender):
    def pushed(commit):
        added, removed, modified = [], [], []
        for path, (old, new) in commit.changes().items():
            (added if old is None else removed if new is None else modified).append(path)
        paths = {"added": added, "removed": removed, "modified": modified}
        url = f"{repo.html_url}/commit/{commit.sha}"
        return {**simple_commit(commit), **paths, "distinct": True, "url": url}

    old, new = (commit.sha if commit else NO_COMMIT for commit in (before, after))
    # Only in this event are these two times numbers.
    times = dict.fromkeys(["created_at", "pushed_at"], int(repo.created_at.timestamp()))
    return {
        "ref": ref,
        "before": old,
        "after": new,
        "created": not before,
        "deleted": not after,
        "forced": bool(before and after and before.since(after)),
        "base_ref": None,
        "compare": f"{repo.html_url}/compare/{old}...{new}",
        "commits": [pushed(c) for c in after.since(before or repo.tip())] if after else [],
        "head_commit": after and pushed(after),
        "pusher": _person(sender),
        "repository": repository(repo) | times,
    }
