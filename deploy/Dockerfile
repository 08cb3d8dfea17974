# A team's server. From the project's root: docker build -f deploy/Dockerfile -t waggle .
FROM python:3.13-slim

COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir "/source[server,neo4j]" \
    && rm -r /source \
    && useradd --create-home --uid 10001 waggle \
    && install --directory --owner waggle --mode 700 /data
USER 10001
ENV HOME=/home/waggle

# The model is fetched now, so that a running server needs no way out to the internet.
RUN python -c "from waggle.embedding.loader import load_model; from waggle.settings import DEFAULT_MODEL; load_model(DEFAULT_MODEL)"

ENV HF_HUB_OFFLINE=1 \
    WAGGLE_DB_PATH=/data/waggle.db \
    WAGGLE_HTTP_HOST=0.0.0.0 \
    WAGGLE_STARTUP_MODE=strict
VOLUME /data
WORKDIR /data
EXPOSE 8080
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/health/ready')"]
CMD ["waggle-mcp", "serve", "--transport", "http"]
