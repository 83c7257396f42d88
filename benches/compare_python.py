"""Compares Octaray's Python package with FCPW, Open3D, trimesh and libigl, on one thread.

    pip install ./crates/octaray-py fcpw open3d-cpu trimesh embreex libigl
    python benches/compare_python.py bunny.ply igea.ply cad_counter.ply

Each call is timed end to end, from NumPy arrays to NumPy arrays, on a scene that has been built
and asked once. FCPW returns a list of objects, and is not charged for making arrays of them. It has
no option for threads, so the process is held to one core, which takes Linux. Contenders take turns,
and each figure is the best of its rounds. The exit status is 1 if results disagree.
"""

import argparse
import importlib
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import octaray
from numpy.typing import NDArray

# The peers have no usable stubs.
fcpw, igl, o3d, trimesh = map(importlib.import_module, ["fcpw", "igl", "open3d", "trimesh"])

Array = NDArray[Any]
Calls = dict[str, Callable[[], Any]]

NEAR_POINTS = 100_000
GRID_SIDE = 32
WIDTH, HEIGHT, FOV = 640, 480, 45.0
WINDING_POINTS = 1000
SINGLE_RAYS = 2000


class Subject:
    """A mesh in each library."""

    def __init__(self, path: Path) -> None:
        self.name = path.stem
        self.mesh = trimesh.load(path, process=False)
        vertices, faces = self.mesh.vertices.astype(np.float32), self.mesh.faces.astype(np.uint32)
        self.low, self.high = self.mesh.bounds
        self.diagonal = float(np.linalg.norm(self.high - self.low))
        self.ours = octaray.Scene(vertices, faces)
        self.open3d = o3d.t.geometry.RaycastingScene(1)
        self.open3d.add_triangles(o3d.core.Tensor(vertices), o3d.core.Tensor(faces))
        self.fcpw = fcpw.scene_3D()
        self.fcpw.set_object_count(1)
        self.fcpw.set_object_vertices(np.asfortranarray(vertices), 0)
        self.fcpw.set_object_triangles(np.asfortranarray(faces, np.int32), 0)
        self.fcpw.build(fcpw.aggregate_type.bvh_surface_area, True)

    def point_sets(self) -> dict[str, Array]:
        """Points in random order about 1% of the diagonal off the surface, and a grid around it."""
        random = np.random.default_rng(1)
        on, _ = trimesh.sample.sample_surface(self.mesh, NEAR_POINTS, seed=1)
        near = np.asarray(on) + random.normal(0, 0.01 * self.diagonal, on.shape)
        margin = 0.05 * self.diagonal
        axes = np.linspace(self.low - margin, self.high + margin, GRID_SIDE).T
        grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)
        return {"near": near.astype(np.float32), "grid": grid.astype(np.float32)}

    def camera(self) -> tuple[Array, Array]:
        """An eye from which the mesh fills most of the height, and its unit directions by rows."""
        forward = np.array([-0.4, -0.3, -1.0]) / np.linalg.norm([0.4, 0.3, 1.0])
        right = np.cross(forward, [0, 1, 0]) / np.linalg.norm(np.cross(forward, [0, 1, 0]))
        y, x = np.mgrid[:HEIGHT, :WIDTH] * (2 * np.tan(np.radians(FOV / 2)) / HEIGHT)
        across = (x - x.mean())[..., None] * right + (y - y.mean())[..., None] * np.cross(
            forward, right
        )
        directions = (forward + across) / np.linalg.norm(forward + across, axis=-1, keepdims=True)
        eye = (self.low + self.high) / 2 - 0.9 * self.diagonal * forward
        return eye.astype(np.float32), directions.astype(np.float32)


def race(calls: Calls, rounds: int) -> tuple[dict[str, float], dict[str, Any]]:
    """The best seconds of each call, and its result."""
    results = {name: call() for name, call in calls.items()}
    best = dict.fromkeys(calls, np.inf)
    for _ in range(rounds):
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            best[name] = min(best[name], time.perf_counter() - start)
    return best, results


class Table:
    """Prints rows of times, and notes whether all results agreed."""

    def __init__(self, rounds: int) -> None:
        self.rounds, self.agrees = rounds, True
        print("| mesh | query | Octaray, ns | FCPW | Open3D | trimesh | over the fastest |")
        print("| --- " * 7 + "|")

    def row(self, mesh: str, query: str, count: int, calls: Calls) -> dict[str, Any]:
        seconds, results = race(calls, self.rounds)
        names = ["octaray", "fcpw", "open3d", "trimesh"]
        cells = [f"{1e9 * seconds[name] / count:.0f}" if name in seconds else "" for name in names]
        ours = seconds.pop("octaray")
        print("|", " | ".join([mesh, query, *cells, f"{min(seconds.values()) / ours:.1f}"]), "|")
        return results

    def expect(self, holds: bool | np.bool_, what: str) -> None:
        if not holds:
            self.agrees = False
            print(f"disagreement: {what}", file=sys.stderr)


