//! Every lobe, alone and stacked, against quadrature over the sphere.

#![allow(clippy::disallowed_methods, reason = "these tests pin no bits")]

use std::f32::consts::{PI, TAU};

use glam::{DVec3, Vec3};
use octaray_math::{Backend, Lanes, Portable, Vector};

use super::iridescence::Film;
use super::*;
use crate::lanes::quads;
use crate::sampler::PixelSamples;

type F8 = <Portable as Backend>::F8;

const WHITE: Finish = Finish {
    color: Vec3A::ONE,
    reflectance: Vec3A::splat(0.04),
    specular: 1.0,
    metallic: 0.0,
    roughness: 0.5,
};

/// Materials that lose no light, but for a film's colours. Each has one lobe more than the plainest.
fn materials(roughness: f32) -> Vec<(&'static str, Finish, Layers)> {
    let (plastic, none) = (Finish { roughness, ..WHITE }, Layers::default());
    let (metal, matt) = (Finish { metallic: 1.0, ..plastic }, Finish { specular: 0.0, ..plastic });
    let normal = Vec3A::new(0.1, 0.2, 1.0) / 1.05_f32.sqrt();
    let varnish = Some(Varnish { strength: 1.0, roughness, normal });
    let velvet = Some(Velvet { color: Vec3A::ONE, roughness });
    let grooves = |strength, x, y| Some(Grooves { strength, tangent: Vec3A::new(x, y, 0.0) });
    let film = Some(ThinFilm { strength: 1.0, ior: 1.8, thickness: 350.0 });
    let glass = |transmission, ratio| Layers {
        glass: Some(Glass { transmission, blur: Some(roughness), ratio, tint: Vec3A::ONE }),
        ..none
    };
    let all =
        Layers { varnish, velvet, grooves: grooves(0.5, 0.6, 0.8), film: None, ..glass(0.5, None) };
    vec![
        ("diffuse", matt, none),
        ("metal", metal, none),
        ("plastic", plastic, none),
        ("specular-glossiness", Finish { reflectance: Vec3A::splat(0.7), ..plastic }, none),
        ("coat", matt, Layers { varnish, ..none }),
        ("sheen", matt, Layers { velvet, ..none }),
        ("grooves across", metal, Layers { grooves: grooves(1.0, 1.0, 0.0), ..none }),
        ("grooves along", metal, Layers { grooves: grooves(0.8, 0.0, 1.0), ..none }),
        ("grooves aslant", metal, Layers { grooves: grooves(0.45, 0.28, 0.96), ..none }),
        ("film", plastic, Layers { film, ..none }),
        ("film on metal", Finish { color: Vec3A::splat(0.9), ..metal }, Layers { film, ..none }),
        ("sheet", plastic, glass(1.0, None)),
        ("into a solid", plastic, glass(1.0, Some(1.0 / 1.5))),
        ("out of a solid", plastic, glass(1.0, Some(1.5))),
        ("all", Finish { metallic: 0.3, ..plastic }, all),
    ]
}

/// The surface faces +Z, and the viewer is in the XZ plane.
fn bsdfs(finish: &Finish, layers: &Layers, cos: f32, followed: Sharpness) -> Bsdfs<Portable> {
    let to_viewer = Vec3A::new((1.0 - cos * cos).sqrt(), 0.0, cos);
    together(&[Bsdf::layered(Vec3A::Z, to_viewer, finish, layers)], followed)
}

fn together(group: &[(Bsdf, Extra, Clear)], followed: Sharpness) -> Bsdfs<Portable> {
    Bsdfs::new(group, |own| (&own.0, followed), |own| Some(&own.1).filter(|own| !own.is_empty()))
}

/// Calls `visit` with each valid one of so many sampled directions, and its weight.
fn sample(bsdfs: &Bsdfs<Portable>, rays: Rays, count: u32, mut visit: impl FnMut(Vec3, Vec3)) {
    let samples = PixelSamples::new([0, 0], 0);
    for first in (0..count).step_by(8) {
        let bounces = bsdfs.sample(
            rays,
            quads(&[0, 1, 2, 3, 4, 5, 6, 7], |lane| samples.get(first + lane).draw(0)),
        );
        for lane in (0..8).filter(|&lane| bounces.density.lane(lane) > 0.0) {
            visit(bounces.direction.lane(lane), bounces.weight.lane(lane));
        }
    }
}

#[test]
fn no_lobe_gains_energy_and_white_ones_lose_none() {
    const SAMPLES: u32 = 1 << 14;
    for roughness in [0.0, 0.13, 0.3, 0.55, 0.8, 1.0] {
        for (name, finish, layers) in materials(roughness) {
            for cos in [1.0, 0.7, 0.3, 0.06] {
                let (bsdfs, mut sum) = (bsdfs(&finish, &layers, cos, Sharpness::Matt), DVec3::ZERO);
                sample(&bsdfs, Rays::Followed, SAMPLES, |_, weight| sum += weight.as_dvec3());
                let albedo = sum.max_element() / f64::from(SAMPLES);
                let least = if name == "film on metal" { 0.6 } else { 0.985 };
                assert!(
                    (least..1.015).contains(&albedo),
                    "{name}, {roughness} rough, at {cos}: {albedo}"
                );
            }
        }
    }
}

