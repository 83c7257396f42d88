"""Compares Octaray's path tracer with Mitsuba 3 on a Cornell box that holds a mesh.

    pip install mitsuba numpy
    cargo build --release -p octaray-cli
    python benches/compare_mitsuba.py bunny.ply

Both render the same scene with the same depth, a box filter and all cores. Agreement is the largest
relative difference of block means, in any channel. Noise is the relative variance of a pixel
between seeds. Mitsuba runs with each of its samplers and two starts of Russian roulette, and its
best result is the one compared. Times leave out loading and building. The exit status is 1 if the
pictures disagree.
"""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import mitsuba
import numpy as np
from numpy.typing import NDArray

# Mitsuba's classes exist only once a variant is set, so its stubs cannot describe them.
mi: Any = mitsuba

Image = NDArray[np.float64]
Vector = list[float]
Render = Callable[[int, int], tuple[Image, float]]
"""From samples a pixel and a seed to the picture and the seconds that it took."""

BOUNCES = 8
BLOCKS = 8
TOLERANCE = 0.03
SEEDS = 3
EYE, TARGET, FOV = [0.0, 1.0, 3.9], [0.0, 1.0, 0.0], 38.0
COLORS = {"white": [0.75, 0.75, 0.75], "red": [0.63, 0.06, 0.05], "green": [0.13, 0.45, 0.09]}
RADIANCE = [17.0, 14.0, 10.0]
# Corner, two sides and material. Each normal points into the box.
QUADS: list[tuple[Vector, Vector, Vector, str]] = [
    ([-1, 0, 1], [2, 0, 0], [0, 0, -2], "white"),
    ([-1, 2, -1], [2, 0, 0], [0, 0, 2], "white"),
    ([-1, 0, -1], [2, 0, 0], [0, 2, 0], "white"),
    ([-1, 0, -1], [0, 2, 0], [0, 0, 2], "red"),
    ([1, 0, -1], [0, 0, 2], [0, 2, 0], "green"),
    ([-0.25, 1.99, -0.25], [0.5, 0, 0], [0, 0, 0.5], "lamp"),
]


@dataclass(frozen=True)
class Subject:
    """The mesh, and the scale and shift that stand it in the box."""

    file: Path
    scale: float
    shift: Vector


@dataclass(frozen=True)
class Run:
    """Several seeds of one renderer at one sample count."""

    label: str
    seconds: float
    noise: float


def place(file: Path) -> Subject:
    box = mi.load_dict({"type": "ply", "filename": str(file)}).bbox()
    low, high = np.array(box.min, dtype=float), np.array(box.max, dtype=float)
    scale = 1.2 / float((high - low).max())
    foot = np.array([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2])
    return Subject(file, scale, (np.array([0, 0.001, 0]) - scale * foot).tolist())


def scene_file(subject: Subject, size: int) -> str:
    lines = [
        f"camera = {{ eye = {EYE}, target = {TARGET}, fov = {FOV} }}",
        f'render = {{ size = [{size}, {size}], integrator = "path", max_depth = {BOUNCES} }}',
        f'materials.lamp = {{ type = "emissive", radiance = {RADIANCE} }}',
    ]
    lines += [f'materials.{k} = {{ type = "diffuse", color = {v} }}' for k, v in COLORS.items()]
    for corner, u, v, material in QUADS:
        lines += ["[[objects]]", 'type = "quad"', f"corner = {corner}", f"u = {u}", f"v = {v}"]
        lines += [f'material = "{material}"']
    lines += ["[[objects]]", 'type = "mesh"', 'material = "white"']
    lines += [f"file = {json.dumps(str(subject.file), ensure_ascii=False)}"]
    lines += [f"transform = [{{ scale = {subject.scale} }}, {{ translate = {subject.shift} }}]"]
    return "\n".join(lines)


def mitsuba_scene(subject: Subject, size: int, sampler: str, roulette: int) -> Any:
    def diffuse(color: Vector) -> dict[str, Any]:
        reflectance = {"type": "rgb", "value": color}
        return {"type": "twosided", "bsdf": {"type": "diffuse", "reflectance": reflectance}}

    transform = mi.ScalarTransform4f
    film = {"type": "hdrfilm", "width": size, "height": size, "rfilter": {"type": "box"}}
    scene: dict[str, Any] = {
        "type": "scene",
        # Mitsuba counts segments, among them the camera's and the light's.
        "integrator": {"type": "path", "max_depth": BOUNCES + 2, "rr_depth": roulette},
        "sensor": {
            "type": "perspective",
            "fov": FOV,
            "fov_axis": "y",
            "to_world": transform().look_at(origin=EYE, target=TARGET, up=[0, 1, 0]),
            "film": film,
            "sampler": {"type": sampler},
        },
        "subject": {
            "type": "ply",
            "filename": str(subject.file),
            "face_normals": True,
            "to_world": transform().translate(subject.shift).scale(subject.scale),
            "bsdf": diffuse(COLORS["white"]),
        },
    }
    for index, (corner, u, v, material) in enumerate(QUADS):
        x, y = np.array(u) / 2, np.array(v) / 2
        matrix = np.eye(4)
        matrix[:3] = np.column_stack([x, y, np.cross(x, y), np.array(corner) + x + y])
        quad = {"type": "rectangle", "to_world": transform(matrix.tolist())}
        quad["bsdf"] = diffuse(COLORS.get(material, [0, 0, 0]))
        if material == "lamp":
            quad["emitter"] = {"type": "area", "radiance": {"type": "rgb", "value": RADIANCE}}
        scene[f"quad{index}"] = quad
    return mi.load_dict(scene)


