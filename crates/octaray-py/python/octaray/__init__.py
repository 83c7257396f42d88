"""Exact, fast ray casting, distances and inside tests on triangle meshes.

>>> import octaray
>>> scene = octaray.Scene([[0, 0, 0], [4, 0, 0], [0, 3, 0]], [[0, 1, 2]])
>>> float(scene.closest_hits([1, 1, 5], [0, 0, -1]).t)
5.0
"""

from ._native import __version__
from ._results import MISSING, AllHits, Hits, Nearest
from ._scene import Scene, load

__all__ = ["MISSING", "AllHits", "Hits", "Nearest", "Scene", "__version__", "load"]