def points(table: Table, subject: Subject, kind: str, given: Array) -> None:
    ours, open3d, tensor = subject.ours, subject.open3d, o3d.core.Tensor.from_numpy
    columns, radii = np.asfortranarray(given), np.full(len(given), np.inf, np.float32)

    def by_fcpw() -> object:
        found = fcpw.interaction_3D_list()
        subject.fcpw.find_closest_points(columns, radii, found)
        return found

    def nearest() -> tuple[Array, ...]:
        near = ours.nearest(given, threads=1)
        return near.distance, near.position, near.primitive

    def row(query: str, calls: Calls) -> dict[str, Any]:
        return table.row(subject.name, f"{query}, {kind}", len(given), calls)

    found = row(
        "nearest",
        {
            "octaray": nearest,
            "fcpw": by_fcpw,
            "open3d": lambda: open3d.compute_closest_points(tensor(given), 1)["points"].numpy(),
        },
    )
    gaps = np.linalg.norm(found["open3d"] - given, axis=1) - found["octaray"][0]
    table.expect(np.quantile(np.abs(gaps), 0.999) < 1e-5 * subject.diagonal, "distances")
    # FCPW has no sign, so its distances alone stand in.
    row(
        "signed distance",
        {
            "octaray": lambda: ours.signed_distance(given, threads=1),
            "fcpw": by_fcpw,
            "open3d": lambda: open3d.compute_signed_distance(tensor(given), 1).numpy(),
        },
    )
    inside = row(
        "contains",
        {
            "octaray": lambda: ours.contains(given, threads=1),
            "open3d": lambda: open3d.compute_occupancy(tensor(given), 1).numpy(),
        },
    )
    if subject.mesh.is_watertight:
        table.expect(np.mean(inside["octaray"] != (inside["open3d"] > 0)) < 1e-3, "occupancy")


def rays(table: Table, subject: Subject) -> None:
    eye, directions = subject.camera()
    flat = directions.reshape(-1, 3)
    origins = np.tile(eye, (len(flat), 1))
    packed = np.hstack([origins, flat])

    def by_octaray() -> tuple[Array, Array]:
        hits = subject.ours.closest_hits(eye, directions, threads=1)
        return hits.t, hits.normal

    def by_open3d() -> tuple[Array, Array]:
        hits = subject.open3d.cast_rays(o3d.core.Tensor.from_numpy(packed), 1)
        return hits["t_hit"].numpy(), hits["primitive_normals"].numpy()

    def by_trimesh() -> tuple[Array, Array]:
        at, ray, face = subject.mesh.ray.intersects_location(origins, flat, multiple_hits=False)
        depth, normals = np.full(len(flat), np.inf), np.zeros_like(flat)
        depth[ray], normals[ray] = np.linalg.norm(at - eye, axis=1), subject.mesh.face_normals[face]
        return depth, normals

    calls: Calls = {"octaray": by_octaray, "open3d": by_open3d, "trimesh": by_trimesh}
    images = table.row(subject.name, "depth image with normals", len(flat), calls)
    depth = images["octaray"][0].ravel()
    table.expect(np.isclose(depth, images["open3d"][0], rtol=1e-3).mean() > 0.999, "depths")

    some = np.random.default_rng(2).choice(np.flatnonzero(depth < np.inf), SINGLE_RAYS)
    ours, open3d, tensor = subject.ours, subject.open3d, o3d.core.Tensor.from_numpy
    each, rows = list(flat[some]), list(packed[some, None])
    calls = {
        "octaray": lambda: [ours.closest_hits(eye, own).t for own in each],
        "open3d": lambda: [open3d.cast_rays(tensor(own), 1)["t_hit"].numpy() for own in rows],
    }
    table.row(subject.name, "one ray a call", SINGLE_RAYS, calls)


def winding_error(subject: Subject) -> float:
    """The largest difference from libigl's exact winding numbers, on a sample of both sets."""
    random = np.random.default_rng(3)
    given = np.vstack([random.choice(own, WINDING_POINTS) for own in subject.point_sets().values()])
    vertices, faces = np.asarray(subject.mesh.vertices), np.asarray(subject.mesh.faces)
    exact = igl.winding_number(vertices, faces, given.astype(np.float64))
    return float(np.abs(subject.ours.winding_number(given) - exact).max())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("meshes", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    table, errors = Table(args.rounds), {}
    for subject in map(Subject, args.meshes):
        for kind, given in subject.point_sets().items():
            points(table, subject, kind, given)
        rays(table, subject)
        errors[subject.name] = winding_error(subject)
    print("\nLargest difference from libigl's winding numbers:")
    for name, error in errors.items():
        print(f"{name}: {error:.1e}")
        table.expect(error < 0.01, "winding numbers")
    return 0 if table.agrees else 1


if __name__ == "__main__":
    sys.exit(main())
