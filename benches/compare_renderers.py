"""Compares the time that Octaray, Mitsuba 3 and Cycles take to reach equal noise in two interiors.

    pip install bpy mitsuba trimesh
    cargo build --release -p octaray-cli
    python benches/compare_renderers.py FOLDER

The folder holds `staircase.glb` and `fireplace_room.glb`, in their parts. Every surface is grey and
flat-shaded. All three take eight bounces, a box filter and all cores, and none clamps, denoises or
samples adaptively. They take turns, seed by seed. Noise is the variance of a pixel between seeds,
over its squared mean plus 0.01. Each peer runs with several settings, and its best is the one
compared. Times leave out loading, building and compiling, but not what Octaray learns about a scene
before it renders. The exit status is 1 if a mean differs from Mitsuba's by more than 1%.

Mitsuba's vectorised variant needs LLVM: `DRJIT_LIBLLVM_PATH` can name the library.
"""

import argparse
import importlib
import json
import math
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.float64]
Vector = tuple[float, float, float]

BOUNCES = 8
GREY = 0.6
FOV = 58.0
TOLERANCE = 0.01


@dataclass(frozen=True)
class Lamp:
    """A quad that shines on the side of `u x v`."""

    corner: Vector
    u: Vector
    v: Vector
    radiance: float

    def mesh(self) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        steps = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) @ np.array([self.u, self.v])
        return np.array(self.corner) + steps, np.array([[0, 1, 2], [0, 2, 3]])


@dataclass(frozen=True)
class Room:
    """A model with +Y up, its camera and its light."""

    file: Path
    size: tuple[int, int]
    eye: Vector
    target: Vector
    lamp: Lamp | None = None
    sky: float = 0.0

    def parts(self) -> Iterator[tuple[NDArray[np.float64], NDArray[np.int64]]]:
        scene = importlib.import_module("trimesh").load_scene(self.file, process=False)
        return ((part.vertices, part.faces) for part in scene.dump())


def rooms(folder: Path) -> list[Room]:
    lamp = Lamp((-1.5, 7.1, -2.7), (2, 0, 0), (0, 0, 2), 20)
    stairs, fireplace = folder / "staircase.glb", folder / "fireplace_room.glb"
    return [
        Room(stairs, (256, 256), (0.03, 1.53, 4.88), (0.02, 1.57, 3.88), lamp=lamp),
        Room(fireplace, (320, 180), (4.73, 0.86, -2.28), (1.18, 1.03, -1.31), sky=5),
    ]


def read_exr(path: Path) -> Image:
    mi = importlib.import_module("mitsuba")
    return np.array(mi.Bitmap(str(path)), dtype=np.float64)[..., :3]


def octaray(room: Room, binary: Path, spp: int, seed: int, output: Path) -> float:
    lines = [
        f"camera = {{ eye = {list(room.eye)}, target = {list(room.target)}, fov = {FOV} }}",
        f"[render]\nsize = {list(room.size)}\nmax_depth = {BOUNCES}\nbackground = {room.sky}",
        f'[materials.grey]\ntype = "diffuse"\ncolor = {GREY}',
        '[[objects]]\ntype = "mesh"\nmaterial = "grey"',
        f"file = {json.dumps(str(room.file), ensure_ascii=False)}",
    ]
    if lamp := room.lamp:
        lines += ['[[objects]]\ntype = "quad"\nmaterial = "lamp"']
        lines += [f"corner = {list(lamp.corner)}\nu = {list(lamp.u)}\nv = {list(lamp.v)}"]
        lines += [f'[materials.lamp]\ntype = "emissive"\nradiance = {lamp.radiance}']
    scene = output.with_suffix(".toml")
    scene.write_text("\n".join(lines), encoding="utf-8")
    command = [str(binary), "render", str(scene), "-o", str(output), "--json", "--quiet"]
    command += ["--integrator", "path", "--spp", str(spp), "--seed", str(seed)]
    start = time.perf_counter()
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return time.perf_counter() - start - float(report["load_seconds"] + report["build_seconds"])


