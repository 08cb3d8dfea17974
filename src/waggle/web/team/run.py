"""Runs the team's server until it is told to stop."""

import logging
import signal
import ssl
from dataclasses import replace
from ipaddress import ip_network

import uvicorn

from waggle.engine import load_model, open_store
from waggle.model.errors import SettingsError
from waggle.settings import Settings
from waggle.web.sockets import address_of, listen
from waggle.web.team.app import team_app
from waggle.web.team.gate import is_loopback
from waggle.web.team.logs import log_as_json
from waggle.web.team.oauth.issuer import Issuer
from waggle.web.team.tenants import Tenants

logger = logging.getLogger(__name__)

# Longer than proxies keep an idle connection, so that they close it first.
_KEEP_ALIVE_SECONDS = 125


def _check(settings: Settings) -> None:
    if settings.http_port > 65535:
        raise SettingsError("WAGGLE_HTTP_PORT is over 65535. Choose another port.")
    if settings.public_url:
        Issuer.of(settings.public_url)
    try:
        for proxy in settings.trusted_proxies:
            ip_network(proxy)
    except ValueError as error:
        raise SettingsError(
            f"WAGGLE_TRUSTED_PROXIES takes addresses or networks, such as 10.0.0.0/24: {error}."
        ) from error
    if any("://" not in each for each in settings.allowed_origins):
        raise SettingsError("WAGGLE_ALLOWED_ORIGINS takes origins, such as https://example.com.")
    if settings.tls_cert_file or settings.tls_key_file:
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(settings.tls_cert_file or "", settings.tls_key_file, "")
        except OSError as error:
            raise SettingsError(
                "WAGGLE_TLS_CERT_FILE and WAGGLE_TLS_KEY_FILE must name a PEM certificate and "
                f"its key, without a passphrase: {error.strerror}."
            ) from error


def http_server(tenants: Tenants) -> uvicorn.Server:
    settings = tenants.settings
    config = uvicorn.Config(
        team_app(tenants),
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=list(settings.trusted_proxies),
        ssl_certfile=settings.tls_cert_file,
        ssl_keyfile=settings.tls_key_file,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=settings.request_timeout_seconds,
    )
    return uvicorn.Server(config)


def serve(settings: Settings) -> None:
    """Serves until SIGTERM or Ctrl-C, then finishes the requests that it has and returns."""
    _check(settings)
    host = settings.http_host.strip("[]")
    # What its operator keeps out of their own capture is no rule for the team's.
    settings = replace(settings, http_host=host, pauses=(), exclude=())
    store = open_store(settings)
    listeners = listen(host, settings.http_port)
    log_as_json(settings.log_level)
    server = http_server(Tenants(settings, store, lambda: load_model(settings.model)))
    url = f"{'https' if settings.tls_cert_file else 'http'}://{address_of(listeners)}"
    logger.info("started", extra={"fields": {"url": url, "backend": settings.backend}})
    if not is_loopback(host):
        if not (settings.tls_cert_file or settings.trusted_proxies):
            logger.warning("Keys travel unencrypted. Set WAGGLE_TLS_CERT_FILE, or use a proxy.")
        if not settings.allowed_hosts:
            logger.warning("Any host name is accepted. Set WAGGLE_ALLOWED_HOSTS.")
    # Uvicorn raises the signal again once it has stopped, which would end us with a failure.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)
    server.run(listeners)
    logger.info("stopped")
