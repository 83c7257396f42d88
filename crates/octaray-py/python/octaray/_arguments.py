"""Checking what users give, and putting it in the forms that the native half reads."""

from __future__ import annotations

import os
import re
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

Real = NDArray[np.floating[Any]]

_READABLE = (np.dtype(np.float64), np.dtype(np.float32))


def _array(given: ArrayLike, name: str, kinds: str, wanted: str) -> NDArray[Any]:
    if isinstance(given, np.ndarray) and hasattr(given, "mask") and np.ma.is_masked(given):
        raise ValueError(f"{name} has masked values; replace them with `.filled(np.nan)`")
    try:
        array = np.asarray(given)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of {wanted}: {error}") from None
    if array.dtype.kind not in kinds and array.size > 0:
        raise ValueError(f"{name} must be an array of {wanted}, not of {array.dtype}")
    return array


def real(given: ArrayLike, name: str) -> Real:
    """The same array if it is float32 or float64, and else a copy that leaves out repeats."""
    array = _array(given, name, "fiu", "real numbers")
    if array.dtype in _READABLE:
        return array
    if array.size == 0:
        return np.empty(array.shape)
    if 0 not in array.strides:
        return array.astype(np.float64)
    distinct = array[tuple(slice(None) if stride else slice(1) for stride in array.strides)]
    return np.broadcast_to(distinct.astype(np.float64), array.shape)


RAYS = ("origins", "directions", "tmin", "tmax")
POINTS = ("points",)


def vertices(given: ArrayLike) -> Real:
    """An array of shape (n, 3)."""
    array = real(given, "vertices")
    if array.ndim != 2 or array.shape[1] != 3:
        raise ValueError(f"vertices must have shape (n, 3), not {array.shape}")
    return array


def faces(given: ArrayLike, count: int) -> NDArray[np.uint32]:
    """Triangles of so many vertices."""
    array = _array(given, "faces", "iu", "integers")
    if array.ndim != 2 or array.shape[1] != 3:
        raise ValueError(
            f"faces must have shape (n, 3), not {array.shape}; split other polygons into triangles"
        )
    count = min(count, 2**32)
    if array.size > 0 and (array.min() < 0 or array.max() >= count):
        face, corner = np.argwhere((array < 0) | (array >= count))[0]
        raise ValueError(
            f"face {face} uses vertex {array[face, corner]}, "
            f"but there are {count} vertices, counted from 0"
        )
    return np.require(array, np.uint32, ["C", "A"])


def flags(keywords: dict[str, Any]) -> list[str]:
    """Keywords as the flags of `octaray render`."""

    def flag(key: str, value: object) -> str:
        name = "--" + key.replace("_", "-")
        if value is True or value is np.True_:
            return name
        if isinstance(value, timedelta):
            return f"{name}={value.total_seconds()}"
        if isinstance(value, (tuple, list, np.ndarray)):
            return f"{name}={','.join(map(str, np.ravel(np.array(value, dtype=object))))}"
        return f"{name}={os.fsdecode(value) if isinstance(value, os.PathLike) else value}"

    def is_unset(key: str, value: object) -> bool:
        """An unknown keyword never is, so that it gets its message."""
        is_off = value is None or value is False or value is np.False_
        return is_off and key.replace("_", "-") in _native.flag_names()

    return [flag(key, value) for key, value in keywords.items() if not is_unset(key, value)]


def in_keywords(message: str) -> str:
    """A message about flags, in terms of keywords."""
    message = re.split(r"\n+(?:Usage:|For more information)", message.removeprefix("error: "))[0]
    message = re.sub(r"\s+tip:", "; tip:", message)
    flag = re.compile(r"(?<![\w/.-])--([a-z][a-z-]*)(?: <[^>]*>| FILE)?")
    return " ".join(flag.sub(lambda own: own[1].replace("-", "_"), message).split())
