"""The App's credentials: from the environment, or from where the set-up page stored them."""

import os
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from drci.github.app import App
from drci.github.errors import RefusedError, UnavailableError
from drci.github.manifest import NewApp
from drci.matrix.executors import check_names
from drci.model import UserError
from drci.settings import Settings, load_settings

NEEDED = ("app_id", "private_key_file", "webhook_secret")
STORED_SETTINGS, STORED_KEY = "app.env", "app.pem"


def service_settings() -> Settings:
    """Only the service reads the stored file: in a stranger's checkout it could name any host."""
    settings = load_settings()
    stored = settings.data_dir / STORED_SETTINGS
    if not settings.app_id and os.path.lexists(stored):
        settings = load_settings(stored)
        key = settings.private_key_file or settings.data_dir / STORED_KEY
        settings = settings.model_copy(update={"private_key_file": key})
    check_names(settings)
    return settings


def needs_set_up(settings: Settings) -> bool:
    return not any(getattr(settings, name) for name in NEEDED)


def app_of(settings: Settings) -> App:
    if needs_set_up(settings):
        remedy = "run `drci serve` and open its link, or check DRCI_DATA_DIR"
        folder = settings.data_dir.absolute()
        raise UserError(f"DRCI_APP_ID is not set and {folder} holds no App; {remedy}")
    if not (settings.app_id and settings.private_key_file and settings.webhook_secret):
        missing = ", ".join(
            f"DRCI_{name.upper()}" for name in NEEDED if not getattr(settings, name)
        )
        raise UserError(f"{missing} must be set; the values are on the App's settings page")
    return App(settings.github_url, settings.app_id, _key_in(settings.private_key_file))


def confirm(app: App, settings: Settings) -> str:
    """The App's page, if GitHub accepts its key."""
    try:
        return str(app.description["html_url"])
    except UnavailableError as error:
        remedy = f"check the network and DRCI_GITHUB_URL{settings.github_url_hint}"
        raise UserError(f"{error}; {remedy}") from None
    except RefusedError as error:
        remedy = "check DRCI_APP_ID, that the key is that App's, and this machine's clock"
        hint = settings.github_url_hint if error.status != 401 else ""
        raise UserError(f"GitHub refused App {app.id} ({error}); {remedy}{hint}") from None


def prepare_to_store(settings: Settings) -> None:
    """GitHub hands the key out once, so there must be a place for it before the App is made."""
    folder = settings.data_dir.absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        remedy = "set DRCI_DATA_DIR to a folder that drci can write"
        raise UserError(f"cannot write to {folder}: {error.strerror}; {remedy}") from None
    if (key := folder / STORED_KEY).exists():
        remedy = "set DRCI_APP_ID, DRCI_PRIVATE_KEY_FILE and DRCI_WEBHOOK_SECRET, or move it away"
        raise UserError(f"{key} is the key of an App whose settings are missing; {remedy}")


def store(settings: Settings, app: NewApp, public_url: str) -> None:
    values = {
        "APP_ID": app.id,
        "WEBHOOK_SECRET": app.webhook_secret,
        "CLIENT_ID": app.client_id,
        "CLIENT_SECRET": app.client_secret,
        "GITHUB_URL": settings.github_url,
        "PUBLIC_URL": public_url,
    }
    lines = "".join(f"DRCI_{name}={value}\n" for name, value in values.items())
    _write_privately(settings.data_dir / STORED_KEY, app.private_key)
    _write_privately(settings.data_dir / STORED_SETTINGS, lines)
    if not (ignore := settings.data_dir / ".gitignore").exists():
        ignore.write_text(f"{STORED_KEY}\n{STORED_SETTINGS}\n")


def _write_privately(path: Path, text: str) -> None:
    """Whole or not at all. A temporary file has mode 600 from its start."""
    with NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


def _key_in(path: Path) -> RSAPrivateKey:
    try:
        key = load_pem_private_key(path.read_bytes(), password=None)
        if isinstance(key, RSAPrivateKey):
            return key
    except OSError as error:
        remedy = "check DRCI_PRIVATE_KEY_FILE"
        raise UserError(f"cannot read {path}: {error.strerror}; {remedy}") from None
    except (ValueError, TypeError):
        pass
    raise UserError(f"{path} is no private key; set DRCI_PRIVATE_KEY_FILE to the App's .pem file")
