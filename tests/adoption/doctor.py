"""Running `drci doctor`, and reading what it prints."""

import re

import pytest

from tests.adoption.user import environment, invoke
from tests.harness import settings_for, writes

PUBLIC = "http://127.0.0.1:1"


@pytest.fixture
def doctor(github, repo, tmp_path):
    """Runs it on a healthy App, and gives back each line's state and text by its subject."""
    healthy = settings_for(github, tmp_path, public_url=PUBLIC)
    healthy |= {"client_id": github.client_id, "client_secret": github.client_secret}
    healthy["private_key_file"].chmod(0o600)
    github.on_webhook, github.webhook_url = lambda *_: 202, f"{PUBLIC}/webhook"

    def run(*repos, path=None, **settings):
        github.flush()
        variables = {f"DRCI_{name.upper()}": v for name, v in (healthy | settings).items()}
        env = environment(github, **variables) | ({"PATH": str(path)} if path else {})
        result = invoke(env, "doctor", *repos)
        lines = [re.split(r" {2,}", line, maxsplit=2) for line in result.stdout.splitlines()]
        assert result.exit_code == any(state == "FAIL" for state, *_ in lines)
        assert not writes(github)
        return {subject: f"{state} {text}" for state, subject, text in lines}

    return run


def trouble(lines):
    (line,) = (f"{subject}: {text}" for subject, text in lines.items() if text[:2] != "ok")
    return line
