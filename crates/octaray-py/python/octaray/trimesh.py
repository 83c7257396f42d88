"""Octaray as the ray engine of a trimesh mesh.

    mesh.ray = octaray.trimesh.RayMeshIntersector(mesh)

`mesh.contains` and all else that casts rays in trimesh then use it.
"""

from __future__ import annotations

from typing import Any, Literal, Protocol, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Real, real
from ._scene import Scene

__all__ = ["RayMeshIntersector"]

Indices = NDArray[np.int64]
Points = NDArray[np.float64]


class Mesh(Protocol):
    """What is needed of a `trimesh.Trimesh`. Its hash changes whenever its arrays do."""

    @property
    def vertices(self) -> NDArray[Any]: ...

    @property
    def faces(self) -> NDArray[Any]: ...

    def __hash__(self) -> int: ...


def _rows(given: ArrayLike, name: str) -> Real:
    array = real(given, name)
    if array.size == 0:
        return array.reshape(0, 3)
    if array.ndim > 2 or array.shape[-1:] != (3,):
        raise ValueError(f"{name} must have shape (n, 3), not {array.shape}")
    return np.atleast_2d(array)


class RayMeshIntersector:
    """The methods of `trimesh.ray.ray_triangle.RayMeshIntersector`, exact and much faster.

    Hits come ray by ray, closest first. The tree is built on first use, and again after the mesh
    has changed. `threads` is as for a `Scene`.
    """

    def __init__(self, mesh: Mesh, *, threads: int | None = None) -> None:
        self.mesh = mesh
        self.threads = threads
        self._known: tuple[int, Scene] | None = None

    @property
    def scene(self) -> Scene:
        """The mesh as it is now, for Octaray's other queries."""
        state, known = hash(self.mesh), self._known
        if known is None or known[0] != state:
            vertices, faces = self.mesh.vertices.reshape(-1, 3), self.mesh.faces.reshape(-1, 3)
            known = self._known = (state, Scene(vertices, faces, threads=self.threads))
        return known[1]

    @overload
    def intersects_id(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        return_locations: Literal[False] = False,
        multiple_hits: bool = True,
        *,
        max_hits: int | None = None,
        **kwargs: object,
    ) -> tuple[Indices, Indices]: ...

    @overload
    def intersects_id(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        return_locations: Literal[True],
        multiple_hits: bool = True,
        *,
        max_hits: int | None = None,
        **kwargs: object,
    ) -> tuple[Indices, Indices, Points]: ...

    def intersects_id(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        return_locations: bool = False,
        multiple_hits: bool = True,
        *,
        max_hits: int | None = None,
        **kwargs: object,
    ) -> tuple[Indices, Indices] | tuple[Indices, Indices, Points]:
        """The face and the ray of each hit, and with `return_locations` its position.

        Without `multiple_hits` each ray has only its first, and with `max_hits` at most so many.
        """
        origins, directions = self._rays(ray_origins, ray_directions)
        if multiple_hits:
            every = self.scene.all_hits(origins, directions, threads=self.threads)
            faces, rays, t = every.primitive, every.ray, every.t
            if max_hits is not None:
                is_early = np.arange(len(rays)) - every.offsets[rays] < max_hits
                faces, rays, t = faces[is_early], rays[is_early], t[is_early]
        else:
            first = self.scene.closest_hits(origins, directions, threads=self.threads)
            rays = np.flatnonzero(first.found).astype(np.int64, copy=False)
            faces, t = first.primitive[rays], first.t[rays]
        indices = faces.astype(np.int64)
        if not return_locations:
            return indices, rays
        origins, directions = np.broadcast_arrays(origins, directions)
        starts, steps = origins.take(rays, axis=0), directions.take(rays, axis=0)
        return indices, rays, self._locate(indices, starts, steps, t)

    def _locate(self, faces: Indices, starts: Real, steps: Real, t: Real) -> Points:
        """Where rays meet the planes of faces, in float64 as trimesh has it."""
        corners = np.asarray(self.mesh.faces).take(faces, axis=0)
        a, b, c = (np.asarray(self.mesh.vertices).take(own, axis=0) for own in corners.T)
        normals = np.cross(b - a, c - a)
        with np.errstate(all="ignore"):
            exact = np.einsum("ij,ij->i", a - starts, normals) / np.einsum(
                "ij,ij->i", steps, normals
            )
            # A ray that all but lies in the plane can meet it far from the face.
            size = np.abs(b - a).sum(axis=1) + np.abs(c - a).sum(axis=1)
            is_near = np.abs(exact - t) <= 1e-3 * (t + size / np.abs(steps).sum(axis=1))
        return np.asarray(starts + np.where(is_near, exact, t)[:, None] * steps, np.float64)

    def intersects_location(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        multiple_hits: bool = True,
        *,
        max_hits: int | None = None,
        **kwargs: object,
    ) -> tuple[Points, Indices, Indices]:
        """The position, the ray and the face of each hit."""
        faces, rays, locations = self.intersects_id(
            ray_origins, ray_directions, True, multiple_hits, max_hits=max_hits
        )
        return locations, rays, faces

    def intersects_first(
        self, ray_origins: ArrayLike, ray_directions: ArrayLike, **kwargs: object
    ) -> Indices:
        """The first face that each ray hits, or -1."""
        hits = self.scene.closest_hits(
            *self._rays(ray_origins, ray_directions), threads=self.threads
        )
        # As signed numbers, the bits of `MISSING` are -1.
        return hits.primitive.view(np.int32).astype(np.int64)

    def intersects_any(
        self, ray_origins: ArrayLike, ray_directions: ArrayLike, **kwargs: object
    ) -> NDArray[np.bool_]:
        """Whether each ray hits anything."""
        return self.scene.any_hits(*self._rays(ray_origins, ray_directions), threads=self.threads)

    def contains_points(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Whether each point is inside, as `Scene.contains` has it."""
        return self.scene.contains(_rows(points, "points"), threads=self.threads)

    @staticmethod
    def _rays(origins: ArrayLike, directions: ArrayLike) -> tuple[Real, Real]:
        return _rows(origins, "ray_origins"), _rows(directions, "ray_directions")

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_known": None}
