"""The download's progress bar."""

from typing import Any

from huggingface_hub.utils.tqdm import tqdm

from waggle.embedding.shutdown import before_exit


class DownloadBar(tqdm):
    """A bar whose background thread is not ended while it writes to standard error."""

    def refresh(self, *arguments: Any, **options: Any) -> Any:
        with before_exit():
            return super().refresh(*arguments, **options)
