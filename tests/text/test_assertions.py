"""Two sentences agree or clash only where their words leave no doubt."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waggle.text.assertions import agreement_key, assertions

CLASHES = [
    ("We decided the session timeout is 30 minutes.", "We decided the session timeout is 8 hours."),
    ("The session timeout is 30 minutes, because of the audit.", "Sessions time out after 8h"),
    ("Retry 3 times.", "Retry five times."),
    ("Staging uses port 8100", "Staging uses port 8200"),
    ("The runtime is Python 3.11", "The runtime is Python 3.13"),
    ("Uploads are limited to 500 MB", "Uploads are limited to 2 GB"),
    ("The cache is Redis", "We use Memcached for the cache"),
    ("The cache is Redis", "The cache is Hazelcast"),
    ("Orders are stored in Postgres", "We're moving orders from Postgres to MongoDB"),
    ("We use Celery for background jobs because ops runs it.", "Use Dramatiq for background jobs."),
    ("Always use pnpm.", "Always use npm."),
    ("Use pnpm, never npm.", "Use npm."),
    ("Always squash commits.", "Never squash commits."),
    ("Use Redux for state", "Don't use Redux for state"),
    ("Telemetry is enabled", "Telemetry is disabled"),
    ("The accent colour is teal", "The accent colour is purple"),
    ("セッションのタイムアウトは30分にする。", "セッションのタイムアウトは8時間にする。"),
    ("キャッシュはRedisを使う", "キャッシュはMemcached"),
]
BOTH_HOLD = [
    ("The admin session timeout is 30 minutes.", "The customer session timeout is 8 hours."),
    ("Staging uses port 8100", "Production uses port 8200"),
    ("Worker 1 retries 3 times", "Worker 2 retries 3 times"),
    ("Redis db 0 is the cache", "Redis db 1 is the broker"),
    ("Shard 1 is in Ohio", "Shard 2 is in Ohio"),
    ("Passwords have at least 8 characters", "Passwords have at most 64 characters"),
    ("The timeout is 60 minutes", "The timeout is 1 hour"),
    ("Never log card numbers", "Never log home addresses"),
    ("Never use npm", "Never use yarn"),
    ("Retry GET requests", "Do not retry failed POST requests"),
    ("We accept Visa", "We accept Mastercard"),
    ("We support Python 3.11", "We support Python 3.12"),
    ("We use Postgres", "We use Redis"),
    ("The API uses Postgres", "The API uses Redis"),
    ("The frontend is React", "The frontend is TypeScript"),
    ("The cache is Redis", "The cache is LRU"),
    ("The database is Postgres", "The database is PostgreSQL."),
    ("Use Jest for tests", "Use Playwright for tests"),
    ("Use Sphinx for docs", "Use Mermaid for docs"),
    ("Docs are written in English", "Docs are written in Markdown"),
    ("The driver runs on Linux", "The driver runs on Windows"),
    ("We export to CSV", "We export to JSON"),
    ("The timeout in this package is 5 seconds", "The timeout in this package is 60 seconds"),
    ("The build took 5 minutes", "The build took 9 minutes"),
    ("購入者のセッションは30日", "管理画面のセッションは1時間"),
]
AGREE = [
    ("The cache is Redis", "the cache is redis."),
    ("The cache is Redis", "We chose Redis for the cache."),
    ("We decided that the cache uses Redis.", "Use Redis as the cache"),
    ("Never commit to main", "Don't commit to main!"),
    ("キャッシュはRedisです。", "キャッシュはRedisにする"),
]
DIFFER = [
    ("Run lint before tests", "Run lint after tests"),
    ("The API calls the worker", "The worker calls the API"),
    ("Only admins deploy", "Admins deploy"),
    ("Ignore .env", "Ignore env"),
    ("Compare with ==", "Compare with !="),
    ("Use '' for strings", 'Use "" for strings'),
    ("We follow plan A", "We follow plan"),
    ("The offset is -5", "The offset is 5"),
    ("The cache is Redis", "Is the cache Redis?"),
    ("The cache is Redis", "The cache is Redis, because ops runs it"),
]


def clash(one, other):
    pairs = ((a, b) for a in assertions(one) for b in assertions(other))
    return any(a.topic == b.topic and a.contradicts(b) for a, b in pairs)


@pytest.mark.parametrize(("one", "other"), CLASHES)
def test_one_topic_with_two_values_is_a_clash(one, other):
    assert (clash(one, other), clash(other, one)) == (True, True)
    assert agreement_key(one) != agreement_key(other)


@pytest.mark.parametrize(("one", "other"), BOTH_HOLD + AGREE + DIFFER)
def test_look_alikes_that_can_both_hold_are_none(one, other):
    assert not clash(one, other)


@pytest.mark.parametrize(("one", "other"), AGREE + DIFFER)
def test_agreement_overlooks_only_the_manner_of_saying(one, other):
    assert (agreement_key(one) == agreement_key(other)) == ((one, other) in AGREE)


WORDS = sorted({word for pair in CLASHES + BOTH_HOLD + DIFFER for word in " ".join(pair).split()})
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=7).map(" ".join)


@given(TEXTS, TEXTS)
def test_a_verdict_is_the_same_from_either_side(one, other):
    assert clash(one, other) == clash(other, one)
    assert agreement_key(one) == agreement_key(f" {one} ".replace(" ", "  "))
