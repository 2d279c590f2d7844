"""Writing a file whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place if the block succeeds."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device cannot be swapped
        yield Path(path)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".divsel-{uuid.uuid4().hex[:12]}{Path(path).suffix}")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename is None or Path(error.filename) == draft:
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
