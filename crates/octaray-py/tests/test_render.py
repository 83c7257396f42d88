"""Pictures, and the keywords that stand for the command's flags."""

import json
import os
from datetime import timedelta
from pathlib import Path

import numpy as np
import octaray
import pytest
from numpy.testing import assert_allclose, assert_array_equal

# The unit cube's top fills the middle half of each side.
ABOVE = {
    "eye": (0.5, 0.5, 4),
    "target": np.array([0.5, 0.5, 0]),
    "view_height": 2,
    "size": (16, 16),
}


def test_layers_show_the_geometry(cube: octaray.Scene) -> None:
    layers = cube.render_layers(**ABOVE, aov=["depth", "normal", "ids"], no_ground=True)
    covered = np.zeros((16, 16), bool)
    covered[4:12, 4:12] = True
    assert_allclose(layers["depth"], np.where(covered, 3, np.inf), rtol=1e-5)
    assert_array_equal(layers["ids"][..., 0], np.where(covered, 0, octaray.MISSING))
    assert_allclose(layers["normal"][8, 8], [0, 0, 1], atol=1e-5)
    assert layers["color"].shape == (16, 16, 4) and "albedo" not in layers


def test_pixels_are_srgb_and_follow_the_light(cube: octaray.Scene) -> None:
    for background, corner in [((0.5, 0, 0.18), [188, 0, 118]), ([0, 0.5, 0], [0, 188, 0])]:
        picture = cube.render(**ABOVE, background=background, tone_map="none")
        assert picture.dtype == np.uint8 and picture.shape == (16, 16, 3)
        assert_array_equal(picture[0, 0], corner)
    clear = cube.render(**ABOVE, transparent=True, no_ground=True)
    assert_array_equal(clear[[0, 8], [0, 8], 3], [0, 255])


def test_crops_frames_threads_and_kernels_change_no_pixel(cube: octaray.Scene) -> None:
    whole = cube.render(size=(50, 40), spp=2, transparent=False, seed=None)
    crop = cube.render(size="50x40", spp=2, crop=(7, 9, 30, 20), threads=1, kernel="scalar")
    assert_array_equal(crop, whole[9:29, 7:37])
    frames = cube.render(size=(50, 40), spp=2, turntable=3)
    assert frames.shape == (3, 40, 50, 3) and (frames[0] != frames[1]).any()


def test_a_time_gives_the_picture_of_the_samples_that_it_reports(cube: octaray.Scene) -> None:
    for time in [0.1, "100ms", timedelta(seconds=0.1)]:
        layers = cube.render_layers(size=(40, 40), turntable=5, time=time)
        counted = cube.render_layers(size=(40, 40), turntable=5, spp=layers["spp"].item())
        assert_array_equal(layers["color"], counted["color"])
    assert_array_equal(cube.render(**ABOVE, time="1h", spp=20), cube.render(**ABOVE, spp=20))


def test_denoising_says_what_it_needs(cube: octaray.Scene, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("OCTARAY_OIDN", "/no/such/library.so")
    with pytest.raises(OSError, match="conda-forge openimagedenoise"):
        cube.render(denoise=True)


@pytest.mark.skipif("OCTARAY_OIDN" not in os.environ, reason="needs Open Image Denoise")
def test_denoising_cuts_the_error(cube: octaray.Scene) -> None:
    flags = {"size": (96, 64), "integrator": "ao"}
    truth = cube.render(**flags, spp=256).astype(float)
    noisy, clean = (cube.render(**flags, spp=2, denoise=own) - truth for own in [False, True])
    assert 3 * np.mean(clean**2) < np.mean(noisy**2)
    with pytest.raises(ValueError, match="leave out denoise"):
        cube.render(integrator="normal", denoise=True)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"sise": (4, 4)}, "'sise'.*'size'"),
        ({"max_depth": 10**6}, "1024 for max_depth$"),
        ({"size": 5}, "'size'"),
        ({"integrator": "best"}, "whitted"),
        ({"crop": (0, 0, 9, 9), "size": (4, 4)}, "crop must .* inside the picture of 4 x 4$"),
        ({"time": "soon"}, "'time'.*30s"),
        ({"aov": "depth"}, "render_layers"),
        ({"ground": False}, "'ground' found; tip"),
        ({"help": True}, "'help'"),
    ],
)
def test_bad_keywords_are_named(cube: octaray.Scene, flags: dict, words: str) -> None:
    with pytest.raises(ValueError, match=words):
        cube.render(**flags)


def test_a_variant_builds_another_world(tmp_path: Path) -> None:
    corners = np.array([[-9, -9, 0], [9, -9, 0], [0, 9, 0]], np.float32)
    (tmp_path / "a.bin").write_bytes(corners.tobytes())
    mappings = {"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}}
    primitive = {"attributes": {"POSITION": 0}, "material": 0, "extensions": mappings}
    model = {
        "extensions": {"KHR_materials_variants": {"variants": [{"name": "Green"}]}},
        "meshes": [{"primitives": [primitive]}],
        "materials": [{"emissiveFactor": [1, 0, 0]}, {"emissiveFactor": [0, 1, 0]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "a.bin", "byteLength": 36}],
    }
    (tmp_path / "a.gltf").write_text(json.dumps(model))
    scene = octaray.load(tmp_path / "a.gltf")
    for variant, brightest in [(None, 0), ("green", 1), (None, 0)]:
        picture = scene.render(size=(9, 9), background=(0, 0, 0), variant=variant)
        assert picture[4, 4].argmax() == brightest
    with pytest.raises(ValueError, match="Green"):
        scene.render(variant="teal")
