import pytest


@pytest.fixture
def vps(lab):
    return lab.host("vps", hermes=None)


@pytest.fixture(params=["paramiko", "ssh"])
def kind(request):
    return request.param
