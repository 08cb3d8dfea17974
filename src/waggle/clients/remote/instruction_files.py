"""The instruction files that a team's server may set its brief beside."""

from waggle.clients.loaded_files import loaded_files
from waggle.model.loaded import LoadedFile
from waggle.repo.checkout import checkout_at
from waggle.repo.moves import tracked
from waggle.text.secrets import redact


def shared_files(client: str, folder: str) -> list[LoadedFile]:
    """Those that the client has loaded and git tracks, which the team therefore has already."""
    files = loaded_files(client, folder)
    in_git = tracked(checkout_at(folder), [each.source for each in files]) if files else ()
    return [
        file._replace(
            items=[e._replace(content=redact(e.content), words=redact(e.words)) for e in file.items]
        )
        for file in files
        if file.source in in_git
    ]
