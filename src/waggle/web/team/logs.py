"""One JSON object a line, with no memory's text and no key."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime
from pathlib import Path

from waggle.text.secrets import redact

_OWN = ("waggle", "uvicorn")


class JsonFormatter(logging.Formatter):
    """Formats a line. Exceptions and libraries may quote data, so they give only their place."""

    def format(self, record: logging.LogRecord) -> str:
        own = record.name.partition(".")[0] in _OWN
        line = {
            "timestamp": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname,
            "logger": record.name,
            "message": redact(record.getMessage()) if own else f"{record.filename}:{record.lineno}",
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            line["exception"] = type(error).__name__
            line["stack"] = [
                f"{Path(frame.filename).name}:{frame.lineno} {frame.name}"
                for frame in traceback.extract_tb(error.__traceback__)
            ]
        return json.dumps(line)


def log_as_json(level: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("waggle").setLevel(level.upper())
