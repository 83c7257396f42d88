use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};

use glam::{DAffine3, DVec3};
use octaray::{Isa, Kernel};
use octaray_scene::description::{Aov, Light};

use super::*;

const STILL_LIFE: &str = "
    [materials]
    glass = { type = 'glass' }
    gold = { type = 'pbr', color = [1, 0.7, 0.3], metallic = 1, roughness = 0.3 }
    [[objects]]
    type = 'generated'
    generator = 'knot'
    triangles = 2000
    instances = [[0, 1, 0], [1, 1, -2]]
    [[objects]]
    type = 'sphere'
    center = [1, 0.5, 1]
    radius = 0.4
    material = 'glass'
    [[objects]]
    type = 'box'
    min = [-1.5, 0.1, 0]
    max = [-1, 1, 1]
    material = 'gold'
";

const LAMPS: &str = "
    [[lights]]
    type = 'point'
    position = [2, 4, 3]
    intensity = 30
    [[objects]]
    type = 'quad'
    corner = [-1, 3, 0]
    u = [1, 0, 0]
    v = [0, 0, 1]
    material = 'lamp'
    [materials.lamp]
    type = 'emissive'
    radiance = 8
";

/// The still life in the studio, the same on a floor under its own lamps, and layered materials in both.
fn still_lifes(integrator: Integrator) -> [Description; 4] {
    static HEAP: LazyLock<(&Path, String)> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        (folder, cubes::write_heap(folder))
    });
    let (folder, heap) = &*HEAP;
    [
        STILL_LIFE.into(),
        format!("{STILL_LIFE}{LAMPS}{FLOOR}"),
        format!("{heap}{LAMPS}{FLOOR}"),
        heap.clone(),
    ]
    .map(|text| {
        let mut scene = scene_file::parse(&text, &folder.join("scene.toml")).unwrap();
        (scene.settings.size, scene.settings.spp) = ([37, 21], 3);
        (scene.settings.integrator, scene.settings.aovs) = (integrator, Aov::ALL.to_vec());
        scene
    })
}

#[test]
fn every_kernel_and_back_end_gives_the_same_bits() {
    for scene in
        [Integrator::Whitted, Integrator::Path, Integrator::Heat].into_iter().flat_map(still_lifes)
    {
        let world = World::build(&scene, &BuildOptions::default()).unwrap();
        let film = |kernel, isa| {
            let renderer = Renderer::new(&world, &scene.camera, &scene.settings).unwrap();
            renderer.kernel(kernel).isa(isa).render(0, Rect::whole(scene.settings.size)).0
        };
        let expected = film(Kernel::Scalar, Isa::PORTABLE);
        for (kernel, isa) in
            Isa::available().into_iter().flat_map(|isa| Kernel::ALL.map(|k| (k, isa)))
        {
            assert!(film(kernel, isa) == expected, "{kernel} on {isa}");
        }
    }
}

#[test]
fn tiles_passes_crops_and_threads_change_no_bit() {
    for scene in Integrator::ALL.iter().copied().flat_map(still_lifes) {
        let (whole, expected) = (Rect::whole(scene.settings.size), render(&scene));
        for (threads, side) in [(1, 64), (3, 5)] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let blank = |rect| Tile { film: Film::with_sums(rect, &scene.settings.aovs), spp: 0 };
            let tiles = Vec::from_iter(whole.tiles(side).into_iter().map(blank).map(Mutex::new));
            let take = |index: usize| Some(tiles.get(index)?.lock().unwrap().clone());
            let keep = |index: usize, tile| *tiles[index].lock().unwrap() = tile;
            let (cancel, all) = (AtomicBool::new(false), scene.settings.spp);
            with_renderer(&scene, |renderer| {
                for spp in if threads == 1 { vec![all] } else { vec![1, all - 1, all] } {
                    pool.install(|| renderer.refine(0, spp, &cancel, &take, &keep));
                }
            });
            let mut film = Film::new(whole, &scene.settings.aovs);
            tiles.iter().for_each(|tile| film.paste(&tile.lock().unwrap().film));
            assert!(film == expected);
        }
        let crop = Rect { x: 11, y: 3, width: 23, height: 9 };
        let mut part = Film::new(crop, &scene.settings.aovs);
        part.paste(&expected);
        assert!(with_renderer(&scene, |renderer| renderer.render(0, crop).0) == part);
    }
}

