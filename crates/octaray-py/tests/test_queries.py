"""Each query against a closed form or trimesh."""

from pathlib import Path

import numpy as np
import octaray
import pytest
import trimesh
from conftest import SURVEY, unit_cube
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize("shift", [np.zeros(3), SURVEY])
def test_hits_and_misses_in_the_users_coordinates(shift: np.ndarray) -> None:
    mesh = unit_cube()
    scene = octaray.Scene(mesh.vertices + shift, mesh.faces)
    origins = np.array([[0.3, 0.6, 3], [2, 0.5, 3], [0.3, 0.6, 4e6], [np.nan, 0, 0]]) + shift
    hits = scene.closest_hits(origins, [0, 0, -2])
    assert_allclose(hits.t, [1, np.inf, 1999999.5, np.inf], rtol=1e-6)
    assert_array_equal(hits.found, [True, False, True, False])
    assert_array_equal(hits.object, [0, octaray.MISSING] * 2)
    assert_array_equal(hits.normal, [[0, 0, 1], [0, 0, 0]] * 2)
    assert_allclose(hits.position - shift, [[0.3, 0.6, 1], [np.nan] * 3] * 2, atol=1e-6)
    weights = [1 - hits.u[0] - hits.v[0], hits.u[0], hits.v[0]]
    assert_allclose(weights @ mesh.triangles[hits.primitive[0]], [0.3, 0.6, 1], atol=1e-6)
    assert_allclose(scene.bounds - shift, mesh.bounds, atol=1e-6)

    near = scene.nearest(origins[:2])
    assert_allclose(near.position - shift, [[0.3, 0.6, 1], [1, 0.5, 1]], atol=1e-6)
    assert_allclose(scene.signed_distance(np.array([0.5, 0.5, 0.999]) + shift), -0.001, atol=1e-6)


def test_float32_points_in_a_survey_are_warned_of() -> None:
    scene = octaray.Scene(unit_cube().vertices + SURVEY, unit_cube().faces)
    with pytest.warns(UserWarning, match="float64") as warned:
        scene.contains(SURVEY.astype(np.float32))
    assert warned[0].filename == __file__


def test_limits_and_culling(cube: octaray.Scene) -> None:
    ray = [0.3, 0.6, 3], [0, 0, -1]
    hits = cube.closest_hits(*ray, tmin=[[0], [2.5]], tmax=[1, 2.7, 9])
    assert_array_equal(hits.t, [[np.inf, 2, 2], [np.inf, np.inf, 3]])
    assert_array_equal(cube.any_hits(*ray, [[0], [2.5]], [1, 2.7, 9]), hits.found)
    assert not cube.any_hits(*ray, tmin=2.5, cull_back_faces=True)


def test_all_hits_are_flat_with_offsets(cube: octaray.Scene) -> None:
    # Through a diagonal of each face, past the cube, and from within it.
    origins = np.tile([[0.5, 0.5, 3], [2, 0, 3], [0.3, 0.6, 0.5]], (9000, 1, 1))
    hits = cube.all_hits(origins, [0, 0, -1])
    assert_array_equal(hits.counts, np.tile([2, 0, 1], (9000, 1)))
    assert_array_equal(hits.offsets[:5], [0, 2, 2, 3, 5])
    assert_array_equal(hits.t, np.tile([2, 3, 0.5], 9000))
    assert_array_equal(hits.ray[:4], [0, 0, 2, 3])
    assert_array_equal(hits.normal[:, 2], np.tile([1, -1, -1], 9000))
    assert hits.offsets[-1] == len(hits.position) == 27000


