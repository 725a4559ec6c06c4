"""Chooses the sandbox for pull requests' code, from the operator's settings."""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from drci.matrix.sandbox import SYSTEM_PATH, Sandbox
from drci.model import UserError

if TYPE_CHECKING:
    from drci.settings import Settings


def sandbox_for(settings: "Settings") -> Sandbox:
    """The operator's wrapper, else bubblewrap, else no sandbox where the operator allows that."""
    if settings.sandbox_command:
        return Sandbox("command", _wrapper(settings.sandbox_command))
    for path in settings.sandbox_paths:
        if not path.exists():
            raise UserError(f"DRCI_SANDBOX_PATHS: {path} does not exist; create or remove it")
    visible = [str(path.absolute()) for path in settings.sandbox_paths]
    sandbox = Sandbox("bubblewrap", [shutil.which("bwrap") or ""], visible, _secrets(settings))
    if not (problem := _problem_with(sandbox)):
        return sandbox
    if settings.unsafe_run_without_sandbox:
        return Sandbox("unsafe")
    raise UserError(
        f"no sandbox for pull requests' code ({problem}); install bubblewrap, set "
        "DRCI_SANDBOX_COMMAND, or accept the risk with DRCI_UNSAFE_RUN_WITHOUT_SANDBOX=true"
    )


def _wrapper(command: str) -> list[str]:
    try:
        program, *arguments = shlex.split(command)
    except ValueError:
        raise UserError("DRCI_SANDBOX_COMMAND is no command; quote it as for a shell") from None
    # It may exist only on Slurm's nodes.
    return [shutil.which(program) or program, *arguments]


def _secrets(settings: "Settings") -> list[str]:
    paths = [settings.data_dir, settings.private_key_file]
    scheme, _, location = settings.database.partition(":///")
    if scheme.startswith("sqlite"):
        file = location.partition("?")[0].removeprefix("file:")
        paths += [Path(file), Path(unquote(file))]
    return [str(path.resolve()) for path in paths if path]


def _problem_with(sandbox: Sandbox) -> str | None:
    if not sandbox.command[0]:
        return "bwrap is not on PATH"
    with tempfile.TemporaryDirectory() as folder:
        try:
            argv = sandbox.wrap([sys.executable, "-I", "-c", ""], folder, with_gpus=False)
            tried = subprocess.run(
                argv, env={"PATH": SYSTEM_PATH}, capture_output=True, text=True, timeout=60
            )
        except OSError as error:
            return str(error)
        except subprocess.TimeoutExpired:
            return "bwrap did not finish"
    return (" ".join(tried.stderr.split()) or "bwrap failed") if tried.returncode else None
