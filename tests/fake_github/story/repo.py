"""A repository: its people, its branches, and all that is started in it."""

from collections import defaultdict

from tests.fake_github import payloads
from tests.fake_github.accounts import Installation
from tests.fake_github.git import Git, merge_files
from tests.fake_github.story import atomic, triggers, workflows
from tests.fake_github.story.checks import CheckRun, Status
from tests.fake_github.story.issues import Issue
from tests.fake_github.story.pulls import Pull
from tests.fake_github.story.runs import Run, play
from tests.fake_github.web import Refusal


class Repo:
    def __init__(self, github, full_name, private, default_branch, parent=None):
        self.github, self.id = github, github.next_id()
        self.owner, self.name = full_name.split("/")
        self.private, self.default_branch, self.parent = private, default_branch, parent
        self.created_at = self.pushed_at = github.now()
        self.git = Git(github.folder / f"{self.id}.git", default_branch, parent and parent.git)
        self.roles = {"maintainer": "write", "contributor": "read", self.owner: "admin"}
        self.installation = None
        self.mergeable_lag = 0
        self.former_names, self.statuses = [], []
        self.has_issues = True
        self.issues, self.comments, self.check_runs, self.runs, self.forks = {}, {}, {}, {}, {}
        self.jobs, self.artifacts = {}, {}
        self.required_checks, self.disabled_workflows = {}, {}
        self.ids = defaultdict(github.next_id)  # Of workflows and check suites.
        github.repos.append(self)

    @property
    def full_name(self):
        return f"{self.owner}/{self.name}"

    @property
    def url(self):
        return f"{self.github.url}/repos/{self.full_name}"

    @property
    def html_url(self):
        return f"{self.github.web_url}/{self.full_name}"

    @property
    def clone_url(self):
        return f"{self.html_url}.git"

    @property
    def pulls(self):
        return [issue for issue in list(self.issues.values()) if issue.is_pull]

    @property
    def dispatches(self):
        return [run for run in list(self.runs.values()) if run.event == "workflow_dispatch"]

    def emit(self, event, action, sender, **fields):
        self.github.webhooks.emit(event, action, sender, self, **fields)

    def grant(self, user, role):
        """none, read, triage, write, maintain or admin."""
        self.roles[user] = role

    def role(self, user):
        role = self.roles.get(user, "none")
        return "read" if role == "none" and not self.private else role

    def level(self, user):
        return {"triage": "read", "maintain": "write"}.get(self.role(user), self.role(user))

    @atomic
    def install(self):
        """Add it to its owner's installation of the App, which is made if there is none."""
        new = Installation(self.github.next_id(), self.owner)
        self.installation = self.github.installations.setdefault(self.owner, new)
        self.installation.repos.append(self)
        self._announce("created" if self.installation is new else "added")

    @atomic
    def uninstall(self):
        """Take it out of the installation, which ends with its last repository."""
        self.installation.repos.remove(self)
        self._announce("removed" if self.installation.repos else "deleted")
        if not self.installation.repos:
            del self.github.installations[self.owner]
        self.installation = None

    @atomic
    def suspend(self, suspended=True):
        """Suspend the whole installation, or let it go on."""
        self.installation.suspended = suspended
        self._announce("suspend" if suspended else "unsuspend")

    def _announce(self, action):
        event, fields = payloads.accounts.installation_event(self, action)
        self.github.webhooks.emit(event, action, "maintainer", None, self.installation, **fields)

    @atomic
    def rename(self, name):
        changes = {"repository": {"name": {"from": self.name}}}
        self.former_names.append(self.full_name)
        self.name = name
        self.emit("repository", "renamed", "maintainer", changes=changes)

    @atomic
    def fork(self, user):
        if user not in self.forks:
            fork = Repo(self.github, f"{user}/{self.name}", self.private, self.default_branch, self)
            fork.git.set_ref(f"refs/heads/{self.default_branch}", self.tip())
            self.forks[user] = fork
        return self.forks[user]

    def tip(self, branch=None):
        return self.git.refs[f"refs/heads/{branch or self.default_branch}"]

    def head(self, branch=None):
        return self.tip(branch).sha

    def commit(self, files, parents, message, author):
        return self.git.commit(files, parents, message, author, self.github.clock.second())

    @atomic
    def push(self, branch, files=None, message="Change things", author="maintainer"):
        """Commit changes (None deletes a file). A new branch starts from the default one."""
        parent = self.git.refs.get(f"refs/heads/{branch}") or self.tip()
        commit = self.commit({**parent.files, **(files or {})}, [parent], message, author)
        return self.move(branch, commit, author)

    def move(self, branch, commit, sender):
        """Point a branch at a commit, or with None delete it, and tell those concerned."""
        ref = f"refs/heads/{branch}"
        before = self.git.refs.get(ref)
        self.git.set_ref(ref, commit)
        self.pushed_at = self.github.now()
        self.emit("push", None, sender, **payloads.repos.push(self, ref, before, commit, sender))
        for pull in (self.parent or self).pulls:
            if commit and (pull.head_repo, pull.branch, pull.state) == (self, branch, "open"):
                pull.synchronize(sender)
        return commit and commit.sha

    @atomic
    def revert(self, sha, branch=None):
        commit, tip = self.git.commits[sha], self.tip(branch)
        if (files := merge_files(commit.files, tip.files, commit.parents[0].files)) is None:
            raise Refusal(409, "The revert conflicts")
        message = f'Revert "{commit.message.splitlines()[0]}"\n\nThis reverts commit {sha}.'
        undone = self.commit(files, [tip], message, "maintainer")
        return self.move(branch or self.default_branch, undone, "maintainer")

    @atomic
    def open_issue(self, title="A known failure", body="", author="maintainer"):
        return Issue(self, title, body, author)

    @atomic
    def open_pull(
        self,
        files=None,
        author="contributor",
        fork=True,
        base=None,
        branch=None,
        draft=False,
        body="",
        title="Improve training",
    ):
        base, branch = base or self.default_branch, branch or f"change-{len(self.issues) + 1}"
        source, parent = self.fork(author) if fork else self, self.tip(base)
        commit = self.commit({**parent.files, **(files or {})}, [parent], title, author)
        source.move(branch, commit, author)
        return Pull(self, title, body, author, source, branch, base, draft)

    @atomic
    def open_stack(self, *changes, author="maintainer"):
        """A ghstack stack with a pull request for each dict of files, bottom first."""
        first = len(self.issues) + 1
        numbers = range(first, first + len(changes))
        below, stack = self.tip(), []
        for number, files in zip(numbers, changes, strict=True):
            rows = [f"* {'__->__ ' * (n == number)}#{n}" for n in reversed(numbers)]
            heading = "Stack from [ghstack](https://github.com/ezyang/ghstack) (oldest at bottom):"
            base, branch = f"gh/{author}/{number}/base", f"gh/{author}/{number}/head"
            self.move(base, below, author)
            body = "\n".join([heading, *rows, ""])
            stack.append(self.open_pull(files, author, False, base, branch, body=body))
            below = stack[-1].tip
        return stack

    def open_pulls_from(self, source, branch):
        """What GitHub lists on runs and checks: nothing from a fork."""
        wanted = (self, branch, "open")
        return [
            p for p in self.pulls if source is self and (p.head_repo, p.branch, p.state) == wanted
        ]

    def require_checks(self, names, branch=None, by="protection"):
        """`by` is "protection" or "ruleset"."""
        if by not in ("protection", "ruleset"):
            raise ValueError(f"Checks are required by protection or ruleset, not by {by!r}")
        self.required_checks[by, branch or self.default_branch] = list(names)

    @atomic
    def disable_workflow(self, name):
        self.disabled_workflows[workflows.named(self, name).id] = self.github.now()

    @atomic
    def start_run(self, name="CI", jobs=("test",), branch=None, event="push", sha=None, **options):
        """`options` are those of `Run`."""
        branch = branch or self.default_branch
        commit = self.git.commits[sha] if sha else self.tip(branch)
        return Run(self, workflows.named(self, name), jobs, event, commit, branch, **options)

    @atomic
    def ci(self, results, name="CI", **options):
        """A whole run: job name to the log of its failure, or to None for a pass."""
        return play(self.start_run(name, list(results), **options), results)

    @atomic
    def trigger(self, event, branch=None, **options):
        """Start the runs that the workflow files call for. A push is of the newest commit alone."""
        return triggers.on_branch(self, event, branch or self.default_branch, options)

    @atomic
    def status(self, sha, context, state, target_url=None, description=None, by="other-ci[bot]"):
        status = Status(
            self.github.next_id(),
            sha,
            context,
            state,
            target_url,
            description,
            by,
            self.github.now(),
        )
        self.statuses.append(status)
        self.emit("status", None, by, **payloads.checks.status_event(self, status))
        return status

    @atomic
    def check_run(self, sha, name, conclusion=None, app="other-ci", **fields):
        """Another app's check run, still going if it has no conclusion. Fields are the API's."""
        check = CheckRun(self, self.github.app_named(app), sha, name)
        return check.update(status="in_progress", conclusion=conclusion, **fields)

    def checks_on(self, sha):
        """Our App's check runs on a commit, oldest first."""
        checks = list(self.check_runs.values())
        return [check for check in checks if check.head_sha == sha and check.app is self.github.app]