def render_mitsuba(scene: Any, spp: int, seed: int) -> tuple[Image, float]:
    start = time.perf_counter()
    image = mi.render(scene, spp=spp, seed=seed)
    return np.array(image, dtype=np.float64), time.perf_counter() - start


def render_octaray(binary: Path, scene: Path, spp: int, seed: int) -> tuple[Image, float]:
    output = scene.with_suffix(".exr")
    command = [str(binary), "render", str(scene), "-o", str(output), "--json", "--quiet"]
    command += ["--spp", str(spp), "--seed", str(seed)]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    image = np.array(mi.Bitmap(str(output)), dtype=np.float64)[..., :3]
    return image, float(report["render_seconds"])


def measure(label: str, render: Render, spp: int, reference: Image) -> Run:
    images, seconds = zip(*(render(spp, seed) for seed in range(1, SEEDS + 1)), strict=True)
    noise = float((np.var(images, axis=0, ddof=1) / (reference**2 + 0.01)).mean())
    run = Run(f"{label}, {spp} spp", statistics.median(seconds), noise)
    print(f"| {run.label} | {run.seconds:.2f} | {run.noise:.2e} |", flush=True)
    return run


def seconds_to_reach(noise: float, runs: list[Run]) -> float:
    """Interpolates between runs of falling noise, on logarithmic axes."""
    times, noises = np.log([[run.seconds, run.noise] for run in runs]).T
    return float(np.exp(np.interp(-np.log(noise), -noises, times)))


def block_means(image: Image) -> Image:
    side = image.shape[0] // BLOCKS
    return np.asarray(image.reshape(BLOCKS, side, BLOCKS, side, 3).mean(axis=(1, 3)))


def main() -> int:
    parser = argparse.ArgumentParser(description="Compares the path tracer with Mitsuba 3.")
    parser.add_argument("mesh", type=Path, help="a PLY file with +Y up, such as the Stanford bunny")
    release = Path(__file__).resolve().parents[1] / "target" / "release" / "octaray"
    parser.add_argument("--octaray", type=Path, default=release, help="the binary to run")
    parser.add_argument("--size", type=int, default=192, choices=[64, 128, 192, 256, 512, 1024])
    parser.add_argument("--spp", type=int, default=64, choices=[16, 64, 256, 1024])
    args = parser.parse_args()
    for file in (args.mesh, args.octaray):
        if not file.is_file():
            parser.error(f"{file} is not a file")
    mi.set_variant("scalar_rgb")
    subject = place(args.mesh.resolve())

    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder) / "cornell.toml"
        scene.write_text(scene_file(subject, args.size), encoding="utf-8")
        ours = partial(render_octaray, args.octaray.resolve(), scene)
        reference, _ = render_mitsuba(mitsuba_scene(subject, args.size, "multijitter", 5), 256, 0)
        errors = np.abs(block_means(ours(256, 0)[0]) / block_means(reference) - 1)

        print("| renderer | seconds | noise |\n| --- | --- | --- |")
        theirs = []
        samplers = ["independent", "multijitter", "ldsampler"]
        for sampler, roulette in itertools.product(samplers, [5, 3]):
            render = partial(render_mitsuba, mitsuba_scene(subject, args.size, sampler, roulette))
            label = f"Mitsuba {mi.__version__}, {sampler}, rr_depth {roulette}"
            theirs.append(measure(label, render, args.spp, reference))
        runs: list[Run] = []
        while not runs or runs[-1].noise > min(run.noise for run in theirs):
            runs.append(measure("Octaray", ours, args.spp // 4 << len(runs), reference))

    def lead(run: Run) -> float:
        return run.seconds / seconds_to_reach(run.noise, runs)

    best = min(theirs, key=lead)
    print(f"\n{BLOCKS} x {BLOCKS} block means at 256 spp differ by at most {errors.max():.2%},")
    print(f"and by {errors.mean():.2%} on average.")
    print(f"Equal noise comes {lead(best):.1f} times sooner than with the best ({best.label}),")
    print(f"and {lead(theirs[0]):.1f} times sooner than with Mitsuba's defaults.")
    return 0 if errors.max() <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
