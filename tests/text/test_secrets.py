import re
import string
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.text.secret_cases import cases
from waggle.text.secrets import redact
from waggle.text.secrets.patterns import for_the_browser
from waggle.text.terms import content_terms, index_terms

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
        "AWS_SECRET_ACCESS_KEY=/{}",
        "API_TOKEN_STAGING={}",
        "ＡＰＩ＿ＴＯＫＥＮ＝{}",
        "api_key: str = '{}'",
        "headers['X-Api-Key'] = '{}'",
        '{{\\"api_key\\": \\"{}\\"}}',
        "- name: DB_PASSWORD\n  value: {}",
        "<password>{}</password>",
        "**Password**: `{}`",
        "| password | {} |",
        "Server=db;Uid=app;Pwd={};",
        "mysql -uroot -p{} shop",
        "docker login -u me -p {}",
        "CREATE USER app WITH PASSWORD '{}'",
        "https://{}@example.com/team/shop",
        "https://discord.com/api/webhooks/123/{}",
        "password is “{}”",
        "数据库密码是{}",
        "비밀번호는 {} 입니다",
        "пароль: {}",
        "dckr_pat_{}",
        "log line\\nghp_{}",
        "keep <private>{}</private> out",
    ],
)
@settings(max_examples=15)
@given(value=values)
def test_secrets_are_removed_and_redacting_twice_changes_nothing(template, value):
    redacted = redact(template.format(value))
    assert value[:8] not in redacted
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "template",
    ["here is the token:\n{}", "the API key for staging is {}", "?sig={}&a=1", "keys: {0} {0} {0}"],
)
def test_a_generated_value_near_a_name_is_removed(template):
    value = "Zq7xK2mP" + "v9Lw4Rt8" * 3
    assert redact(template.format(value)) == template.format("[redacted]")


@pytest.mark.parametrize("value", ["$ecr3tPa55", "FAKE_TOKEN_123456", "%Xk29sjdk", "x7" * 9000])
def test_a_value_is_removed_whole_though_it_starts_like_a_reference(value):
    assert redact(f"PASSWORD={value} and on") == "PASSWORD=[redacted] and on"


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("ENV API_TOKEN {}", "Xk29fjQw84"),
        ("I changed the root password to {}.", "Xk29fjQw83"),
        ("The wifi password is {}", "blue-kettle-moon"),
        ("postgres://app:{}@db/shop", "p@ss/w0rd"),
    ],
)
def test_a_short_secret_is_known_by_its_place(template, value):
    assert redact(template.format(value)) == template.format("[redacted]")


@pytest.mark.parametrize("text", ["db:\r\n  password: {}\r\n  port: 1", "- db_pass: {}"])
def test_a_password_in_a_line_of_settings_is_removed_though_it_is_a_word(text):
    assert redact(text.format("swordfish")) == text.format("[redacted]")


PIECES = [
    *"=:\"' \n/@$",
    "token",
    "password",
    "key",
    "Zq7xK2mPv9Lw4Rt8Yb3N",
    "://",
    "は",
    "<private>",
]


@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=20).map("".join)))
def test_any_text_is_only_cut_and_never_changed(text):
    kept = re.split(r"\[redacted]|\[private]", redact(text))
    assert re.fullmatch(".+".join(map(re.escape, kept)), text, re.DOTALL)
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "Rotate the API token monthly",
        "The password is hashed with argon2id",
        "The token is short-lived; secret: never logged",
        "max_tokens=4096 and token = get_token()",
        "token = lexer.next",
        "Pass the password to argon2id",
        "About the password: hashed, never logged",
        "password: at least 12 characters",
        "export API_TOKEN=$API_TOKEN",
        "password = os.environ['DB_PASSWORD']",
        "postgres://app:${PASSWORD}@db",
        "git@example.com:team/shop.git at commit 4f2a9c81d3e5b7a6c0f1e2d3c4b5a69788796a5b",
        "Use sk-learn-compatible-estimators-only",
        "PRIMARY_KEY = order_id",
        "The token is base64url-encoded",
        "Token refresh was mended in 4f2a9c81d3e5b7a6c0f1e2d3c4b5a69788796a5b",
        "The key logic is in src/Auth2/RefreshTokenProviderFactory",
        "token_budget=4096, TOKEN_URL=https://example.com/token",
        "http://localhost:8080/users/a@b",
        "toolu_01Zq7xK2mPv9Lw4Rt8Yb3Nc6",
    ],
)
def test_talk_about_secrets_is_kept(text):
    assert redact(text) == text


def test_every_case_loses_its_secrets_and_nothing_else():
    listed = cases("tuning")
    expected = [
        reduce(lambda text, secret: text.replace(secret, "[redacted]"), each.secrets, each.text)
        for each in listed
    ]
    assert len(listed) > 400
    assert [redact(each.text) for each in listed] == expected
    assert list(map(redact, expected)) == expected


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Wrap them in `<private>`. We use Postgres.", None),
        ("Between `<private>` and `</private>`. We use Postgres.", None),
        ("Write `<private>…</private>`. We use Postgres.", None),
        ('The "<private>" mark works. We use Postgres.', None),
        ("Use <private> tags. We use Postgres.", None),
        ("<private>タグで囲む。DBはPostgres。", None),
        ("It logs `uid: <private> ok`. We use Postgres.", None),
        ("```\nuid: <private> ok\n```\nWe use Postgres.", None),
        ("`<private>` hides <private>kestrel</private> well", "`<private>` hides [private] well"),
        ("`HOST=<private>kestrel</private>` is set", "`HOST=[private]` is set"),
        ("```\n<private>\nkestrel\n</private>\n```", "```\n[private]\n```"),
        ("it`s <private>kes`trel</private> now", "it`s [private] now"),
        ("<private>a <private>b</private> kestrel</private> c", "[private] c"),
        ("＜PRIVATE＞kestrel</ private> c", "[private] c"),
        ("`a` then <private>kestrel, never closed `b`", "`a` then [private]"),
    ],
)
def test_a_private_tag_hides_its_passage_unless_it_is_only_spoken_of(text, kept):
    assert redact(text) == (kept or text)


def test_an_id_is_not_redacted_for_looking_random():
    token = "Zq7xK2mP" + "v9Lw4Rt8" * 3
    assert redact(token) == "[redacted]"
    assert redact(token, guess=False) == token


@given(st.text(), st.sampled_from(["[redacted]", "[private]", "[deleted]"]))
def test_a_marker_is_no_term(text, marker):
    assert index_terms(f"{marker} {text} {marker}") == index_terms(f" {text} ")
    assert content_terms("a private repository, redacted") == ["privat", "repositori", "redact"]


def test_the_patterns_keep_to_what_javascript_reads_the_same():
    shared = for_the_browser()
    sources = [*shared["patterns"].values()]
    sources += [
        r.get(key, "")
        for r in shared["rules"]
        for key in ("find", "within", "unless_after", "only_after")
    ]
    for source in sources:
        outside_classes = re.sub(r"\[(?:\\.|[^\]])+\]|\\.", "x", source.removeprefix("(?i)"))
        assert not re.search(r"[.$]|\(\?[^:=!<]|[*+?}]\+", outside_classes), source
        assert not re.search(r"\\[Aa]", source.replace("\\\\", "")), source
