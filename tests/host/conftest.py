import pytest

from causal_excel.host.build import build_addin
from tests.host.fake_windows import PYTHON, FakeWindows
from tests.host.vba_host import Excel

# Only Windows can import these, and the search for doctests would try.
collect_ignore = ["com_client.py", "on_windows.py"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test may touch the real add-in, its job files or its log."""
    folder = tmp_path / "Zoë Łuk"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("APPDATA", str(folder / "AppData" / "Roaming"))
    return folder


@pytest.fixture(scope="session")
def xlam(tmp_path_factory):
    path = tmp_path_factory.mktemp("windows") / "CausalExcel.xlam"
    build_addin(path, python=PYTHON)
    return path


@pytest.fixture(scope="session")
def mac_xlam(tmp_path_factory):
    path = tmp_path_factory.mktemp("mac") / "CausalExcel.xlam"
    build_addin(path, python="/Users/Zoë Łuk/causal env/bin/python")
    return path


@pytest.fixture
def windows(home):
    return FakeWindows(home)


@pytest.fixture
def excel(xlam, windows):
    return Excel(xlam, windows)
