"""A real repository, with the steps that people take in one."""

from itertools import count
from pathlib import Path

from tests.support import git
from waggle.repo.branches import Branches

_NUMBERS = count()


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def new(cls, path, default="main", *options):
        Path(path).mkdir(parents=True, exist_ok=True)
        git(path, "init", "-b", default, *options)
        repo = cls(path)
        repo.commit("jobs.py", "import celery\n")
        return repo

    def __call__(self, *arguments):
        return git(self.path, *arguments)

    @property
    def branches(self):
        return Branches(self.path)

    def commit(self, name="", text=""):
        number = next(_NUMBERS)
        file = self.path / (name or f"file{number}.py")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text or f"value_{number} = {number}\n")
        self("add", "-A")
        self("commit", "-m", f"Change {number}")
        return self("rev-parse", "HEAD")

    def start(self, name, *start):
        self("switch", "-c", name, *start)

    def switch(self, name):
        self("switch", name)

    def delete(self, name, then="main"):
        self.switch(then)
        self("branch", "-D", name)

    def land(self, name, how, into="main"):
        """Leaves `into` checked out. It has moved on meanwhile, unless that rules `how` out."""
        self.switch(into)
        if how != "fast-forward":
            self.commit()
        if how == "rebase":
            self("rebase", into, name)
            self.switch(into)
        if how == "squash":
            self("merge", "--squash", name)
            self("commit", "-m", "Squashed (#12)")
        elif how == "rebase at the host":
            self("cherry-pick", f"{into}..{name}")
        else:
            self("merge", "--no-ff" if how == "merge" else "--ff-only", "-m", "Landed", name)

    def clone(self, path, *options):
        self("clone", *options, self.path.as_uri(), path)
        return Repo(path)

    def publish(self, path):
        """Gives it a bare remote, as a host is."""
        self("clone", "--bare", self.path, path)
        self("remote", "add", "origin", path)
        self("fetch", "origin")
        return Repo(path)

    def worktree(self, path, *options):
        self("worktree", "add", *options, path)
        return Repo(path)


WAYS_TO_LAND = ("merge", "fast-forward", "squash", "rebase", "rebase at the host")
