"""Threads, forks, signals and pickles."""

import _thread
import copy
import multiprocessing
import pickle
import shutil
import subprocess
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


def run(script: str) -> str:
    """What a script prints in an interpreter of its own, which has to end normally."""
    return subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)


def test_daemon_threads_may_be_at_work_when_the_interpreter_ends() -> None:
    script = """
import threading, time, numpy as np, octaray
scene, points = octaray.Scene(np.eye(3), [[0, 1, 2]]), np.zeros((1000, 3), int)
def work():
    while True:
        scene.closest_hits(points, points).normal
for _ in range(12):
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.05)
print("ended")
"""
    assert [run(script) for _ in range(8)] == ["ended\n"] * 8


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_hits_beyond_a_limit_on_memory_raise_an_error() -> None:
    script = """
import resource, numpy as np, octaray
layers = np.array([[0, 0, 0], [9, 0, 0], [0, 9, 0]]) + np.arange(3000)[:, None, None] * [0, 0, 1]
scene = octaray.Scene(layers.reshape(-1, 3), np.arange(9000).reshape(-1, 3))
limit = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 100 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
try:
    scene.all_hits(np.tile([1.0, 2, -1], (10**5, 1)), [0, 0, 1])
except MemoryError:
    print("refused")
"""
    assert run(script) == "refused\n"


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
