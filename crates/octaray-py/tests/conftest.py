"""Meshes whose answers are known, and files of them."""

from pathlib import Path

import numpy as np
import octaray
import pytest
import trimesh

SURVEY = np.array([500_000.3, 5_000_000.2, 100.1])


def unit_cube() -> trimesh.Trimesh:
    return trimesh.creation.box(bounds=[[0, 0, 0], [1, 1, 1]])


@pytest.fixture
def cube() -> octaray.Scene:
    mesh = unit_cube()
    return octaray.Scene(mesh.vertices, mesh.faces)


@pytest.fixture
def ring() -> trimesh.Trimesh:
    """A closed, bumpy torus."""
    mesh = trimesh.creation.torus(1.0, 0.4, 24, 12)
    mesh.vertices += np.random.default_rng(1).normal(0, 0.01, mesh.vertices.shape)
    return mesh


@pytest.fixture
def random() -> np.random.Generator:
    return np.random.default_rng(2)


@pytest.fixture
def shapes(tmp_path: Path) -> Path:
    """A scene file with the unit cube from another file, and a unit sphere at x = 5."""
    (tmp_path / "parts").mkdir()
    unit_cube().export(tmp_path / "parts" / "cube.stl")
    path = tmp_path / "shapes.toml"
    path.write_text(
        '[[objects]]\ntype = "mesh"\nfile = "parts/cube.stl"\n'
        '[[objects]]\ntype = "sphere"\ncenter = [5, 0, 0]\nradius = 1\n'
    )
    return path
