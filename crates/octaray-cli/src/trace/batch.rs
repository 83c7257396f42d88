//! Some rays, and what they have found.

use std::time::Instant;

use anyhow::Result;
use octaray::glam::{DVec3, Vec3};
use octaray::{Hit, Query, Ray};
use octaray_scene::{Assembly, Rays};
use serde_json::{Value, json};

use super::Kind;

pub(super) enum Answers {
    Closest(Vec<Hit>),
    Any(Vec<bool>),
    /// With the offset of each ray's first.
    All(Vec<Hit>, Vec<usize>),
}

/// Its memory serves one batch after another.
pub(super) struct Batch<'a> {
    assembly: &'a Assembly,
    query: Query<'a>,
    rays: Rays,
    pub(super) answers: Answers,
}

impl<'a> Batch<'a> {
    pub(super) fn new(assembly: &'a Assembly, query: Query<'a>, kind: Kind) -> Self {
        let answers = match kind {
            Kind::Closest => Answers::Closest(Vec::new()),
            Kind::Any => Answers::Any(Vec::new()),
            Kind::All => Answers::All(Vec::new(), Vec::new()),
        };
        Batch { assembly, query, rays: assembly.narrow_rays(&[]), answers }
    }

    /// Traces these rays so many times, and returns the best time of the query alone.
    pub(super) fn trace(&mut self, given: &[[f64; 8]], repeat: u32) -> Result<f64> {
        self.rays = self.assembly.narrow_rays(given);
        let (query, rays) = (self.query, &self.rays.rays);
        // Values that are not zero make the kernel map the pages before the clock starts.
        match &mut self.answers {
            Answers::Closest(hits) => hits.resize(rays.len(), Hit::MISS),
            Answers::Any(occluded) => occluded.resize(rays.len(), true),
            Answers::All(_, offsets) => offsets.resize(rays.len() + 1, 1),
        }
        let mut best = f64::INFINITY;
        for _ in 0..repeat {
            let start = Instant::now();
            match &mut self.answers {
                Answers::Closest(hits) => query.write_closest_hits(rays, hits)?,
                Answers::Any(occluded) => query.write_any_hits(rays, occluded)?,
                Answers::All(hits, offsets) => query.write_all_hits(rays, hits, offsets)?,
            }
            best = best.min(start.elapsed().as_secs_f64());
        }
        Ok(best)
    }

    /// The number of hits.
    pub(super) fn count(&self) -> usize {
        match &self.answers {
            Answers::Closest(hits) => hits.iter().filter_map(|hit| hit.found()).count(),
            Answers::Any(occluded) => occluded.iter().filter(|&&occluded| occluded).count(),
            Answers::All(hits, _) => hits.len(),
        }
    }

    /// A hit of the ray with this index, with the user's `t` and object.
    #[inline]
    pub(super) fn own(&self, ray: usize, hit: Hit) -> Hit {
        Hit { t: self.rays.t(ray, hit.t), object: self.assembly.object(hit.object), ..hit }
    }

    /// The normals at some hits, given the index of the ray of each.
    pub(super) fn normals(&self, hits: &[Hit], rays: &[usize]) -> Result<Vec<Vec3>> {
        let rays: Vec<Ray> = rays.iter().map(|&ray| self.rays.rays[ray]).collect();
        let mut normals = vec![Vec3::ZERO; hits.len()];
        self.query.write_normals(&rays, hits, &mut normals)?;
        Ok(normals)
    }

    /// Adds the answer for a single ray to the report, and returns it as text.
    pub(super) fn describe(&self, report: &mut Value) -> String {
        let origin = self.assembly.origin;
        let hits = match &self.answers {
            Answers::Any(occluded) => {
                report["occluded"] = occluded[0].into();
                return if occluded[0] { "occluded" } else { "not occluded" }.into();
            }
            Answers::Closest(hits) | Answers::All(hits, _) => hits,
        };
        let (values, lines): (Vec<_>, Vec<_>) = hits
            .iter()
            .filter_map(|hit| hit.found())
            .map(|hit| {
                let Hit { t, u, v, object, primitive } = self.own(0, hit);
                let surface = self.assembly.scene.surface(&self.rays.rays[0], &hit);
                let (position, normal) = (self.assembly.widen(surface.position), surface.normal);
                let value = json!({
                    "t": t, "u": u, "v": v, "object": object, "primitive": primitive,
                    "position": position.to_array(),
                    "normal": normal.to_array(),
                    "front_face": surface.front_face,
                });
                let side = if surface.front_face { "front" } else { "back" };
                // Without a shift, digits beyond f32's would be noise.
                let position = match origin {
                    DVec3::ZERO => format!("{:?}", surface.position.to_array()),
                    _ => format!("{position:.6}"),
                };
                let normal = normal.to_array();
                let line = format!(
                    "t {t}  object {object}  primitive {primitive}  u {u}  v {v}  \
                 position {position}  normal {normal:?}  {side}"
                );
                (value, line)
            })
            .unzip();
        report["intersections"] = values.into();
        if lines.is_empty() { "miss".into() } else { lines.join("\n") }
    }
}
