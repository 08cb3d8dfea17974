"""Checks an installation, from the command's path to the model."""

from collections.abc import Iterator
from dataclasses import replace

from waggle.clients.description import SetupTarget
from waggle.clients.doctor import capture, configs, machine, project, secrets, store
from waggle.clients.doctor.finding import Finding
from waggle.model.errors import WaggleError
from waggle.settings import Settings, config_path


def _findings(place: SetupTarget, *, thorough: bool = False) -> Iterator[Finding]:
    settings = None
    yield from machine.command(place.launch)
    try:
        settings = Settings.load()
        yield from capture.consent(settings)
    except WaggleError as error:
        yield Finding("settings", "problem", str(error), f"Edit {config_path()}, or the variable.")
    yield from configs.clients(place, settings)
    if settings:
        yield machine.handshake(place.launch)
        if settings.url:
            yield store.team_server(settings)
        else:
            yield from store.model_and_store(settings)
        yield from project.this_folder(settings)
        # Before the hooks, whose mend stores the turns that wait.
        yield from secrets.stored_secrets(settings, thorough=thorough)
    yield from capture.hooks(settings)


def examine(place: SetupTarget, *, fix: bool = False) -> list[Finding]:
    """Runs the checks. With `fix`, it first does the safe mends and says what it did."""
    findings = list(_findings(place, thorough=fix))
    done = []
    for finding in findings if fix else ():
        if finding.fix:
            try:
                finding.fix()
            except WaggleError as error:
                done.append(replace(finding, message=f"Not fixed: {error}", fix=None))
            else:
                done.append(Finding(finding.check, "fixed", finding.message))
    return [*done, *_findings(place)] if done else findings
