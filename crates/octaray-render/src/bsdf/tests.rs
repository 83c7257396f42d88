//! Every lobe, alone and stacked, against quadrature over the sphere.

#![allow(clippy::disallowed_methods, reason = "these tests pin no bits")]

use std::f32::consts::{PI, TAU};

use glam::{DVec3, Vec3};
use octaray_math::{Backend, Lanes, Portable, Vector};

use super::iridescence::Film;
use super::*;
use crate::sampler::Sample;

type F8 = <Portable as Backend>::F8;

fn even(value: f32) -> F8 {
    F8::splat(value)
}

fn vector(x: f32, y: f32, z: f32) -> Vector<F8> {
    Vector::splat(Vec3::new(x, y, z))
}

/// Materials that lose no light, but for a film's colours. Each has one lobe more than the plainest.
fn materials(roughness: F8) -> Vec<(&'static str, Finish<F8>, Layers<F8>)> {
    let (grey, one, zero) = (|value| Vector::all(even(value)), even(1.0), even(0.0));
    let (color, reflectance, none) = (grey(1.0), grey(0.04), Layers::NONE);
    let plastic = Finish { color, reflectance, specular: one, metallic: zero, roughness };
    let (metal, matt) = (Finish { metallic: one, ..plastic }, Finish { specular: zero, ..plastic });
    let normal = vector(0.1, 0.2, 1.0) * even(1.0 / 1.05_f32.sqrt());
    let varnish = Some(Varnish { strength: one, roughness, normal });
    let velvet = Some(Velvet { color, roughness });
    let grooves =
        |strength, x, y| Some(Grooves { strength: even(strength), tangent: vector(x, y, 0.0) });
    let film = Some(ThinFilm { strength: one, ior: even(1.8), thickness: even(350.0) });
    let glass = |share, ratio: Option<f32>| {
        let glass = Glass {
            transmission: even(share),
            blur: roughness,
            ratio: ratio.map(even),
            tint: color,
        };
        Layers { glass: Some(glass), ..none }
    };
    let all =
        Layers { varnish, velvet, grooves: grooves(0.5, 0.6, 0.8), film: None, ..glass(0.5, None) };
    vec![
        ("diffuse", matt, none),
        ("metal", metal, none),
        ("plastic", plastic, none),
        ("specular-glossiness", Finish { reflectance: grey(0.7), ..plastic }, none),
        ("coat", matt, Layers { varnish, ..none }),
        ("sheen", matt, Layers { velvet, ..none }),
        ("grooves across", metal, Layers { grooves: grooves(1.0, 1.0, 0.0), ..none }),
        ("grooves along", metal, Layers { grooves: grooves(0.8, 0.0, 1.0), ..none }),
        ("grooves aslant", metal, Layers { grooves: grooves(0.45, 0.28, 0.96), ..none }),
        ("film", plastic, Layers { film, ..none }),
        ("film on metal", Finish { color: grey(0.9), ..metal }, Layers { film, ..none }),
        ("sheet", plastic, glass(1.0, None)),
        ("into a solid", plastic, glass(1.0, Some(1.0 / 1.5))),
        ("out of a solid", plastic, glass(1.0, Some(1.5))),
        ("all", Finish { metallic: even(0.3), ..plastic }, all),
    ]
}

/// The surface faces +Z, and the viewer is in the XZ plane.
fn bsdfs(
    finish: &Finish<F8>,
    layers: &Layers<F8>,
    cos: f32,
    followed: Sharpness,
) -> Bsdfs<Portable> {
    let to_viewer = vector((1.0 - cos * cos).sqrt(), 0.0, cos);
    let (bsdf, extra, _) = Bsdf::layered(vector(0.0, 0.0, 1.0), to_viewer, finish, layers);
    Bsdfs::new(&bsdf, Some(&extra), followed.rank())
}

/// Calls `visit` with each valid one of so many sampled directions, and its weight.
fn sample(bsdfs: &Bsdfs<Portable>, rays: Rays, count: u32, mut visit: impl FnMut(Vec3, Vec3)) {
    for first in (0..count).step_by(8) {
        let indices = F8::numbered().or_bits(F8::splat_bits(first));
        let bounces = bsdfs.sample(rays, Sample::new(indices, even(0.0)).draw(1));
        for lane in (0..8).filter(|&lane| bounces.density.lane(lane) > 0.0) {
            visit(bounces.direction.lane(lane), bounces.weight.lane(lane));
        }
    }
}

#[test]
fn no_lobe_gains_energy_and_white_ones_lose_none() {
    const SAMPLES: u32 = 1 << 14;
    for roughness in [0.001, 0.13, 0.3, 0.55, 0.8, 1.0] {
        for (name, finish, layers) in materials(even(roughness)) {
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
        for (name, finish, layers) in materials(even(roughness)) {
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
    let first_lanes = |others: f32, which: f32| {
        let mut roughness = even(others);
        roughness.set_lane(0, 0.4);
        Vec::from_iter(materials(roughness).iter().map(|(_, finish, layers)| {
            let bsdfs = bsdfs(finish, layers, 0.8, Sharpness::Matt);
            let mut u = [1.0 - others, 0.7, 0.3, 0.0].map(even);
            u[0].set_lane(0, which);
            let bounces = bsdfs.sample(Rays::Followed, u);
            let own = (bounces.direction.lane(0), bounces.weight.lane(0), bounces.density.lane(0));
            Some(own).filter(|own| own.2 > 0.0)
        }))
    };
    for which in [0.01, 0.5, 0.97] {
        for others in [0.0, 0.1, 1.0] {
            assert_eq!(first_lanes(0.4, which), first_lanes(others, which));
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
