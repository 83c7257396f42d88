//! The `[camera]` and `[render]` tables.

use super::error::Checked;
use super::lights;
use super::value::Value;
use crate::description::{Aov, Camera, Integrator, Projection, Settings, Sky, ToneMap};

const MAX_FRAMES: u32 = 100_000;

pub(super) fn camera(value: Value) -> Checked<Camera> {
    let table = value.table(&[
        "eye",
        "target",
        "up",
        "fov",
        "projection",
        "height",
        "aperture",
        "focus",
        "azimuth",
        "elevation",
        "zoom",
    ])?;
    let camera = Camera {
        eye: table.optional("eye", Value::vector)?,
        target: table.optional("target", Value::vector)?,
        up: table.optional("up", Value::direction)?,
        fov: table.optional("fov", |fov| {
            fov.number_where("degrees above 0 and below 180", |n| 0.0 < n && n < 180.0)
        })?,
        projection: table
            .optional("projection", |v| v.choice(Projection::ALL, Projection::NAMES))?,
        height: table.optional("height", Value::positive)?,
        aperture: table.optional("aperture", Value::not_negative)?.unwrap_or(0.0),
        focus: table.optional("focus", Value::positive)?,
        azimuth: table.optional("azimuth", Value::number)?,
        elevation: table.optional("elevation", |v| v.between(-90.0, 90.0))?,
        zoom: table.optional("zoom", Value::positive)?,
        name: None,
    };
    if camera.eye.is_some() && camera.eye == camera.target {
        return Err(table.fault("target", "`target` must differ from `eye`"));
    }
    Ok(camera)
}

pub(super) fn settings(value: Value) -> Checked<(Settings, Option<Sky>)> {
    let table = value.table(&[
        "size",
        "spp",
        "seed",
        "integrator",
        "max_depth",
        "background",
        "ao_distance",
        "exposure",
        "tone_map",
        "transparent",
        "ground",
        "aovs",
        "turntable",
    ])?;
    let mut settings = Settings::default();
    table.update("size", &mut settings.size, |size| {
        size.array("width and height, as in [1280, 720],", |v| v.count(1, Settings::MAX_SIDE))
    })?;
    table.update("spp", &mut settings.spp, |v| v.count(1, Settings::MAX_SPP))?;
    table.update("seed", &mut settings.seed, Value::seed)?;
    table.update("integrator", &mut settings.integrator, |v| {
        v.choice(Integrator::ALL, Integrator::NAMES)
    })?;
    table.update("max_depth", &mut settings.max_depth, |v| v.count(0, Settings::MAX_DEPTH))?;
    table.update("ao_distance", &mut settings.ao_distance, |v| Ok(Some(v.positive()? as f32)))?;
    table.update("exposure", &mut settings.exposure, |v| Ok(v.between(-100.0, 100.0)? as f32))?;
    table.update("tone_map", &mut settings.tone_map, |v| v.choice(ToneMap::ALL, ToneMap::NAMES))?;
    table.update("transparent", &mut settings.transparent, Value::flag)?;
    table.update("ground", &mut settings.ground, Value::flag)?;
    table.update("aovs", &mut settings.aovs, |v| {
        v.one_or_more(|v| v.choice(Aov::ALL, Aov::NAMES))
    })?;
    table.update("turntable", &mut settings.frames, |v| v.count(1, MAX_FRAMES))?;
    Ok((settings, table.optional("background", lights::sky)?))
}
