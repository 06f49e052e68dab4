import shutil
import subprocess

import openpyxl
import pytest

from causal_excel import jobs


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder, and the lines that it printed."""
    folder = tmp_path_factory.mktemp("demo")
    return folder, jobs.demo(folder)


@pytest.fixture(scope="session")
def recalculate(tmp_path_factory):
    """Have LibreOffice calculate openpyxl workbooks, which hold no formula values of their own."""
    if not (soffice := shutil.which("soffice")):
        pytest.skip("LibreOffice's soffice is not installed")

    def calculate(books):
        folder = tmp_path_factory.mktemp("calc")
        for name, book in books.items():
            book.save(folder / f"{name}.xlsx")
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        files = [f"{name}.xlsx" for name in books]
        command = [soffice, profile, "--headless", "--convert-to", "xlsx", "--outdir", "out"]
        subprocess.run([*command, *files], cwd=folder, check=True, capture_output=True, timeout=600)
        return {
            name: openpyxl.load_workbook(folder / "out" / file, data_only=True)
            for name, file in zip(books, files, strict=True)
        }

    return calculate
