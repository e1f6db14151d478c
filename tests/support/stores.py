"""An empty store of each back end."""

import pickle
from functools import cache
from uuid import uuid4

import pytest
from botocore.loaders import JSONFileLoader

from harpia_infra.moto_backend import create_stack, running_moto
from harpia_shared.storage.local.store import open_local_store

_parse = JSONFileLoader().load_file


@cache
def _pickled(path):
    return pickle.dumps(_parse(path))


# Each new boto3 session would parse megabytes of the same service descriptions. Each gets its own copy,
# because a client edits S3's, and moto routes by the original.
JSONFileLoader.load_file = staticmethod(lambda path: pickle.loads(_pickled(path)))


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
