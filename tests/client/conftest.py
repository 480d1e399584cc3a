import pytest

from cliquefit_client import Client


@pytest.fixture
def client(api):
    with Client(str(api.base_url)) as client:
        yield client
