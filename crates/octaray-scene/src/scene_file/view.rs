//! The `[camera]` and `[render]` tables.

use super::error::Checked;
use super::table::Table;
use super::value::Value;
use super::{lights, materials};
use crate::description::{
    Aov, Camera, Integrator, Projection, SectionPlane, Settings, Sky, ToneMap,
};

pub(super) fn camera(table: &Table) -> Checked<Camera> {
    Ok(Camera {
        eye: table.optional("eye", Value::vector)?,
        target: table.optional("target", Value::vector)?,
        up: table.optional("up", Value::vector)?,
        fov: table.optional("fov", Value::number)?,
        projection: table
            .optional("projection", |v| v.choice(Projection::ALL, Projection::name))?,
        height: table.optional("height", Value::number)?,
        aperture: table.or("aperture", 0.0, Value::number)?,
        focus: table.optional("focus", Value::number)?,
        azimuth: table.optional("azimuth", Value::number)?,
        elevation: table.optional("elevation", Value::number)?,
        zoom: table.optional("zoom", Value::number)?,
        name: None,
        section: table.optional("section", |v| v.table(section))?,
    })
}

fn section(table: &Table) -> Checked<SectionPlane> {
    Ok(SectionPlane {
        point: table.required("point", Value::vector)?,
        normal: table.required("normal", Value::vector)?,
    })
}

pub(super) fn settings(table: &Table) -> Checked<(Settings, Option<Sky>)> {
    let default = Settings::default();
    let size = |v: Value| v.array("width and height, as in [1280, 720],", Value::count);
    let integrator = |v: Value| v.choice(Integrator::ALL, Integrator::name);
    let settings = Settings {
        size: table.or("size", default.size, size)?,
        spp: table.or("spp", default.spp, Value::count)?,
        seed: table.or("seed", default.seed, Value::whole)?,
        integrator: table.or("integrator", default.integrator, integrator)?,
        max_depth: table.or("max_depth", default.max_depth, Value::count)?,
        ao_distance: table.optional("ao_distance", Value::single)?,
        exposure: table.or("exposure", default.exposure, Value::single)?,
        tone_map: table
            .or("tone_map", default.tone_map, |v| v.choice(ToneMap::ALL, ToneMap::name))?,
        transparent: table.or("transparent", default.transparent, Value::flag)?,
        backdrop: table.optional("backdrop", materials::color)?,
        ground: table.or("ground", default.ground, Value::flag)?,
        aovs: table
            .or("aovs", default.aovs, |v| v.one_or_more(|v| v.choice(Aov::ALL, Aov::name)))?,
        frames: table.or("turntable", default.frames, Value::count)?,
    };
    Ok((settings, table.optional("background", lights::sky)?))
}
