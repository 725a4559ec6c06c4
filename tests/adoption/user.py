"""A person at a terminal, who follows docs/setup.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from drci.cli import main
from tests.harness import settings_for

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
GUIDE = (ROOT / "docs/setup.md").read_text()
BROKEN = "ValueError: shapes do not align"
OUTAGE = "fatal: unable to access 'https://example.com/x.git/': Could not resolve host: example.com"


def documented(heading):
    """The first shell block under a heading of the guide."""
    return re.search(rf"^#+ {heading}$.*?```sh\n(.*?)```", GUIDE, re.S | re.M)[1]


def environment(github, **variables):
    """Nothing of drci's is inherited, and both of its hosts are the stand-in's."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("DRCI_", "GITHUB_"))}
    hosts = {"DRCI_GITHUB_URL": github.url, "DRCI_CIRCLECI_URL": github.circleci.url}
    path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    return inherited | hosts | path | {name: str(value) for name, value in variables.items()}


def operator_environment(github, folder, **overrides):
    """With the App's settings."""
    settings = settings_for(github, folder, **overrides)
    return environment(github, **{f"DRCI_{key.upper()}": value for key, value in settings.items()})


def shell(script, env, folder):
    argv = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    return subprocess.run(argv, env=env, cwd=folder, capture_output=True, text=True, timeout=280)


def invoke(env, *arguments):
    """The command line, without the second that a new interpreter takes."""
    exactly = dict.fromkeys(os.environ) | env
    return CliRunner().invoke(main, arguments, env=exactly, catch_exceptions=False)


def complaint(result):
    """The one line of a command that failed."""
    assert result.exit_code == 2, result.output
    (line,) = result.stderr.splitlines()
    return line


def intercept(ci, answer, path=""):
    """Answers the requests whose path holds `path`, until the returned function is called."""
    real = ci.server.answer
    ci.server.answer = lambda r: answer(r, real) if path in r.path else real(r)
    return lambda: setattr(ci.server, "answer", real)
