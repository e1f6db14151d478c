"""An empty store of each back end."""

from functools import cache
from uuid import uuid4

import pytest
from botocore.loaders import JSONFileLoader

from harpia_infra.moto_backend import create_stack, running_moto
from harpia_shared.storage.local.store import open_local_store

# Each new boto3 session would parse megabytes of the same service descriptions.
JSONFileLoader.load_file = staticmethod(cache(JSONFileLoader().load_file))


@pytest.fixture(scope="session")
def moto_endpoint():
    with running_moto() as endpoint:
        yield endpoint


@pytest.fixture
def moto_stack(moto_endpoint):
    return create_stack(moto_endpoint, f"test-{uuid4().hex[:8]}")


@pytest.fixture(params=["local", "moto"])
def store(request, tmp_path):
    if request.param == "moto":
        return request.getfixturevalue("moto_stack").open_store()
    return open_local_store(tmp_path / "store")
