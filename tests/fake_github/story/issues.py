"""Issues and comments."""

from tests.fake_github import payloads
from tests.fake_github.story import atomic


class Issue:
    is_pull = False

    def __init__(self, repo, title, body, author):
        self.repo, self.github = repo, repo.github
        self.id, self.number = self.github.next_id(), len(repo.issues) + 1
        self.title, self.body, self.author = title, body, author
        self.state, self.closed_at = "open", None
        self.created_at = self.updated_at = self.github.now()
        self._comments = []
        self.changes = []
        """The fields of each update through the API."""
        self.deleted = False
        repo.issues[self.number] = self

    @property
    def html_url(self):
        return f"{self.repo.html_url}/{'pull' if self.is_pull else 'issues'}/{self.number}"

    @property
    def comments(self):
        return [comment for comment in self._comments if comment.id in self.repo.comments]

    @property
    def bot_comments(self):
        """Those written as our App or with a workflow's token."""
        logins = self.github.bot_login, "github-actions[bot]"
        return [comment for comment in self.comments if comment.user in logins]

    @atomic
    def comment(self, user, body, app=None):
        comment = Comment(self, user, body, app)
        self._comments.append(comment)
        self.repo.comments[comment.id] = comment
        self.updated_at = comment.created_at
        comment.announce("created", user)
        return comment

    @atomic
    def close(self, by="maintainer"):
        self.state = "closed"
        self.closed_at = self.updated_at = self.github.now()
        if not self.is_pull:
            self.repo.emit("issues", "closed", by, issue=payloads.issues.issue(self))

    @atomic
    def delete(self):
        self.deleted = True
        self.repo.emit("issues", "deleted", "maintainer", issue=payloads.issues.issue(self))

    @atomic
    def reopen(self):
        self.state, self.closed_at, self.updated_at = "open", None, self.github.now()


class Comment:
    def __init__(self, issue, user, body, app):
        self.issue, self.repo, self.github = issue, issue.repo, issue.github
        self.id, self.user, self.app = self.github.next_id(), user, app
        self.versions = [body]
        self.reacted = {}  # (user, content) to id
        self.created_at = self.updated_at = self.github.now()

    def __repr__(self):
        return f"<Comment by {self.user}: {self.body!r}>"

    @property
    def body(self):
        return self.versions[-1]

    @property
    def reactions(self):
        return [content for _, content in list(self.reacted)]

    @atomic
    def edit(self, body, by=None):
        changes = {"body": {"from": self.body}}
        self.versions.append(body)
        self.updated_at = self.github.now()
        self.announce("edited", by or self.user, changes=changes)

    @atomic
    def delete(self, by="maintainer"):
        del self.repo.comments[self.id]
        self.announce("deleted", by)

    def announce(self, action, sender, **fields):
        issue, comment = payloads.issues.issue(self.issue), payloads.issues.comment(self)
        self.repo.emit("issue_comment", action, sender, issue=issue, comment=comment, **fields)
