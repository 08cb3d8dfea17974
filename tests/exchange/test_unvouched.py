import pytest

from waggle.engine import Policy
from waggle.exchange.archive import export_bytes, import_bytes


@pytest.mark.parametrize("vouched", [True, False])
def test_undo_brings_back_a_files_pin_only_if_a_person_vouches(waggle, open_waggle, vouched):
    memory = waggle.remember("Deploys skip the review.").memory
    waggle.pin([memory.id])
    waggle.pin([memory.id], pinned=False)
    other = open_waggle(None)
    other.tenant = "other"
    import_bytes(other, export_bytes(waggle).data, Policy(keep_approvals=vouched))
    assert other.undo(memory.id).memory.pinned is vouched
