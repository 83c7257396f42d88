"""The adapter against trimesh's own intersector."""

import pickle

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from octaray.trimesh import RayMeshIntersector


def assert_same(mesh: trimesh.Trimesh, random: np.random.Generator) -> None:
    ours, theirs = mesh.ray, trimesh.ray.ray_triangle.RayMeshIntersector(mesh)
    origins = mesh.centroid + random.normal(0, 1, (200, 3))
    rays = origins, mesh.sample(200) - origins + random.normal(0, 0.5, (200, 3))
    for name in ["intersects_first", "intersects_any"]:
        assert_array_equal(getattr(ours, name)(*rays), getattr(theirs, name)(*rays), strict=True)
    assert_array_equal(mesh.contains(origins), theirs.contains_points(origins), strict=True)

    def ordered(arrays: tuple[np.ndarray, ...]) -> list[np.ndarray]:
        order = np.lexsort([own for own in arrays if own.ndim == 1])
        return [own[order] for own in arrays]

    for multiple in [True, False]:
        for name, flags in [
            ("intersects_location", {}),
            ("intersects_id", {}),
            ("intersects_id", {"return_locations": True}),
        ]:
            both = (
                getattr(own, name)(*rays, multiple_hits=multiple, **flags) for own in (ours, theirs)
            )
            for found, expected in zip(*map(ordered, both), strict=True):
                assert len(found) > 50 and found.dtype == expected.dtype
                assert_allclose(found, expected, rtol=0, atol=1e-8)


def test_results_are_trimeshs_and_follow_changes(
    ring: trimesh.Trimesh, random: np.random.Generator
) -> None:
    ring.ray = RayMeshIntersector(ring)
    assert_same(ring, random)
    ring.apply_transform(trimesh.transformations.rotation_matrix(1, [1, 2, 3]))
    assert_same(ring, random)
    ring.vertices[:, 0] += 30_000
    assert_same(ring, random)
    ring.faces = ring.faces[::-1]
    assert_same(pickle.loads(pickle.dumps(ring)), random)


def test_no_hits_and_a_limit_on_them(ring: trimesh.Trimesh) -> None:
    intersector = RayMeshIntersector(ring)
    for own, origins in [
        (intersector, [[9, 9, 9]]),
        (RayMeshIntersector(trimesh.Trimesh()), [[0, 0, 0]]),
    ]:
        locations, rays, faces = own.intersects_location(origins, [[1, 0, 0]])
        assert (locations.shape, rays.shape, faces.shape) == ((0, 3), (0,), (0,))
    through = [[-3, 0.01, 0.02]] * 2, [[1, 0, 0]] * 2
    assert_array_equal(intersector.intersects_id(*through)[1], [0] * 4 + [1] * 4)
    assert_array_equal(intersector.intersects_id(*through, max_hits=3)[1], [0] * 3 + [1] * 3)
    with pytest.raises(ValueError, match="ray_origins"):
        intersector.intersects_any(np.zeros((2, 2, 3)), [0, 0, 1])
