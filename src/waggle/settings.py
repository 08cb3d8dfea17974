"""Settings come from the environment, then from `~/.waggle/config.toml`, then from defaults."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from waggle.model.errors import SettingsError
from waggle.model.records import DEFAULT_TENANT

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_PREFIX = "waggle_"
_SWITCHES = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)

Addresses = Annotated[tuple[str, ...], "separated by commas, since they hold colons"]


def waggle_home() -> Path:
    return Path.home() / ".waggle"


def config_path() -> Path:
    return waggle_home() / "config.toml"


def field_name(key: str) -> str:
    """A key may be written in any letter case, with or without its prefix."""
    return key.lower().removeprefix(_PREFIX)


@dataclass(frozen=True)
class Settings:
    """Each field is set by `WAGGLE_<FIELD>`. `docs/configuration.md` describes them."""

    db_path: Path = field(default_factory=lambda: waggle_home() / "waggle.db")
    model: str = DEFAULT_MODEL
    project: str = ""
    tools: Literal["default", "all"] = "default"
    backend: Literal["sqlite", "neo4j"] = "sqlite"
    neo4j_uri: str = ""
    neo4j_username: str = ""
    neo4j_password: str = field(default="", repr=False)
    neo4j_database: str = ""
    startup_mode: Literal["normal", "fast", "strict"] = "normal"
    log_level: Literal["debug", "info", "warning", "error"] = "warning"
    default_tenant_id: str = DEFAULT_TENANT
    capture: Literal["on", "off"] = "on"
    exclude: tuple[str, ...] = ()
    pauses: tuple[str, ...] = ()

    # A laptop that uses a team's server.
    url: str = ""
    api_key: str = field(default="", repr=False)

    # The team's server.
    transport: Literal["stdio", "http"] = "stdio"
    http_host: str = "127.0.0.1"
    http_port: int = 8080
    allowed_hosts: Addresses = ()
    allowed_origins: Addresses = ()
    trusted_proxies: Addresses = ()
    tls_cert_file: Path | None = None
    tls_key_file: Path | None = None
    rate_limit_rpm: int = 120
    write_rate_limit_rpm: int = 60
    max_concurrent_requests: int = 8
    request_timeout_seconds: int = 30
    max_payload_bytes: int = 1_048_576
    retention_enabled: bool = False
    retention_days: int = 90
    retention_prune_interval_hours: int = 24

    @classmethod
    def load(cls, environment: Mapping[str, str] = os.environ, **defaults: str) -> "Settings":
        """Raises `SettingsError` for a file that does not parse or a value that is not allowed."""
        from_environment = {
            key: value for key, value in environment.items() if key.lower().startswith(_PREFIX)
        }
        given = {
            field_name(key): value
            for source in (defaults, _read_config(), from_environment)
            for key, value in source.items()
            if value != ""
        }
        return cls(
            **{
                each.name: _convert(each.name, each.type, given[each.name])
                for each in fields(cls)
                if each.name in given
            }
        )


def _read_config() -> dict[str, Any]:
    path = config_path()
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot read {path} as UTF-8 TOML: {error}. Correct it.") from error


def _convert(name: str, kind: object, value: object) -> Any:
    key = f"{_PREFIX}{name}".upper()
    if kind is Addresses or get_origin(kind) is tuple:
        separator = "," if kind is Addresses else os.pathsep
        items = value.split(separator) if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(each, str) for each in items):
            raise SettingsError(f'{key} in {config_path()} must be a list, such as ["a", "b"].')
        return tuple(filter(None, map(str.strip, items)))
    if kind is bool:
        if (switch := _SWITCHES.get(str(value).strip().lower())) is None:
            raise SettingsError(f"{key} is {value!r}. Set it to true or false.")
        return switch
    if kind is int:
        if not re.fullmatch(r"[1-9][0-9]{0,11}", str(value).strip()):
            raise SettingsError(f"{key} is {value!r}. Set it to a whole number above 0.")
        return int(str(value))
    if not isinstance(value, str):
        raise SettingsError(f"{key} in {config_path()} must be text. Put it in quotes.")
    text = value.strip()
    if kind in (Path, Path | None):
        return Path(text).expanduser()
    if get_origin(kind) is Literal:
        if text.lower() not in get_args(kind):
            raise SettingsError(f"{key} is {text!r}. Set it to {' or '.join(get_args(kind))}.")
        return text.lower()
    return text