def test_shapes_keep_their_rays_from_later_changes(shapes: Path) -> None:
    scene, origins = octaray.load(shapes), np.array([[5.6, 0, 9], [0.5, 0.2, 9], [5.6, 0, 1e6]])
    first, every = scene.closest_hits(origins, [0, 0, -1]), scene.all_hits(origins, [0, 0, -1])
    origins[:] = 0
    assert_array_equal(first.object, [1, 0, 1])
    assert_allclose(first.normal, [[0.6, 0, 0.8], [0, 0, 1], [0.6, 0, 0.8]], atol=1e-5)
    assert_allclose(every.position[:, 2], [0.8, -0.8, 1, 0, 0.8, -0.8], atol=1e-5)
    assert_array_equal(scene.signed_distance([[5, 0, 0], [0.5, 0.5, 2]]), [-1, 1])


def test_normals_and_positions_stay_the_same_once_they_come_from_a_table(
    ring: trimesh.Trimesh, random: np.random.Generator
) -> None:
    scene, directions = octaray.Scene(ring.vertices, ring.faces), random.normal(size=(3000, 3))
    first, again = (scene.closest_hits([0, 0, 0], directions) for _ in range(2))
    assert_array_equal(first.normal, again.normal)
    assert_array_equal(first.position, again.position)
    assert_allclose(
        first.normal[first.found], ring.face_normals[first.primitive[first.found]], atol=1e-5
    )


def test_points_agree_with_trimesh(ring: trimesh.Trimesh, random: np.random.Generator) -> None:
    scene, points = octaray.Scene(ring.vertices, ring.faces), random.uniform(-1.3, 1.3, (300, 3))
    positions, distances, _ = trimesh.proximity.closest_point_naive(ring, points)
    near, inside = scene.nearest(points), ring.contains(points)
    assert_allclose(near.distance, distances, atol=1e-6)
    assert_allclose(near.position, positions, atol=1e-4)
    assert_array_equal(scene.contains(points), inside)
    assert_array_equal(scene.winding_number(points), inside)
    assert_array_equal(scene.signed_distance(points), np.where(inside, -1, 1) * near.distance)

    is_close = near.distance <= 0.1
    assert_array_equal(scene.nearest(points, radius=0.1).found, is_close)
    assert_array_equal(scene.signed_distance(points, 0.1) == -np.inf, inside & ~is_close)


def test_an_open_box_goes_by_its_winding_number() -> None:
    mesh = unit_cube()
    scene = octaray.Scene(mesh.vertices, mesh.faces[mesh.face_normals[:, 2] < 0.5])
    points = [[0.5, 0.5, 0.5], [0.5, 0.5, 1.5]]
    assert_allclose(scene.winding_number(points), [5 / 6, 1 / 6], atol=1e-4)
    assert_array_equal(scene.contains(points), [True, False])


def test_an_update_gives_a_new_scenes_results_and_leaves_earlier_ones(
    ring: trimesh.Trimesh, random: np.random.Generator
) -> None:
    scene, directions = octaray.Scene(ring.vertices, ring.faces), random.normal(size=(500, 3))
    earlier, expected = (scene.closest_hits([0, 0, 0], directions) for _ in range(2))
    normals = expected.normal
    for scale, shift in [([1, 2, 3], 0), ([3, 1, 1], SURVEY), (1, 0.1)]:
        vertices, points = ring.vertices * scale + shift, directions + shift
        scene.update(vertices)
        new = octaray.Scene(vertices, ring.faces)
        assert_array_equal(scene.vertices, vertices)
        assert_array_equal(scene.signed_distance(points), new.signed_distance(points))
        assert_array_equal(
            *(own.closest_hits(points, directions[::-1]).position for own in (scene, new))
        )
    assert_array_equal(earlier.normal, normals)


def test_a_loaded_mesh_has_arrays_and_can_move(shapes: Path) -> None:
    scene = octaray.load(shapes.parent / "parts" / "cube.stl")
    hit = scene.closest_hits([0.3, 0.6, 5], [0, 0, -1])
    assert_array_equal(scene.vertices[scene.faces[hit.primitive], 2], 1)
    scene.update(scene.vertices * 2)
    assert scene.closest_hits([0.3, 0.6, 5], [0, 0, -1]).t == 3
    with pytest.raises(ValueError, match="one mesh"):
        octaray.load(shapes).update(scene.vertices)
