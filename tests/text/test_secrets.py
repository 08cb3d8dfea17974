import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waggle.text.secrets import redact

values = st.text(string.ascii_letters + string.digits, min_size=32, max_size=48).map("Zq7{}".format)


@pytest.mark.parametrize(
    "template",
    [
        "export API_TOKEN={}",
        "AWS_SECRET_ACCESS_KEY = '{}'",
        '{{"client_secret": "{}"}}',
        "password: {}",
        "the api key is {}.",
        "use token STRIPE_KEY={}",
        "tool --token {} --verbose",
        "Authorization: Bearer {}",
        "postgres://app:{}@db/orders",
        "https://example.com/?access_token={}&x=1",
        "curl -u admin:{} localhost",
        "パスワードは{}です",
        "ghp_{}",
        "sk-proj-{}",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
        "keep <private>{}</private> out",
    ],
)
@given(value=values)
def test_secrets_are_removed_and_redacting_twice_changes_nothing(template, value):
    redacted = redact(template.format(value))
    assert value[:8] not in redacted
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "Rotate the API token monthly",
        "The password is hashed with argon2id",
        "The token is short-lived; secret: never logged",
        "max_tokens=4096 and token = get_token()",
        "export API_TOKEN=$API_TOKEN",
        "password = os.environ['DB_PASSWORD']",
        "postgres://app:${PASSWORD}@db",
        "git@example.com:team/shop.git at commit 4f2a9c81d3e5b7a6c0f1e2d3c4b5a69788796a5b",
        "Use sk-learn-compatible-estimators-only",
        "PRIMARY_KEY = order_id",
    ],
)
def test_talk_about_secrets_is_kept(text):
    assert redact(text) == text
