"""Scenes and their queries."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _native
from ._arguments import POINTS, RAYS, Real
from ._files import Files, Folder, restore
from ._results import AllHits, Hits, Nearest

_T = TypeVar("_T")
Quality = Literal["fast", "standard", "high"]

# The names of a film's channels start like this.
_LAYERS = {"depth": "Z", "normal": "normal.", "albedo": "albedo.", "ids": "id."}


class Scene:
    """A mesh or a loaded model, ready for rays and points.

    `vertices` has shape (n, 3) and any real dtype; float64 keeps the detail of survey
    coordinates. `faces` has shape (m, 3) and any integer dtype. Both are copied. `quality` trades
    the time of the build against that of queries, and changes no result.

    Arrays of points and directions have shape (..., 3), and results keep the leading shape.
    `threads` is the most threads that a call uses; the default is all cores. Threads can share
    a scene, and it can be pickled.
    """

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike,
        *,
        quality: Quality = "standard",
        threads: int | None = None,
    ) -> None:
        positions = _arguments.vertices(vertices)
        triangles = _arguments.faces(faces, len(positions))
        built = _native.from_arrays(positions, triangles, str(quality), threads)
        self._quality = quality
        self._adopt(built, None)

    def _adopt(self, built: _native.Built, files: Files | None) -> None:
        self._built, self._files, self._facts = built, files, _native.facts(built)
        self._is_far = any(self._facts["origin"])
        self._arrays: tuple[Real, NDArray[np.uint32]] | None = None
        for warning in self._facts["warnings"]:
            warnings.warn(warning, stacklevel=3)

    def _load(
        self, path: Path, quality: Quality, threads: int | None, folder: Folder | None
    ) -> None:
        built = _native.from_file(str(path), str(quality), threads)
        self._quality = quality
        self._adopt(built, Files(path, _native.facts(built)["files"], folder))

    @property
    def bounds(self) -> NDArray[np.float64]:
        """The lowest and the highest corner of the box around the scene, of shape (2, 3)."""
        return np.array(self._facts["bounds"])

    @property
    def vertices(self) -> Real:
        """The vertices of a scene of one mesh, read-only. A file is read again on first use."""
        return self._mesh()[0]

    @property
    def faces(self) -> NDArray[np.uint32]:
        """The faces that go with `vertices`, which is what `primitive` counts."""
        return self._mesh()[1]

    def _mesh(self) -> tuple[Real, NDArray[np.uint32]]:
        arrays = self._arrays
        if arrays is None:
            if self._files:
                self._files.check()
            arrays = self._arrays = _native.mesh(self._built)
            for array in arrays:
                array.flags.writeable = False
        return arrays

    def _ask(
        self,
        query: Callable[[_native.Built, Any], _T],
        built: _native.Built,
        names: tuple[str, ...],
        asked: tuple[Any, ...],
    ) -> _T:
        """Calls a query. Its first arguments have these names, and are converted if need be."""
        if self._is_far and getattr(asked[0], "dtype", None) == np.float32:
            distance = np.float32(max(map(abs, self._facts["origin"])))
            warnings.warn(
                f"float32 holds coordinates near {distance:.0f} only to {np.spacing(distance)}; "
                "make origins and points as float64",
                stacklevel=3,
            )
        try:
            return query(built, asked)
        except TypeError:
            pass
        return query(built, (*map(_arguments.real, asked, names), *asked[len(names) :]))

    def closest_hits(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        tmin: ArrayLike = 0,
        tmax: ArrayLike = math.inf,
        *,
        cull_back_faces: bool = False,
        threads: int | None = None,
    ) -> Hits:
        """The first hit of each ray `origin + t * direction` with `tmin <= t <= tmax`.

        All four broadcast. Directions are not normalised, so `t` counts in their lengths. A ray
        with a NaN or without a direction hits nothing.
        """
        built = self._built
        asked = origins, directions, tmin, tmax, cull_back_faces, threads
        records, rays = self._ask(_native.closest_hits, built, RAYS, asked)
        return Hits(built, records, rays, threads)

    def any_hits(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        tmin: ArrayLike = 0,
        tmax: ArrayLike = math.inf,
        *,
        cull_back_faces: bool = False,
        threads: int | None = None,
    ) -> NDArray[np.bool_]:
        """Whether each ray hits anything. For shadows it is quicker than `closest_hits`."""
        asked = origins, directions, tmin, tmax, cull_back_faces, threads
        return self._ask(_native.any_hits, self._built, RAYS, asked)[()]

    def all_hits(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        tmin: ArrayLike = 0,
        tmax: ArrayLike = math.inf,
        *,
        cull_back_faces: bool = False,
        threads: int | None = None,
    ) -> AllHits:
        """Every hit of each ray. A crossing through a shared edge or corner counts once."""
        built = self._built
        asked = origins, directions, tmin, tmax, cull_back_faces, threads
        records, rays, counts = self._ask(_native.all_hits, built, RAYS, asked)
        hits = AllHits(built, records, rays, threads)
        hits.counts = counts
        return hits

    def nearest(
        self, points: ArrayLike, radius: float = math.inf, *, threads: int | None = None
    ) -> Nearest:
        """The point of the surface that is nearest to each, if that is within `radius`.

        Ties go to the lowest object, then the lowest face.
        """
        built = self._built
        records = self._ask(_native.nearest, built, POINTS, (points, radius, threads))
        return Nearest(built, records)

    def contains(self, points: ArrayLike, *, threads: int | None = None) -> NDArray[np.bool_]:
        """Whether each point is inside, or on the surface.

        That is exact for a closed mesh, whichever way its faces turn. Where meshes are open or
        overlap, it is whether the `winding_number` is beyond 1/2 or -1/2.
        """
        asked = points, math.inf, threads
        return self._ask(_native.contains, self._built, POINTS, asked)[()]

    def signed_distance(
        self, points: ArrayLike, radius: float = math.inf, *, threads: int | None = None
    ) -> NDArray[np.float32]:
        """The distance from each point to the surface, negative where the scene `contains` it.

        Beyond `radius` it is infinite, with the right sign, which is much quicker to find.
        """
        asked = points, radius, threads
        return self._ask(_native.signed_distance, self._built, POINTS, asked)[()]

    def winding_number(
        self, points: ArrayLike, *, threads: int | None = None
    ) -> NDArray[np.float32]:
        """How often the surface wraps around each point: 1 inside, 0 outside, between at holes.

        It is exact for closed meshes whose faces turn one way, and good to 0.01 for others.
        """
        asked = points, math.inf, threads
        return self._ask(_native.winding_number, self._built, POINTS, asked)[()]

    def update(self, vertices: ArrayLike, *, threads: int | None = None) -> None:
        """Moves the vertices of a scene of one mesh, which keeps its faces.

        The first call builds a tree that can deform, and later ones only refit it. Queries slow
        down if faces leave their neighbours; make a new scene then. Earlier results stay valid.
        A loaded mesh becomes a plain one, without its colours and materials.
        """
        positions = _arguments.vertices(vertices)
        built = self._built
        if self._files:
            built = _native.from_arrays(*self._mesh(), "fast", threads)
        self._adopt(_native.moved(built, positions, threads), None)

    def render(self, *, threads: int | None = None, **flags: object) -> NDArray[np.uint8]:
        """The sRGB pixels that `octaray render` writes to a PNG, of shape (height, width, 3).

        Keywords are that command's flags for the picture, the camera and the light, such as
        `size=(640, 480)`, `spp=64`, `eye=(0, 1, 4)` or `max_depth=3`. With `transparent=True`
        there is a fourth channel, and with `turntable=60` a first axis of frames. `time="30s"`
        takes the samples that fit in that time, and `denoise=True` removes the noise.
        """
        if flags.get("aov"):
            raise ValueError("aov is for render_layers, which returns several arrays")
        return self._render(flags, False, threads)[0]

    def render_layers(
        self, *, threads: int | None = None, **flags: object
    ) -> dict[str, NDArray[Any]]:
        """What `render` would write to an EXR: linear, premultiplied RGBA as "color".

        `aov` adds any of "depth", "normal", "albedo", and "ids" of object and face. With `time`,
        "spp" is the number of samples that every pixel got.
        """
        pixels, channels, spp = self._render(flags, True, threads)
        layers = {"color": pixels[..., :4].copy()}
        for layer, start in _LAYERS.items():
            places = [place for place, name in enumerate(channels) if name.startswith(start)]
            if places:
                own = pixels.take(places if len(places) > 1 else places[0], axis=-1)
                layers[layer] = own.view(np.uint32) if layer == "ids" else own
        if flags.get("time"):
            layers["spp"] = np.array(spp)
        return layers

    def _render(
        self, flags: dict[str, object], is_linear: bool, threads: int | None
    ) -> tuple[NDArray[Any], list[str], int]:
        if self._files:
            self._files.check()
        words = _arguments.flags({"quality": self._quality, **flags})
        try:
            pixels, channels, spp, notes = _native.render(self._built, words, is_linear, threads)
        except ValueError as error:
            raise ValueError(_arguments.in_keywords(str(error))) from None
        for note in notes:
            if note not in self._facts["warnings"]:
                warnings.warn(_arguments.in_keywords(note), stacklevel=3)
        return (pixels if len(pixels) > 1 or flags.get("turntable") else pixels[0]), channels, spp

    def __getstate__(self) -> dict[str, Any]:
        if self._files:
            return {"quality": self._quality, "files": self._files.contents()}
        vertices, faces = _native.mesh(self._built)
        return {"quality": self._quality, "vertices": vertices, "faces": faces}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "files" in state:
            path, folder = restore(state["files"])
            self._load(path, state["quality"], None, folder)
            if folder and self._files and not self._files.are_among(state["files"]):
                raise OSError("a file that the pickled scene names by its full path has changed")
        else:
            Scene.__init__(self, **state)

    def __copy__(self) -> Scene:
        copy = type(self).__new__(type(self))
        copy.__dict__.update(self.__dict__)
        return copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Scene:
        return self.__copy__()

    def __repr__(self) -> str:
        source = f" from {self._files.main.name}" if self._files else ""
        return f"<octaray.Scene of {self._facts['triangles']} triangles{source}>"


def load(
    path: str | bytes | os.PathLike[str] | os.PathLike[bytes],
    *,
    quality: Quality = "standard",
    threads: int | None = None,
) -> Scene:
    """Reads what the `octaray` command reads: OBJ, PLY, STL, OFF, 3MF, glTF or a scene file.

    Raises OSError if a file cannot be read, and ValueError with the place if it has a fault.
    """
    if not isinstance(path, (str, bytes, os.PathLike)):
        raise ValueError(f"path must be a file's name, not {type(path).__name__}")  # noqa: TRY004
    scene = Scene.__new__(Scene)
    scene._load(Path(os.fsdecode(path)).absolute(), quality, threads, None)
    return scene
