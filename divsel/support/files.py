"""Writing a file whole or not at all, with errors that name it."""

import errno
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place if the block succeeds."""
    with _drafting(path) as draft:
        yield draft
        if draft != Path(path):
            sync(draft)
            draft.replace(Path(path).resolve())


def try_replacing(path: str | os.PathLike[str]) -> None:
    """Raise the error that would keep `replacing` from starting, and change nothing."""
    with _drafting(path) as draft:
        if not os.access(draft, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))


@contextmanager
def _drafting(path: str | os.PathLike[str]) -> Iterator[Path]:
    target = Path(path).resolve()
    draft = target.with_name(f".divsel-{uuid.uuid4().hex[:12]}{Path(path).suffix}")
    try:
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device cannot be swapped
            yield Path(path)
            return
        draft.touch()
        if target.exists():
            target.open("rb+").close()  # on Windows, this fails for a file that is open in Excel
            shutil.copymode(target, draft)
        yield draft
    except OSError as error:
        if error.filename is None or Path(error.filename) == draft:
            error.filename = os.fspath(path)
        raise
    finally:
        with suppress(OSError):  # there may be none, and the first error is the one to report
            draft.unlink()


def sync(path: Path) -> None:
    """Put a file on its disk. Some disks say only then that they are full."""
    if path.is_file():
        with path.open("rb+") as written:
            os.fsync(written.fileno())


@contextmanager
def standard_output() -> Iterator[TextIO]:
    """Yield the stream, and then flush it."""
    try:
        yield sys.stdout
        sys.stdout.flush()
    except OSError as error:
        silence(sys.stdout)
        # Windows reports a closed pipe as an invalid argument.
        code = errno.EPIPE if error.errno == errno.EINVAL else error.errno
        raise OSError(code, error.strerror, "standard output") from error


def silence(stream: TextIO) -> None:
    """Discard what is still written to a stream that has failed, or Python would fail at exit."""
    with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