#[test]
fn what_a_large_picture_learns_beforehand_changes_no_bit() {
    let [mut studio, ..] = still_lifes(Integrator::Whitted);
    studio.settings.size = [320, 208];
    let mut skylit = rooms::skylit();
    (skylit.settings.size, skylit.settings.spp) = ([32, 32], 3);
    for scene in [studio, skylit, rooms::integrating_sphere(128)] {
        let [width, height] = scene.settings.size;
        let strip = Rect { x: 0, y: 3 * height / 4, width, height: 5 };
        let expected = with_renderer(&scene, |renderer| renderer.render(0, strip).0);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let mut film = Film::new(strip, &scene.settings.aovs);
        pool.install(|| {
            with_renderer(&scene, |renderer| {
                let renderer = renderer.kernel(Kernel::Scalar).isa(Isa::PORTABLE);
                strip
                    .tiles(27)
                    .into_iter()
                    .for_each(|tile| film.paste(&renderer.render(0, tile).0));
            });
        });
        assert!(film == expected);
    }
}

#[test]
fn a_tile_may_be_as_large_as_the_picture() {
    let [mut scene, ..] = still_lifes(Integrator::Whitted);
    (scene.settings.size, scene.settings.spp, scene.settings.ground) = ([400, 300], 1, false);
    scene.camera.zoom = Some(0.2);
    let (whole, aovs) = (Rect::whole(scene.settings.size), &scene.settings.aovs);
    let film = Mutex::new(Film::new(whole, aovs));
    let blank = |index| (index == 0).then(|| Tile { film: Film::with_sums(whole, aovs), spp: 0 });
    let paste = |_, tile: Tile| film.lock().unwrap().paste(&tile.film);
    with_renderer(&scene, |renderer| {
        renderer.refine(0, 1, &AtomicBool::new(false), &blank, &paste)
    });
    assert!(film.into_inner().unwrap() == render(&scene));
}

#[test]
fn the_seed_changes_the_noise() {
    let [mut scene, ..] = still_lifes(Integrator::Whitted);
    let first = render(&scene);
    scene.settings.seed = 1 << 40;
    assert!((0.001..0.1).contains(&difference(&first, &render(&scene))));
}

#[test]
fn cancelling_drops_the_tiles_that_remain() {
    let [scene, ..] = still_lifes(Integrator::Path);
    let (cancel, finished) = (AtomicBool::new(false), Mutex::new(Vec::new()));
    let done = |index, _| {
        finished.lock().unwrap().push(index);
        cancel.store(true, Ordering::Relaxed);
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let tiles = Rect::whole(scene.settings.size).tiles(8);
    let blank = |index: usize| {
        Some(Tile { film: Film::with_sums(*tiles.get(index)?, &scene.settings.aovs), spp: 0 })
    };
    pool.install(|| {
        with_renderer(&scene, |renderer| renderer.refine(0, 4, &cancel, &blank, &done))
    });
    assert_eq!(finished.into_inner().unwrap(), [0]);
}

#[test]
fn a_scene_looks_the_same_at_any_scale() {
    // The veils and the rough glass of the layered scenes draw other random numbers at another scale.
    let cases = |integrator| still_lifes(integrator).into_iter().zip([0.002, 0.002, 0.006, 0.006]);
    for (original, tolerance) in LIT.into_iter().flat_map(cases) {
        let expected = render(&original);
        for scale in [1e-4, 1e4] {
            let mut scene = original.clone();
            for copy in scene.objects.iter_mut().flat_map(|object| &mut object.copies) {
                *copy = DAffine3::from_scale(DVec3::splat(scale)) * *copy;
            }
            for light in &mut scene.lights {
                if let Light::Point { position, intensity, .. } = light {
                    (*position, *intensity) =
                        (*position * scale, *intensity * (scale * scale) as f32);
                }
            }
            let difference = difference(&render(&scene), &expected);
            assert!(difference < tolerance, "{difference} of {tolerance} at {scale}");
        }
    }
}