@cache
def mitsuba_scene(room: Room) -> Any:
    mi = importlib.import_module("mitsuba")
    mi.set_variant("llvm_ad_rgb")

    def mesh(vertices: NDArray[np.float64], faces: NDArray[np.int64], **looks: Any) -> Any:
        properties = mi.Properties()
        for key, value in looks.items():
            properties[key] = value
        shape = mi.Mesh("", len(vertices), len(faces), props=properties)
        parameters = mi.traverse(shape)
        parameters["vertex_positions"] = vertices.astype(np.float32).ravel()
        parameters["faces"] = faces.astype(np.uint32).ravel()
        parameters.update()
        return shape

    def diffuse(share: float) -> Any:
        return mi.load_dict({"type": "twosided", "bsdf": {"type": "diffuse", "reflectance": share}})

    grey, (width, height) = diffuse(GREY), room.size
    scene: dict[str, Any] = {
        f"part{i}": mesh(*own, bsdf=grey) for i, own in enumerate(room.parts())
    }
    if lamp := room.lamp:
        emitter = mi.load_dict({"type": "area", "radiance": float(lamp.radiance)})
        scene["lamp"] = mesh(*lamp.mesh(), bsdf=diffuse(0.0), emitter=emitter)
    if room.sky:
        scene["sky"] = {"type": "constant", "radiance": float(room.sky)}
    scene["sensor"] = {
        "type": "perspective",
        "fov": FOV,
        "fov_axis": "y",
        "to_world": mi.ScalarTransform4f().look_at(room.eye, room.target, [0, 1, 0]),
        "film": {"type": "hdrfilm", "width": width, "height": height, "rfilter": {"type": "box"}},
        "sampler": {"type": "multijitter"},
    }
    return mi.load_dict({"type": "scene", **scene})


def mitsuba(room: Room, roulette: int, spp: int, seed: int, output: Path) -> float:
    scene, mi = mitsuba_scene(room), importlib.import_module("mitsuba")
    # Mitsuba counts segments, among them the camera's and the light's.
    integrator = mi.load_dict({"type": "path", "max_depth": BOUNCES + 2, "rr_depth": roulette})
    start = time.perf_counter()
    image = np.array(mi.render(scene, integrator=integrator, spp=spp, seed=seed))
    seconds = time.perf_counter() - start
    mi.Bitmap(image).write(str(output))
    return seconds


@cache
def cycles_scene(room: Room) -> Any:
    bpy, mathutils = importlib.import_module("bpy"), importlib.import_module("mathutils")
    # Blender reports every picture on the standard output.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene

    def shade(owner: Any, output: str, kind: str, value: float) -> Any:
        node = owner.node_tree.nodes.new(kind)
        node.inputs["Color"].default_value = (value, value, value, 1)
        owner.node_tree.links.new(node.outputs[0], owner.node_tree.nodes[output].inputs["Surface"])
        return owner

    def add(data: Any) -> Any:
        scene.collection.objects.link(thing := bpy.data.objects.new("", data))
        return thing

    def mesh(vertices: NDArray[np.float64], faces: NDArray[np.int64], material: Any) -> None:
        data = bpy.data.meshes.new("")
        data.from_pydata(vertices.tolist(), [], faces.tolist())
        data.materials.append(material)
        add(data)

    grey = shade(bpy.data.materials.new(""), "Material Output", "ShaderNodeBsdfDiffuse", GREY)
    for vertices, faces in room.parts():
        mesh(vertices, faces, grey)
    if lamp := room.lamp:
        u, v = np.array(lamp.u), np.array(lamp.v)
        light = bpy.data.lights.new("", "AREA")
        light.shape, light.size, light.size_y = "RECTANGLE", np.linalg.norm(u), np.linalg.norm(v)
        light.energy = lamp.radiance * math.pi * light.size * light.size_y
        x, y = u / light.size, -v / light.size_y
        columns = np.column_stack([x, y, np.cross(x, y), np.array(lamp.corner) + (u + v) / 2])
        add(light).matrix_world = mathutils.Matrix([*columns.tolist(), [0, 0, 0, 1]])
    scene.world = shade(bpy.data.worlds.new(""), "World Output", "ShaderNodeBackground", room.sky)

    scene.camera = add(bpy.data.cameras.new(""))
    scene.camera.data.sensor_fit, scene.camera.data.angle_y = "VERTICAL", math.radians(FOV)
    back = mathutils.Vector(np.subtract(room.eye, room.target)).normalized()
    right = mathutils.Vector((0, 1, 0)).cross(back).normalized()
    turn = mathutils.Matrix([right, back.cross(right), back]).transposed()
    scene.camera.matrix_world = mathutils.Matrix.LocRotScale(room.eye, turn, None)

    render, settings = scene.render, scene.cycles
    render.engine, render.use_persistent_data = "CYCLES", True
    render.resolution_x, render.resolution_y = room.size
    render.image_settings.file_format = "OPEN_EXR"
    settings.use_adaptive_sampling = settings.use_denoising = False
    settings.sample_clamp_indirect = settings.light_sampling_threshold = 0
    settings.max_bounces = settings.diffuse_bounces = BOUNCES
    settings.pixel_filter_type = "BOX"
    return scene


