"""Names that are alternatives to each other, so that a project takes one of a kind for a job."""

from waggle.text.terms import word_terms

# A project takes one of each of these kinds, whether or not a sentence names the job.
_ONE_A_PROJECT = (
    "npm pnpm yarn bun",
    "poetry uv pipenv pdm hatch",
    "maven gradle",
    "tabs spaces",
    "british american",
)
_ONE_A_JOB = (
    "postgres postgresql mysql mariadb sqlite mongodb mongo dynamodb cassandra cockroachdb"
    " firestore spanner oracle couchdb clickhouse duckdb bigquery snowflake redshift"
    " redis",
    "redis memcached valkey",
    "kafka rabbitmq sqs nats pulsar kinesis redis",
    "celery dramatiq rq huey arq sidekiq resque bullmq",
    "airflow dagster prefect luigi cron",
    "elasticsearch opensearch solr meilisearch typesense algolia",
    "aws gcp azure hetzner digitalocean heroku vercel netlify fly fly.io render railway cloudflare",
    "s3 gcs r2 minio",
    "nginx caddy apache traefik haproxy envoy",
    "terraform opentofu pulumi cloudformation cdk",
    "helm kustomize",
    "jenkins circleci buildkite travis",
    "github gitlab bitbucket",
    "jira linear trello asana",
    "stripe paypal adyen braintree paddle square",
    "sendgrid mailgun postmark ses resend",
    "auth0 okta cognito keycloak clerk",
    "sentry rollbar bugsnag",
    "react vue svelte angular solid preact",
    "redux zustand mobx jotai recoil pinia",
    "django flask fastapi rails laravel express fastify nestjs spring phoenix",
    "prisma drizzle typeorm sequelize sqlalchemy peewee",
    "webpack vite esbuild rollup parcel",
    "jest vitest mocha",
    "pytest unittest",
    "playwright cypress selenium puppeteer",
    "black ruff yapf flake8 pylint",
    "mypy pyright",
    "prettier biome",
    "eslint biome",
    "tailwind bootstrap",
    "python typescript javascript go rust java kotlin ruby php swift c# c++ elixir scala",
    "rest graphql grpc soap",
    "json yaml toml xml csv protobuf parquet avro msgpack",
    "bcrypt argon2 argon2id scrypt pbkdf2",
    "mit apache-2.0 gpl agpl bsd",
    "camelcase snake_case kebab-case pascalcase",
    "main master trunk",
    *("enabled disabled", "required optional", "public private", "allowed forbidden"),
    *("true false", "synchronous asynchronous", "有効 無効", "必須 任意"),
)
_SPELLINGS = {"postgresql": "postgres", "mongo": "mongodb", "fly.io": "fly", "argon2id": "argon2"}


def name_key(word: str) -> str:
    """The form in which a word is compared: its stem, or an identifier in lower case."""
    word = _SPELLINGS.get(word.casefold(), word.casefold())
    return word_terms(word)[0] if word.isascii() and word.isalpha() else word


_KINDS: dict[str, set[int]] = {}
for _kind, _names in enumerate((*_ONE_A_PROJECT, *_ONE_A_JOB)):
    for _name in _names.split():
        _KINDS.setdefault(name_key(_name), set()).add(_kind)


def is_listed(key: str) -> bool:
    return key in _KINDS


def is_one_a_project(key: str) -> bool:
    return min(_KINDS.get(key, ()), default=len(_ONE_A_PROJECT)) < len(_ONE_A_PROJECT)


def are_alternatives(one: str, other: str) -> bool:
    return not _KINDS.get(one, set()).isdisjoint(_KINDS.get(other, ()))
