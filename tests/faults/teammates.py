"""People with a clone and a home of their own."""

import json
from contextlib import chdir, contextmanager

import pytest

from tests.repo.support import command, commit
from tests.support import git, repository


class Person:
    def __init__(self, folder):
        self.folder, self.home = folder, folder.with_suffix(".home")
        self.home.mkdir()

    @contextmanager
    def at_work(self):
        with pytest.MonkeyPatch.context() as patch, chdir(self.folder):
            patch.setenv("HOME", str(self.home))
            patch.setenv("USERPROFILE", str(self.home))
            yield

    def run(self, *arguments):
        with self.at_work():
            return command(*arguments)

    def ask(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def holding(self):
        return {each["content"]: each["status"] for each in self.ask("list")["memories"]}

    def share(self):
        done = self.run("sync", "--yes")
        assert done.exit_code == 0
        commit(self.folder)
        return done.stdout

    def pull(self, other):
        git(self.folder, "pull", "--no-rebase", "--no-edit", other.folder, "main")


def cloner(folder):
    """Makes a repository, and returns a function that gives a new person a clone."""
    repository(folder / "origin")

    def clone(name, source="origin"):
        git(folder, "clone", source, name)
        return Person(folder / name)

    return clone
