import pytest
from fastapi.testclient import TestClient

from waggle.web.local import local_app


@pytest.fixture
def app(waggle):
    return local_app(waggle, "the-token")


@pytest.fixture
def client(app):
    return TestClient(app, "http://127.0.0.1:8686", headers={"Authorization": "Bearer the-token"})
