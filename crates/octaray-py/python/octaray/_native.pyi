from pathlib import Path
from typing import Any, TypeAlias, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = [
    "Built",
    "__version__",
    "all_hits",
    "any_hits",
    "closest_hits",
    "contains",
    "facts",
    "feet",
    "flag_names",
    "from_arrays",
    "from_file",
    "mesh",
    "moved",
    "nearest",
    "normals",
    "objects",
    "positions",
    "render",
    "signed_distance",
    "winding_number",
]

__version__: str

_Real: TypeAlias = NDArray[np.floating[Any]]
_Threads: TypeAlias = int | None
# Records along the last axis. Some of their words are the bits of integers.
_Words: TypeAlias = NDArray[np.float32]
# Queries raise TypeError for what is not a number, a vector or an array of float32 or float64.
# Origins, directions, tmin, tmax, whether to cull back faces, and the threads.
_Rays: TypeAlias = tuple[ArrayLike, ArrayLike, ArrayLike, ArrayLike, bool, _Threads]
# The records of hits, their rays unless all are on meshes, and the threads.
_Found: TypeAlias = tuple[_Words, _Words | None, _Threads]
# The points, the radius and the threads.
_Points: TypeAlias = tuple[ArrayLike, float, _Threads]

@final
class Built: ...

@type_check_only
class Facts(TypedDict):
    origin: list[float]
    bounds: list[list[float]]
    triangles: int
    files: list[Path]
    warnings: list[str]

def from_arrays(
    vertices: _Real, faces: NDArray[np.uint32], quality: str, threads: _Threads
) -> Built: ...
def from_file(path: str, quality: str, threads: _Threads) -> Built: ...
def moved(built: Built, vertices: _Real, threads: _Threads) -> Built: ...
def mesh(built: Built) -> tuple[_Real, NDArray[np.uint32]]: ...
def facts(built: Built) -> Facts: ...
def closest_hits(built: Built, asked: _Rays) -> tuple[_Words, _Words | None]: ...
def any_hits(built: Built, asked: _Rays) -> NDArray[np.bool_]: ...
def all_hits(built: Built, asked: _Rays) -> tuple[_Words, _Words | None, NDArray[np.int64]]: ...
def normals(built: Built, found: _Found) -> NDArray[np.float32]: ...
def positions(built: Built, found: _Found) -> NDArray[np.float64]: ...
def objects(built: Built, numbers: NDArray[np.uint32]) -> None: ...
def nearest(built: Built, asked: _Points) -> _Words: ...
def feet(built: Built, records: _Words) -> NDArray[np.float64]: ...
def contains(built: Built, asked: _Points) -> NDArray[np.bool_]: ...
def signed_distance(built: Built, asked: _Points) -> NDArray[np.float32]: ...
def winding_number(built: Built, asked: _Points) -> NDArray[np.float32]: ...
def flag_names() -> list[str]: ...
def render(
    built: Built, flags: list[str], is_linear: bool, threads: _Threads
) -> tuple[NDArray[Any], list[str], int, list[str]]: ...
