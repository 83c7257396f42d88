"""Arrays in every form give the same results, and bad ones a message."""

import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import octaray
import pytest
from conftest import unit_cube
from numpy.testing import assert_array_equal


def packed(array: np.ndarray) -> np.ndarray:
    """The same numbers as a field of records, at odd addresses."""
    records = np.zeros(array.shape[:-1], [("flag", "u1"), ("xyz", array.dtype, 3)])
    records["xyz"] = array
    return records["xyz"]


FORMS: list[Callable[[np.ndarray], Any]] = [
    *(
        lambda own, kind=kind: own.astype(kind)
        for kind in ["f2", "f4", ">f8", "g", "i1", ">u4", "u8"]
    ),
    np.asfortranarray,
    np.ndarray.tolist,
    np.ma.asarray,
    packed,
    lambda own: np.flip(np.flip(own).copy()),
    lambda own: np.repeat(own, 2, axis=-1)[..., ::2],
    lambda own: np.swapaxes(np.swapaxes(own, 0, 1).copy(), 0, 1),
]


@pytest.mark.parametrize("form", FORMS)
def test_any_dtype_order_and_strides(form: Callable, random: np.random.Generator) -> None:
    vertices, faces = np.array(unit_cube().vertices) * 4 + 1, np.array(unit_cube().faces)
    origins, directions = random.integers(0, 7, (2, 5, 7, 9, 3)).astype(float)
    plain = octaray.Scene(vertices, faces)
    given = form(faces)
    scene = octaray.Scene(form(vertices), given if np.asarray(given).dtype.kind != "f" else faces)
    hits, expected = (
        scene.closest_hits(form(origins), form(directions)),
        plain.closest_hits(origins, directions),
    )
    assert 50 < expected.found.sum() < 300 and hits.normal.shape == (5, 7, 9, 3)
    assert_array_equal(hits.t, expected.t, strict=True)
    assert_array_equal(scene.nearest(form(origins)).position, plain.nearest(origins).position)


@pytest.mark.parametrize(
    "shapes",
    [
        [(), (40, 700), (), ()],
        [(9, 1, 1), (5, 1), (7,), (9, 5, 7)],
        [(6000, 1), (2,), (6000, 1), (1,)],
        [(0,), (), (), ()],
        [(3, 0), (3, 1), (), (1, 1, 1)],
        [(), (), (), ()],
    ],
)
def test_broadcasting_equals_copies_on_any_threads(
    cube: octaray.Scene, shapes: list[tuple[int, ...]], random: np.random.Generator
) -> None:
    shape = np.broadcast_shapes(*shapes)
    vectors = [random.normal(0.3, 1, (*own, 3)) for own in shapes[:2]]
    limits = [
        random.uniform(low, low + 1, own) for low, own in zip((-1, 1), shapes[2:], strict=True)
    ]
    flat = [np.broadcast_to(own, (*shape, 3)).reshape(-1, 3).copy() for own in vectors]
    flat += [np.broadcast_to(own, shape).flatten() for own in limits]
    hits, expected = cube.closest_hits(*vectors, *limits), cube.closest_hits(*flat, threads=1)
    for name in ["t", "u", "v", "object", "primitive", "found", "normal", "position"]:
        own = getattr(expected, name)
        assert_array_equal(getattr(hits, name), own.reshape(shape + own.shape[1:]), strict=True)
    assert_array_equal(cube.all_hits(*vectors, *limits).t, cube.all_hits(*flat, threads=1).t)
    near = cube.nearest(vectors[0])
    assert np.shape(near.distance) == np.shape(cube.contains(vectors[0])) == shapes[0]
    assert near.position.shape == vectors[0].shape


def test_repeats_are_not_copied_and_outputs_wait(cube: octaray.Scene) -> None:
    count = 400_000
    directions = np.broadcast_to(np.array([0, 0, -1], np.int8), (count, 3))
    tracemalloc.start()
    try:
        hits = cube.closest_hits([0.5, 0.2, 3], directions)
        assert tracemalloc.get_traced_memory()[1] < 21 * count
    finally:
        tracemalloc.stop()
    assert (hits.t == 2).all()