def cycles(room: Room, light_tree: bool, spp: int, seed: int, output: Path) -> float:
    scene, bpy = cycles_scene(room), importlib.import_module("bpy")
    scene.cycles.use_light_tree, scene.cycles.seed = light_tree, seed
    scene.render.filepath = str(output)

    def render(samples: int) -> float:
        scene.cycles.samples = samples
        # Kept data would keep its number of samples too.
        scene.update_tag()
        start = time.perf_counter()
        bpy.ops.render.render(write_still=True)
        return time.perf_counter() - start

    # What a second single sample takes is mostly the setting up, which is not charged.
    setting_up = min(render(1), render(1))
    return (render(spp) - setting_up) * spp / (spp - 1)


@dataclass
class Entry:
    """One renderer with one setting and number of samples, and its pictures."""

    name: str
    label: str
    render: Callable[[Room, Any, int, int, Path], float]
    setting: Any
    spp: int
    seconds: list[float]
    images: list[Image]

    def time(self) -> float:
        return statistics.median(self.seconds)

    def noise(self, reference: Image) -> float:
        return float((np.var(self.images, axis=0, ddof=1) / (reference**2 + 0.01)).mean())


def entries(binary: Path, spp: int) -> list[Entry]:
    rows: list[tuple[str, str, Any, Any, int]]
    rows = [("Mitsuba", f", rr_depth {depth}", mitsuba, depth, spp) for depth in (3, 5)]
    rows += [("Cycles", ", light tree" * tree, cycles, tree, spp) for tree in (True, False)]
    rows += [("Octaray", "", octaray, binary, spp >> halvings) for halvings in (5, 3, 2, 1, 0)]
    return [Entry(*row, seconds=[], images=[]) for row in rows]


def race(room: Room, everyone: list[Entry], seeds: int) -> None:
    """Each peer has a process of its own, as they bring different versions of the same libraries."""
    context = multiprocessing.get_context("spawn")
    pools = {entry.name: ProcessPoolExecutor(1, context) for entry in everyone}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "picture.exr"
        # The first round compiles and builds.
        for seed in range(seeds + 1):
            for entry in everyone:
                job = (room, entry.setting, entry.spp, seed, output)
                seconds = pools[entry.name].submit(entry.render, *job).result()
                if seed > 0:
                    entry.seconds.append(seconds)
                    entry.images.append(read_exr(output))
    for pool in pools.values():
        pool.shutdown()


def report(room: Room, everyone: list[Entry]) -> bool:
    """Prints the results, and returns whether the means agree."""
    named = {entry.name: [own for own in everyone if own.name == entry.name] for entry in everyone}
    reference = np.mean([image for entry in named["Mitsuba"] for image in entry.images], axis=0)
    # The noise of a rough reference would weigh the pixels wrongly.
    smooth = np.mean(named["Octaray"][-1].images, axis=0)
    print(f"\n| {room.file.stem} | seconds | noise | mean |\n| --- | --- | --- | --- |")
    for entry in everyone:
        mean = np.mean(entry.images) / reference.mean()
        cells = f"{entry.time():.2f} | {entry.noise(smooth):.2e} | {mean:.4f}"
        print(f"| {entry.name}{entry.label}, {entry.spp} spp | {cells} |")
    times, noises = np.log([[own.time(), own.noise(smooth)] for own in named["Octaray"]]).T

    def lead(peer: Entry) -> float:
        noise = math.log(peer.noise(smooth))
        beyond = max(noises[-1] - noise, 0)
        return peer.time() / math.exp(np.interp(-noise, -noises, times) + beyond)

    for name in ("Mitsuba", "Cycles"):
        best = min(named[name], key=lead)
        print(f"Equal noise comes {lead(best):.1f} times sooner than with {name}{best.label}.")
    return bool(abs(smooth.mean() / reference.mean() - 1) <= TOLERANCE)


def main() -> int:
    parser = argparse.ArgumentParser(description="Compares the path tracer with its peers.")
    parser.add_argument("folder", type=Path, help="holds staircase.glb and fireplace_room.glb")
    release = Path(__file__).resolve().parents[1] / "target" / "release" / "octaray"
    parser.add_argument("--octaray", type=Path, default=release, help="the binary to run")
    parser.add_argument("--spp", type=int, default=64, choices=[64, 256, 1024], help="of the peers")
    parser.add_argument("--seeds", type=int, default=3, choices=range(2, 10))
    args = parser.parse_args()
    chosen = rooms(args.folder.resolve())
    for file in (args.octaray, *(room.file for room in chosen)):
        if not file.is_file():
            parser.error(f"{file} is not a file")
    agrees = True
    for room in chosen:
        everyone = entries(args.octaray.resolve(), args.spp)
        race(room, everyone, args.seeds)
        agrees &= report(room, everyone)
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
