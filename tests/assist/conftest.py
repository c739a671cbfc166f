import pytest

from support.assist import Shop


@pytest.fixture
def shop(repo, model):
    return Shop(repo, model)
