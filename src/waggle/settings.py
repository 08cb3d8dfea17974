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
LOCAL = "local"
"""As the team server's URL, it means this machine's own store."""
CONFIG_BYTES = 1_000_000
_MOST_DOTS = 1000
_TEXTS_AND_COMMENTS = re.compile(
    r"'''(?s:.*?)(?:'{3,5}|\Z)|'[^'\n]*+'?|#.*"
    r'|"""(?s:\\.|.)*?(?:"{3,5}|\Z)|"(?:[^"\\\n]|\\.)*+"?'
)
_PREFIX = "waggle_"

Addresses = Annotated[tuple[str, ...], "separated by commas, since they hold colons"]


def waggle_home() -> Path:
    return Path.home() / ".waggle"


def config_path() -> Path:
    return waggle_home() / "config.toml"


def hooks_path() -> Path:
    return waggle_home() / "hooks.db"


def field_name(key: str) -> str:
    """A key may be written in any letter case, with or without its prefix."""
    return key.lower().replace("-", "_").removeprefix(_PREFIX)


def expanded(path: str) -> Path:
    """A path with `~` and variables, as a shell would read it."""
    return Path(os.path.expanduser(os.path.expandvars(path)))  # noqa: PTH111 (Path's may raise)


def name_socks_version() -> None:
    """Desktops export their proxy as `socks://`, which httpx refuses."""
    for name, value in list(os.environ.items()):
        if name.lower().endswith("_proxy") and value.lower().startswith("socks://"):
            os.environ[name] = f"socks5h{value[len('socks') :]}"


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
    capture: Literal["on", "transcripts", "off"] = "on"
    capture_scripts: bool = False
    auto_distill: bool = False
    exclude: tuple[str, ...] = ()
    pauses: tuple[str, ...] = ()

    # A laptop that uses a team's server.
    url: str = ""
    api_key: str = field(default="", repr=False)

    # The team's server.
    transport: Literal["stdio", "http"] = "stdio"
    http_host: str = "127.0.0.1"
    http_port: int = 8080
    public_url: str = ""
    oauth_client_documents: bool = True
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

    @property
    def store_name(self) -> str:
        """Tells this store and tenant from any other, so that a waiting turn reaches its own."""
        store = [self.neo4j_uri, self.neo4j_database]
        store = store if self.backend == "neo4j" else [str(self.db_path.absolute())]
        return " ".join(
            filter(None, (*([self.url] if self.url else store), self.default_tenant_id))
        )

    @classmethod
    def load(cls, environment: Mapping[str, str] = os.environ, **defaults: str) -> "Settings":
        """Reads the settings. Raises `SettingsError` for a broken file or a wrong value."""
        from_environment = {
            key: value for key, value in environment.items() if key.lower().startswith(_PREFIX)
        }
        # A relative path in the file must name the same place from every project's folder.
        sources = ((defaults, Path()), (_read_config(), waggle_home()), (from_environment, Path()))
        given = {
            field_name(key): (value, base)
            for source, base in sources
            for key, value in source.items()
            if not (isinstance(value, str) and not value.strip())
        }
        return cls(
            **{
                each.name: _convert(each.name, each.type, *given[each.name])
                for each in fields(cls)
                if each.name in given
            }
        )


def _read_config() -> dict[str, Any]:
    path = config_path()
    try:
        if path.stat().st_size > CONFIG_BYTES:
            raise SettingsError(f"{path} is over {CONFIG_BYTES:,} bytes. Shorten it.")
        text = path.read_text(encoding="utf-8-sig")
        # No setting has one, and a dotted key takes memory with the square of its length.
        if _TEXTS_AND_COMMENTS.sub("", text).count(".") > _MOST_DOTS:
            raise ValueError("it has keys with dots")
        config = tomllib.loads(text)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise SettingsError(f"{path} cannot be read. Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise SettingsError(
            f"{path} is not TOML: {error}. Write lines like key = 'text', with single quotes "
            "around a Windows path."
        ) from error
    _check_keys(config)
    return config


def _check_keys(config: Mapping[str, object]) -> None:
    """Refuses unknown keys: a mistyped `exclude` or `db_path` must not pass for none at all."""
    known, seen = [each.name for each in fields(Settings)], set()
    for key, value in config.items():
        if (name := field_name(key)) in seen:
            raise SettingsError(f"{config_path()} sets {name} twice. Remove one.")
        seen.add(name)
        if name in known:
            continue
        from difflib import get_close_matches

        close = get_close_matches(name[:50], known, 1)
        mend = f"Did you mean {close[0]}?" if close else "Remove it."
        if isinstance(value, dict):
            mend = "Settings stand at the top, without a [section]."
        raise SettingsError(f"{config_path()} has {key[:50]!r}, which is no setting. {mend}")


def _convert(name: str, kind: object, value: object, base: Path) -> Any:
    key = f"{_PREFIX}{name}".upper()
    if kind is Addresses or get_origin(kind) is tuple:
        separator = "," if kind is Addresses else os.pathsep
        items = value.split(separator) if isinstance(value, str) else value
        if not isinstance(items, list):
            raise SettingsError(f'{key} in {config_path()} must be a list, such as ["a", "b"].')
        return tuple(filter(None, (_text(key, each) for each in items)))
    if kind not in (str, Path, Path | None):
        return _validated(key, kind, value)
    text = _text(key, value)
    if kind is not str:
        return base / expanded(text)
    return "" if name == "url" and text.lower() == LOCAL else text


def _validated(key: str, kind: object, value: object) -> Any:
    """Reads a switch, a number or a choice. Pydantic's core imports in a quarter of its time."""
    from pydantic_core import SchemaValidator, ValidationError
    from pydantic_core import core_schema as schemas

    schema: schemas.CoreSchema
    if kind is bool:
        schema, mend = schemas.bool_schema(), "on or off, or true or false"
    elif kind is int:
        schema, mend = schemas.int_schema(gt=0, lt=10**12), "a whole number above 0"
    else:
        schema, mend = schemas.literal_schema(list(get_args(kind))), " or ".join(get_args(kind))
        if "off" in get_args(kind):
            spelled = ("off", "on").__getitem__
            switch = schemas.no_info_after_validator_function(spelled, schemas.bool_schema())
            schema = schemas.union_schema([schema, switch])
    try:
        return SchemaValidator(schema).validate_python(str(value).strip().lower())
    except ValidationError:
        raise SettingsError(f"{key} is {value!r:.50}. Set it to {mend}.") from None


def _text(key: str, value: object) -> str:
    if not isinstance(value, str):
        raise SettingsError(f"{key} in {config_path()} must be text. Put it in quotes.")
    # In double quotes, TOML reads the path C:\new\temp as a line break and a tab.
    if re.search(r"[\x00-\x1f]", text := value.strip()):
        raise SettingsError(
            f"{key} holds a control character. In {config_path().name}, put text with "
            "backslashes in single quotes."
        )
    return text
