import pytest

from tests.interfaces.ways import WAYS


@pytest.fixture(params=WAYS, ids=lambda way: way.__name__)
def ask(request, tmp_path):
    """Runs a function through Python, a formula or the command line."""
    return lambda command, **inputs: request.param(command, tmp_path, **inputs)
