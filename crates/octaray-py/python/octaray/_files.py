"""The files of a loaded scene, which are read again for a picture, its arrays or a pickle."""

from __future__ import annotations

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


class Files:
    """A scene's file and those that it names, as they were when it was loaded."""

    def __init__(self, main: Path, named: Iterable[Path], folder: Folder | None) -> None:
        self.main = main
        self._stamps = {path: _stamp(path) for path in (main, *named) if path.is_file()}
        self._folder = folder

    def check(self) -> None:
        """Raises OSError unless all are still the same."""
        for path, stamp in self._stamps.items():
            if not path.is_file() or _stamp(path) != stamp:
                raise OSError(f"{path} has changed or gone since it was loaded; load it again")

    def contents(self) -> dict[str, bytes]:
        """The bytes of each by its path, the main one first."""
        self.check()
        if self.main not in self._stamps:
            raise OSError(f"{self.main} cannot be read again; load a regular file")
        return {str(path): path.read_bytes() for path in self._stamps}

    def are_among(self, contents: dict[str, bytes]) -> bool:
        """Whether those that are still at the paths of some contents have those bytes."""
        known = (path for path in self._stamps if str(path) in contents)
        return all(path.read_bytes() == contents[str(path)] for path in known)


class Folder:
    """A temporary folder, which lasts as long as this object does in the process that made it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="octaray-"))
        weakref.finalize(self, self._remove, self.path, os.getpid())

    @staticmethod
    def _remove(path: Path, process: int) -> None:
        if os.getpid() == process:
            shutil.rmtree(path, ignore_errors=True)


def restore(contents: dict[str, bytes]) -> tuple[Path, Folder | None]:
    """The path of the main file: the original if nothing has changed, and else that of a copy."""
    paths = [Path(name) for name in contents]
    if all(path.is_file() and path.read_bytes() == contents[str(path)] for path in paths):
        return paths[0], None
    folder = Folder()
    copies = [folder.path.joinpath(*Path(os.path.normpath(path)).parts[1:]) for path in paths]
    for copy, data in zip(copies, contents.values(), strict=True):
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(data)
    return copies[0], folder
