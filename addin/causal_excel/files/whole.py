"""Writing a file completely or not at all."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from causal_engine.findings import InputError
from causal_engine.tables.places import brief


@contextmanager
def whole_file(path: str | Path, overwrite: bool) -> Iterator[Path]:
    """Yield a temporary path with the same ending, and move it to `path` if all goes well.

    Enter it before the work starts: a place that cannot be written is refused at once.
    """
    name = brief(Path(path).name, 60)
    with _writing(name):
        target = Path(path).resolve()
        _check(target, name, overwrite)
        draft = target.with_name(f"~{uuid.uuid4().hex[:12]}{Path(path).suffix}")
        draft.touch(exist_ok=False)
    try:
        with _writing(name):
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            _check(target, name, overwrite)
            draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink(missing_ok=True)


def _check(target: Path, name: str, overwrite: bool) -> None:
    if not target.parent.is_dir():
        raise InputError(
            f"The folder '{brief(target.parent, 120)}' does not exist.",
            "Create it or choose another.",
        )
    if not target.exists():
        return
    if not target.is_file():
        raise InputError(f"'{name}' is not a file.", "Give a file name, such as results.xlsx.")
    if not overwrite:
        raise InputError(f"'{name}' already exists.", "Choose another name, or add --overwrite.")
    # This fails if the file is read-only, or open in Excel.
    target.open("r+b").close()


@contextmanager
def _writing(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"'{name}' cannot be written ({error.strerror or 'no reason given'}).",
            "Close it if it is open in Excel, or choose another name or folder.",
        ) from error
