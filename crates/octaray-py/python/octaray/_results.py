"""The results of queries. Each array is made when it is first asked for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native

MISSING = 2**32 - 1
"""The `object` and `primitive` where nothing was found."""


_T = TypeVar("_T")


class _Lazy(Generic[_T]):
    """`functools.cached_property` without the lock that it has before Python 3.12.

    All instances share that lock, so threads would wait for each other, and a fork could keep it.
    """

    def __init__(self, make: Callable[[Any], _T]) -> None:
        self._make = make
        self.__doc__ = make.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> _T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._make.__name__] = self._make(instance)
        return value


class _Records:
    """Arrays that come from one record of 32-bit words for each ray or point."""

    _ARRAYS: ClassVar[tuple[str, ...]]

    def __init__(self, built: _native.Built, records: NDArray[np.float32]) -> None:
        self._built = built
        self._records = records

    def _numbers(self, word: int) -> NDArray[np.float32]:
        records = self._records
        numbers: NDArray[np.float32] = (
            records[..., word].copy() if records.ndim > 1 else records[word]
        )
        return numbers

    @_Lazy
    def object(self) -> NDArray[np.uint32]:
        """The number of each object, or `MISSING`. A single mesh is object 0."""
        numbers = self._records[..., -2].copy().view(np.uint32)
        _native.objects(self._built, numbers)
        return numbers[()]

    @_Lazy
    def primitive(self) -> NDArray[np.uint32]:
        """The number of each face in its mesh, or `MISSING`."""
        return self._numbers(-1).view(np.uint32)

    @_Lazy
    def found(self) -> NDArray[np.bool_]:
        """Whether anything was found."""
        return np.not_equal(self._records.view(np.uint32)[..., -2], MISSING)

    @_Lazy
    def u(self) -> NDArray[np.float32]:
        """The weight of the face's second vertex."""
        return self._numbers(-4)

    @_Lazy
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
        records: NDArray[np.float32],
        rays: NDArray[np.float32] | None,
        threads: int | None,
    ) -> None:
        self._built, self._records, self._found = built, records, (records, rays, threads)

    @_Lazy
    def t(self) -> NDArray[np.float32]:
        """Each hit is at `origin + t * direction`. It is infinite for a miss."""
        return self._numbers(0)

    @_Lazy
    def normal(self) -> NDArray[np.float32]:
        """The unit normal of each face, whichever side was hit. It is zero for a miss."""
        return _native.normals(self._built, self._found)

    @_Lazy
    def position(self) -> NDArray[np.float64]:
        """The point that was hit. It is NaN for a miss."""
        return _native.positions(self._built, self._found)


class AllHits(Hits):
    """Every hit of every ray in one flat list, ray by ray in C order and closest first."""

    _ARRAYS = (*Hits._ARRAYS, "offsets", "counts", "ray")

    counts: NDArray[np.int64]
    """The number of each ray's hits, in the shape of the rays."""

    @_Lazy
    def offsets(self) -> NDArray[np.int64]:
        """The hits of ray `i` are those from `offsets[i]` up to `offsets[i + 1]`."""
        offsets = np.zeros(self.counts.size + 1, np.int64)
        np.cumsum(self.counts, out=offsets[1:])
        return offsets

    @_Lazy
    def ray(self) -> NDArray[np.int64]:
        """The flat index of each hit's ray."""
        return np.repeat(np.arange(self.counts.size, dtype=np.int64), self.counts.ravel())


class Nearest(_Records):
    """The nearest points of the surface. Each array has the leading shape of the points."""

    _ARRAYS = ("distance", "position", "u", "v", "object", "primitive")

    @_Lazy
    def distance(self) -> NDArray[np.float32]:
        """How far away each is. It is infinite where nothing was found."""
        return self._numbers(0)

    @_Lazy
    def position(self) -> NDArray[np.float64]:
        """Where each is. It is NaN where nothing was found."""
        return _native.feet(self._built, self._records)
