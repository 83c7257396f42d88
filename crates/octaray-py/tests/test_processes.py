"""Threads, forks, signals and pickles."""

import _thread
import copy
import multiprocessing
import pickle
import shutil
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import octaray
import pytest
import trimesh
from numpy.testing import assert_array_equal

POINTS = np.random.default_rng(3).uniform(-1.5, 1.5, (9000, 3))


def everything(scene: octaray.Scene) -> bytes:
    """The results of each call that starts threads."""
    moved = octaray.Scene(scene.vertices, scene.faces[1:])
    moved.update(scene.vertices * 0.9)
    arrays = [
        scene.closest_hits(POINTS, POINTS[::-1]).normal,
        scene.all_hits(POINTS, POINTS[::-1]).position,
        scene.signed_distance(POINTS),
        moved.winding_number(POINTS),
        scene.render(size=(40, 30), spp=1),
    ]
    return b"".join(array.tobytes() for array in arrays)


@pytest.mark.parametrize("method", {"fork", "spawn"} & set(multiprocessing.get_all_start_methods()))
def test_other_processes_get_the_same_results(ring: trimesh.Trimesh, method: str) -> None:
    scene = octaray.Scene(ring.vertices, ring.faces)
    expected = everything(scene)
    context = multiprocessing.get_context(method)
    ours, theirs = context.Pipe()
    child = context.Process(target=answer, args=(scene, theirs), daemon=True)
    child.start()
    assert ours.poll(60) and ours.recv() == expected
    child.join()


def answer(scene: octaray.Scene, pipe: "multiprocessing.connection.Connection") -> None:
    pipe.send(everything(scene))


def test_threads_share_a_scene_while_it_is_updated(ring: trimesh.Trimesh) -> None:
    scene = octaray.Scene(ring.vertices, ring.faces)
    states = [ring.vertices, ring.vertices * 0.5]
    expected = {octaray.Scene(own, ring.faces).signed_distance(POINTS).tobytes() for own in states}
    with ThreadPoolExecutor(3) as pool:
        answers = [pool.submit(scene.signed_distance, POINTS) for _ in range(12)]
        for step in range(12):
            scene.update(states[step % 2])
    assert {own.result().tobytes() for own in answers} <= expected


# Each would take hours.
ENDLESS: list[Callable[[octaray.Scene], object]] = [
    lambda scene: scene.signed_distance(np.broadcast_to([0.0, 0.0, 0.0], (10**8, 3))),
    lambda scene: scene.signed_distance(np.broadcast_to([0.0, 0.0, 0.0], (10**8, 3)), threads=1),
    lambda scene: scene.render(spp=10**6),
]


@pytest.mark.parametrize("work", ENDLESS)
def test_other_threads_run_and_can_interrupt(work: Callable) -> None:
    ball = trimesh.creation.icosphere(4)
    scene = octaray.Scene(ball.vertices, ball.faces)
    # The timer needs the interpreter's lock to fire.
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        work(scene)
    assert scene.contains([0, 0, 0])


def test_scenes_and_results_can_be_pickled_and_copied(ring: trimesh.Trimesh) -> None:
    scene = octaray.Scene(ring.vertices + 1e6, ring.faces)
    scene.update(ring.vertices + 2e6)
    near, every = scene.nearest(POINTS + 2e6), scene.all_hits(POINTS + 2e6, [0, 0, 1])
    for twin in [pickle.loads(pickle.dumps(scene)), copy.deepcopy(scene)]:
        assert_array_equal(twin.nearest(POINTS + 2e6).position, near.position)
        twin.update(ring.vertices)
    assert_array_equal(scene.nearest(POINTS + 2e6).distance, near.distance)
    assert_array_equal(pickle.loads(pickle.dumps(near)).position, near.position)
    assert_array_equal(pickle.loads(pickle.dumps(every)).offsets, every.offsets)


@pytest.mark.skipif(sys.platform == "win32", reason="the folder is in use")
def test_the_pickle_of_a_loaded_scene_outlives_its_files(shapes: Path) -> None:
    scene = octaray.load(shapes)
    pickled, picture = pickle.dumps(scene), scene.render(size=(40, 30), spp=1)
    shutil.rmtree(shapes.parent)
    twin = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    assert_array_equal(twin.signed_distance(POINTS), scene.signed_distance(POINTS))
    assert_array_equal(twin.render(size=(40, 30), spp=1), picture)
    with pytest.raises(OSError, match="changed or gone"):
        pickle.dumps(scene)
