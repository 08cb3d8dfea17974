# The hosted sample. From the project's root:
#   docker build -f deploy/demo/Dockerfile -t waggle-demo .
#   docker run --read-only --tmpfs /tmp:size=1200m -p 8080:8080 waggle-demo
FROM python:3.13-slim

COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir /source && rm -r /source && useradd --create-home waggle
USER waggle

# The model is fetched now, so that the running container needs no network of its own.
RUN python -c "from waggle.embedding.loader import load_model; from waggle.settings import DEFAULT_MODEL; load_model(DEFAULT_MODEL)"
ENV HF_HUB_OFFLINE=1 PORT=8080

EXPOSE 8080
HEALTHCHECK CMD ["python", "-c", "import os, urllib.request; urllib.request.urlopen(f'http://127.0.0.1:{os.environ[\"PORT\"]}/mode')"]
CMD ["sh", "-c", "exec waggle-mcp ui --demo --no-open --host 0.0.0.0 --port \"$PORT\""]
