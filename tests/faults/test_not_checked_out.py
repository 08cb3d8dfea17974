"""A file that the repository has and the checkout leaves out is not missing."""

import pytest

from tests.repo.support import commit, write
from tests.support import git, repository
from waggle import Waggle, WaggleError
from waggle.exchange.team_folder import sync_folder

TARGETS = ["ledger/book.py", "ledger/book.py:1", "ledger"]


@pytest.fixture
def shop(tmp_path, store):
    folder = repository(tmp_path / "shop")
    for path in ("ledger/book.py", "ledger/old.py", "ledger/gone.py", "web/page.py"):
        write(folder / path, f"name = {path!r}\n")
    commit(folder)
    with Waggle(folder=folder) as waggle:
        yield folder, waggle


def warnings(waggle):
    return [a.target for m in waggle.check().changed for a in m.anchors if a.state != "intact"]


@pytest.mark.parametrize("mode", [["--cone"], ["--cone", "--sparse-index"], ["--no-cone"]])
def test_a_sparse_checkout_warns_only_of_what_is_really_gone(shop, mode):
    folder, waggle = shop
    kept = waggle.remember("Money is in cents", anchors=[*TARGETS, "ledger/old.py"]).memory
    waggle.remember("Refunds are manual", anchors=["ledger/gone.py"])
    git(folder, "mv", "ledger/old.py", "ledger/new.py")
    git(folder, "rm", "ledger/gone.py")
    commit(folder)
    git(folder, "sparse-checkout", "set", *mode, "web")
    assert not (folder / "ledger").exists()
    assert warnings(waggle) == ["ledger/gone.py"]
    assert [each.target for each in waggle.confirm(kept.id).anchors] == [*TARGETS, "ledger/new.py"]
    git(folder, "sparse-checkout", "disable")
    write(folder / "ledger/book.py", "name = 'changed'\n")
    assert sorted(warnings(waggle)) == ["ledger/book.py:1", "ledger/gone.py"]


def test_a_submodule_that_is_not_initialised_gives_no_warning(shop, tmp_path):
    folder, waggle = shop
    write(repository(tmp_path / "library") / "src/parse.py", "limit = 3\n")
    commit(tmp_path / "library")
    submodule = ("-c", "protocol.file.allow=always", "submodule")
    git(folder, *submodule, "add", tmp_path / "library", "vendor/library")
    commit(folder)
    targets = ["vendor/library/src/parse.py:1", "vendor/library/src", "vendor/library/never.py"]
    waggle.remember("The parser stops at three levels", anchors=targets)
    git(folder, *submodule, "deinit", "--all")
    assert warnings(waggle) == []
    git(folder, *submodule, "update", "--init")
    assert warnings(waggle) == ["vendor/library/never.py"]


def test_sync_writes_over_no_team_file_that_a_sparse_checkout_hides(shop):
    folder, waggle = shop
    waggle.remember("Money is in cents")
    sync_folder(waggle, "", lambda _: True)
    commit(folder)
    git(folder, "sparse-checkout", "set", "--cone", "web")
    with pytest.raises(WaggleError, match="git sparse-checkout add"):
        sync_folder(waggle, "", lambda _: True)
    git(folder, "sparse-checkout", "add", ".waggle/memories")
    assert not sync_folder(waggle, "", lambda _: True).outgoing