#[test]
fn every_lobe_is_sampled_with_its_density() {
    const SAMPLES: u32 = 1 << 16;
    // Cells by polar angle and bearing, each integrated over a finer grid.
    const CELLS: usize = 8;
    const FINE: usize = 320;
    for (roughness, cos, followed, rays) in [
        (0.45, 0.9, Sharpness::Matt, Rays::Followed),
        (0.9, 0.3, Sharpness::Matt, Rays::Followed),
        (0.7, 0.6, Sharpness::Polished, Rays::Followed),
        (0.7, 0.6, Sharpness::Polished, Rays::Gathering),
    ] {
        for (name, finish, layers) in materials(roughness) {
            let (bsdfs, mut surplus) =
                (bsdfs(&finish, &layers, cos, followed), [[0.0; CELLS]; CELLS]);
            sample(&bsdfs, rays, SAMPLES, |direction, _| {
                assert!(direction.is_normalized(), "{name}: {direction}");
                let cell = |share: f32| ((share * CELLS as f32) as usize).min(CELLS - 1);
                let bearing = direction.y.atan2(direction.x).rem_euclid(TAU);
                surplus[cell(direction.z.acos() / PI)][cell(bearing / TAU)] +=
                    1.0 / f64::from(SAMPLES);
            });
            for (row, column) in
                (0..FINE).flat_map(|row| (0..FINE).step_by(8).map(move |c| (row, c)))
            {
                let (sin, z) = ((row as f32 + 0.5) * PI / FINE as f32).sin_cos();
                let bearings = [0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5]
                    .map(|lane| (column as f32 + lane) * TAU / FINE as f32);
                let [x, y] =
                    [f32::cos, f32::sin].map(|part| F8::load(&bearings.map(|own| part(own) * sin)));
                let density = bsdfs.eval(Vector::new(x, y, F8::splat(z)))[rays as usize].density;
                let share =
                    density.lanes().iter().sum::<f32>() * sin * PI * TAU / (FINE * FINE) as f32;
                surplus[row * CELLS / FINE][column * CELLS / FINE] -= f64::from(share);
            }
            let wrong: f64 = surplus.as_flattened().iter().map(|cell| cell.abs()).sum();
            assert!(wrong < 0.015, "{name}, {roughness} rough, at {cos}: {wrong}");
        }
    }
}

#[test]
fn a_lane_does_not_depend_on_its_neighbours() {
    let to_viewer = Vec3A::new(0.6, 0.0, 0.8);
    let make = |(_, finish, layers): &(_, Finish, Layers)| {
        Bsdf::layered(Vec3A::Z, to_viewer, finish, layers)
    };
    let first_lane = |group: &[_], which: f32| {
        let bsdfs = together(group, Sharpness::Matt);
        let bounces = bsdfs.sample(Rays::Followed, [0.3, 0.7, which, 0.0].map(F8::splat));
        (bounces.direction.lane(0), bounces.weight.lane(0), bounces.density.lane(0))
    };
    let all = materials(0.4);
    for (own, other) in all.iter().flat_map(|own| all.iter().map(move |other| (own, other))) {
        for which in [0.01, 0.5, 0.97] {
            let (alone, together) = ([make(own)], [make(own), make(other)]);
            assert_eq!(
                first_lane(&alone, which),
                first_lane(&together, which),
                "{} {}",
                own.0,
                other.0
            );
        }
    }
}

#[test]
fn a_film_cancels_green_at_a_quarter_wave_and_vanishes_at_a_half() {
    // On glass, a film of the root of its index is the ideal coating for one wavelength.
    let (ior, glass) = (1.5_f32.sqrt(), Vector::all(0.04));
    let green = |waves: f32| Film::new(ior, waves * 550.0 / ior, 1.0).over(glass).y;
    assert!(green(0.25) < 0.002, "{}", green(0.25));
    assert!((green(0.5) - 0.04).abs() < 0.003, "{}", green(0.5));
    assert!((green(0.0) - 0.04).abs() < 0.001, "{}", green(0.0));
    // A soap bubble is brightest at a quarter wave, by Airy's formula.
    let face = (0.33_f32 / 2.33).powi(2);
    let bubble = Film::new(1.33, 550.0 / 4.0 / 1.33, 1.0).over(Vector::all(0.0)).y;
    assert!((bubble / (4.0 * face / (1.0 + face).powi(2)) - 1.0).abs() < 0.05, "{bubble}");
}