def test_a_scene_may_be_empty_or_have_flawed_faces() -> None:
    empty = octaray.Scene(np.zeros((0, 3)), np.zeros((0, 3), int))
    assert not empty.any_hits([0, 0, 0], [0, 0, 1]) and not empty.contains([0, 0, 0])
    assert empty.nearest([0, 0, 0]).distance == np.inf
    vertices = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [np.nan, 0, 0]]
    with pytest.warns(UserWarning, match="skipped 1 triangle"):
        scene = octaray.Scene(vertices, [[0, 1, 3], [0, 0, 1], [0, 1, 2]])
    assert scene.nearest([0, 0, 0]).primitive == 2


TRIANGLE = np.eye(3)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda _: octaray.Scene(TRIANGLE, [[0, 1, 3]]), "face 0 uses vertex 3, but there are 3"),
        (lambda _: octaray.Scene(TRIANGLE, [[0, 1, 2], [0, -1, 2]]), "face 1 uses vertex -1"),
        (lambda _: octaray.Scene(TRIANGLE, [[0, 1, 2**32]]), "vertex 4294967296"),
        (lambda _: octaray.Scene(TRIANGLE, [[0, 1, 2, 0]]), "split other polygons"),
        (lambda _: octaray.Scene(TRIANGLE, [[0, 1, 1.5]]), "faces must be .* integers"),
        (lambda _: octaray.Scene(TRIANGLE[:, :2], [[0, 1, 2]]), r"vertices .* not \(3, 2\)"),
        (lambda _: octaray.Scene(TRIANGLE, [[0, 1, 2]], quality="best"), "standard, high, fast"),
        (lambda _: octaray.load(None), "path must be"),
        (lambda own: own.update(TRIANGLE), "8 vertices, not 3"),
        (lambda own: own.any_hits(np.zeros((4, 3)), np.ones((5, 3))), r"\(4, 3\) and .*\(5, 3\)"),
        (lambda own: own.any_hits(np.zeros((3, 4)), TRIANGLE), r"origins .* not \(3, 4\)"),
        (lambda own: own.any_hits(TRIANGLE, 1), r"directions .* not \(\)"),
        (lambda own: own.any_hits(TRIANGLE, TRIANGLE, tmax=None), "tmax must be"),
        (lambda own: own.contains(TRIANGLE * 1j), "not of complex128"),
        (lambda own: own.contains(["0", "0", "0"]), "points must be"),
        (lambda own: own.contains([[0, 0, 0], [0, 0]]), "points must be"),
        (lambda own: own.contains(np.ma.masked_equal(TRIANGLE, 1)), "masked"),
        (lambda own: own.contains(TRIANGLE, threads=0), "threads must be"),
        (lambda own: own.contains(TRIANGLE, threads=1.5), "threads must be"),
        (lambda own: own.nearest(TRIANGLE, radius=-1), "radius must be"),
        (lambda own: own.nearest(TRIANGLE, radius=np.nan), "radius must be"),
    ],
)
def test_bad_input_names_its_cause(cube: octaray.Scene, call: Callable, words: str) -> None:
    with pytest.raises(ValueError, match=words):
        call(cube)


def test_bad_files_name_their_cause(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError, match=r"absent\.stl"):
        octaray.load(tmp_path / "absent.stl")
    (tmp_path / "bad.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 x\n")
    with pytest.raises(ValueError, match=r"bad\.obj, line 4"):
        octaray.load(tmp_path / "bad.obj")
    blob = '[[objects]]\ntype = "implicit"\nf = "x"\nmin = [-1, -1, -1]\nmax = [1, 1, 1]\n'
    (tmp_path / "blob.toml").write_text(blob)
    with pytest.raises(ValueError, match="object 0, counted from 0, is an implicit"):
        octaray.load(tmp_path / "blob.toml").nearest([0, 0, 0])


def test_too_many_rays_for_any_memory_are_refused(cube: octaray.Scene) -> None:
    origins = np.broadcast_to(np.zeros(3), (2**28, 1, 3))
    with pytest.raises(MemoryError):
        cube.any_hits(origins, origins.swapaxes(0, 1))
