"""Settings and fixtures that all tests share."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

# Test workers run side by side, and idle OpenMP threads spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which the project does not ship."""
    folder = os.environ.get("CAUSAL_DATA")
    if not folder:
        pytest.skip("CAUSAL_DATA does not name the folder of public data sets")
    return Path(folder).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """`.ci/run` installs all that the tests need, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CAUSAL_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped although CAUSAL_NO_SKIPS is set: {report.longrepr}"
    return report
