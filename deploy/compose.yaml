# Two Waggle servers on one Neo4j, behind Caddy. docs/deployment.md explains each part.
name: waggle

x-waggle: &waggle
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  environment:
    WAGGLE_BACKEND: neo4j
    WAGGLE_NEO4J_URI: neo4j://neo4j:7687
    WAGGLE_NEO4J_USERNAME: neo4j
    WAGGLE_NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Set it in deploy/.env}
    WAGGLE_ALLOWED_HOSTS: ${WAGGLE_DOMAIN:?Set it in deploy/.env},waggle-a,waggle-b
    WAGGLE_PUBLIC_URL: https://${WAGGLE_DOMAIN:?Set it in deploy/.env}
    # The servers have no way out to fetch them, so clients register instead.
    WAGGLE_OAUTH_CLIENT_DOCUMENTS: "off"
    WAGGLE_TRUSTED_PROXIES: 172.30.88.0/24
  depends_on:
    neo4j:
      condition: service_healthy
  networks: [front, back]
  volumes:
    - waggle-data:/data
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Longer than a request may take.
  stop_grace_period: 45s

services:
  waggle-a: *waggle
  waggle-b: *waggle

  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set it in deploy/.env}
      NEO4J_server_default__advertised__address: neo4j
      NEO4J_server_memory_heap_max__size: 2g
      NEO4J_server_memory_pagecache_size: 1g
      NEO4J_dbms_usage__report_enabled: "false"
    healthcheck:
      test: [CMD, wget, --quiet, --output-document, /dev/null, "http://127.0.0.1:7474"]
      interval: 10s
      start_period: 120s
    networks: [back]
    volumes:
      - neo4j-data:/data
      - neo4j-logs:/logs
    stop_grace_period: 120s

  proxy:
    image: caddy:2.11
    restart: unless-stopped
    environment:
      WAGGLE_DOMAIN: ${WAGGLE_DOMAIN:?Set it in deploy/.env}
    ports: ["80:80", "443:443"]
    networks: [outside, front]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy-data:/data
      - caddy-config:/config
    read_only: true
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    security_opt: ["no-new-privileges:true"]

networks:
  outside:
  front:
    internal: true
    ipam:
      config:
        - subnet: 172.30.88.0/24
  back:
    internal: true

volumes:
  waggle-data:
  neo4j-data:
  neo4j-logs:
  caddy-data:
  caddy-config:
