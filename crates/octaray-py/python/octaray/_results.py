"""The results of queries. Each array is made when it is first asked for."""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from . import _native

MISSING = 2**32 - 1
"""The `object` and `primitive` where nothing was found."""


class _Records:
    """Arrays that come from one record of 32-bit words for each ray or point."""

    _ARRAYS: ClassVar[tuple[str, ...]]

    def __init__(self, built: _native.Built, records: NDArray[np.uint32]) -> None:
        self._built = built
        self._records = records

    def _numbers(self, word: int) -> NDArray[np.float32]:
        return self._records.view(np.float32)[..., word].copy()[()]

    @cached_property
    def object(self) -> NDArray[np.uint32]:
        """The number of each object, or `MISSING`. A single mesh is object 0."""
        numbers = self._records[..., -2].copy()
        _native.objects(self._built, numbers)
        return numbers[()]

    @cached_property
    def primitive(self) -> NDArray[np.uint32]:
        """The number of each face in its mesh, or `MISSING`."""
        return self._records[..., -1].copy()[()]

    @cached_property
    def found(self) -> NDArray[np.bool_]:
        """Whether anything was found."""
        return np.not_equal(self._records[..., -2], MISSING)

    @cached_property
    def u(self) -> NDArray[np.float32]:
        """The weight of the face's second vertex."""
        return self._numbers(-4)

    @cached_property
    def v(self) -> NDArray[np.float32]:
        """The weight of the face's third vertex."""
        return self._numbers(-3)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("found", *self._ARRAYS)}

    def __repr__(self) -> str:
        return f"<octaray.{type(self).__name__} {np.shape(self.found)}: {', '.join(self._ARRAYS)}>"


class Hits(_Records):
    """Where rays hit. Each array has the shape of the rays; vectors have a last axis of 3."""

    _ARRAYS: ClassVar[tuple[str, ...]] = (
        "t",
        "u",
        "v",
        "object",
        "primitive",
        "normal",
        "position",
    )

    def __init__(
        self,
        built: _native.Built,
        records: NDArray[np.uint32],
        rays: NDArray[np.float32],
        threads: int,
    ) -> None:
        super().__init__(built, records)
        self._found = (records, rays, threads)

    @cached_property
    def t(self) -> NDArray[np.float32]:
        """Each hit is at `origin + t * direction`. It is infinite for a miss."""
        return self._numbers(0)

    @cached_property
    def normal(self) -> NDArray[np.float32]:
        """The unit normal of each face, whichever side was hit. It is zero for a miss."""
        return _native.normals(self._built, self._found)

    @cached_property
    def position(self) -> NDArray[np.float64]:
        """The point that was hit. It is NaN for a miss."""
        return _native.positions(self._built, self._found)


class AllHits(Hits):
    """Every hit of every ray in one flat list, ray by ray in C order and closest first."""

    _ARRAYS = (*Hits._ARRAYS, "offsets", "counts", "ray")

    counts: NDArray[np.int64]
    """The number of each ray's hits, in the shape of the rays."""

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """The hits of ray `i` are those from `offsets[i]` up to `offsets[i + 1]`."""
        offsets = np.zeros(self.counts.size + 1, np.int64)
        np.cumsum(self.counts, out=offsets[1:])
        return offsets

    @cached_property
    def ray(self) -> NDArray[np.int64]:
        """The flat index of each hit's ray."""
        return np.repeat(np.arange(self.counts.size, dtype=np.int64), self.counts.ravel())


class Nearest(_Records):
    """The nearest points of the surface. Each array has the leading shape of the points."""

    _ARRAYS = ("distance", "position", "u", "v", "object", "primitive")

    @cached_property
    def distance(self) -> NDArray[np.float32]:
        """How far away each is. It is infinite where nothing was found."""
        return self._numbers(0)

    @cached_property
    def position(self) -> NDArray[np.float64]:
        """Where each is. It is NaN where nothing was found."""
        return _native.feet(self._built, self._records)
