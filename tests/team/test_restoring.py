from tests.clients.support import command
from waggle.engine.admin.tenancy import key_for, revoke_key


def test_a_key_that_was_revoked_after_the_backup_stays_revoked(team):
    revoked, good = team.key(), team.key()
    command("backup", "before.db")
    revoke_key(team.admin, key_for(team.admin, revoked).id, "test", "")
    command("restore", "before.db", "--yes")
    answers = [team.request(each, "GET", "/api/session").status_code for each in (revoked, good)]
    assert answers == [401, 200]
