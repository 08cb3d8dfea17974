"""Settings come from the environment, then from `~/.waggle/config.toml`, then from defaults."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from waggle.model.errors import SettingsError
from waggle.model.records import DEFAULT_TENANT

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_PREFIX = "waggle_"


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
    backend: Literal["sqlite"] = "sqlite"
    startup_mode: Literal["normal", "fast", "strict"] = "normal"
    log_level: Literal["debug", "info", "warning", "error"] = "warning"
    default_tenant_id: str = DEFAULT_TENANT
    capture: Literal["on", "off"] = "on"
    exclude: tuple[str, ...] = ()
    pauses: tuple[str, ...] = ()

    @classmethod
    def load(cls, environment: Mapping[str, str] = os.environ) -> "Settings":
        """Raises `SettingsError` for a file that does not parse or a value that is not allowed."""
        from_environment = {
            key: value for key, value in environment.items() if key.lower().startswith(_PREFIX)
        }
        given = {
            field_name(key): value
            for source in (_read_config(), from_environment)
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
    if get_origin(kind) is tuple:
        items = value.split(os.pathsep) if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(each, str) for each in items):
            raise SettingsError(f'{key} in {config_path()} must be a list, such as ["a", "b"].')
        return tuple(filter(None, map(str.strip, items)))
    if not isinstance(value, str):
        raise SettingsError(f"{key} in {config_path()} must be text. Put it in quotes.")
    text = value.strip()
    if kind is Path:
        return Path(text).expanduser()
    if get_origin(kind) is Literal:
        if text.lower() not in get_args(kind):
            raise SettingsError(f"{key} is {text!r}. Set it to {' or '.join(get_args(kind))}.")
        return text.lower()
    return text
