//! Emissive surfaces, under a tree that chooses among them.
//!
//! Each [piece](super::patch) is a light of its own. Where that would make too many, the largest objects
//! are one light each, and share a table of their pieces with their other instances.

use std::collections::HashMap;

use glam::{Mat3, Vec3, Vec3A, Vec4, Vec4Swizzles};
use octaray::{Hit, Surface};
use octaray_math::Lanes;
use octaray_math::hash::{hash, unit};

use super::patch::{self, Patch};
use super::tree::{Cluster, LightTree};
use super::{Incident, Receiver};
use crate::lanes::{GROUP, chosen, mask, one, pairs, positive, vectors};
use crate::shading::{Instance, Shading};
use crate::vector::normalized;
use crate::warp::{Distribution, luminance};

/// The most pieces that are lights of their own.
const PIECES: usize = 1 << 17;

/// A piece whose texture is black at the places that were tried counts as this bright.
const DIMMEST: f32 = 0.01;

pub(crate) struct Emitters {
    /// In the order of their objects and pieces.
    lights: Vec<Light>,
    /// `None` if no emitter has pieces.
    tree: Option<LightTree>,
    tables: Vec<Table>,
}

/// The pieces of a prototype that emit, and their power.
struct Table {
    pieces: Vec<u32>,
    by_power: Distribution,
}

#[derive(Clone, Copy, Default)]
struct Light {
    object: u32,
    piece: u32,
    /// An index into [`Emitters::tables`], if it stands for the whole object.
    table: Option<u32>,
    /// Present if it is one flat piece.
    patch: Option<Patch>,
    /// The radiance, and 1 if the back has it too. Present unless it has to be looked up.
    glow: Option<Vec4>,
}

impl Emitters {
    /// `None` if nothing emits.
    pub(crate) fn new(shading: &Shading) -> Option<Emitters> {
        let (mut tables, mut known, mut objects) = (Vec::new(), HashMap::new(), Vec::new());
        for (object, instance) in (0..).zip(&shading.instances) {
            if shading.materials_of(instance).any(|material| material.emits()) {
                let table =
                    *known.entry((instance.prototype, instance.material)).or_insert_with(|| {
                        tables.push(Table::new(shading, object)?);
                        Some(tables.len() - 1)
                    });
                objects.extend(table.map(|table| (object, table)));
            }
        }
        let mut sizes = Vec::from_iter(objects.iter().map(|own| tables[own.1].pieces.len()));
        sizes.sort_unstable();
        let mut total = 0;
        let too_large = sizes.into_iter().find(|size| {
            total += size;
            total > PIECES
        });

        let (mut lights, mut clusters) = (Vec::new(), Vec::new());
        for (object, index) in objects {
            let (instance, table) = (&shading.instances[object as usize], &tables[index]);
            let prototype = shading.prototype(instance);
            let side = libm::cbrt(Mat3::from(instance.to_world.matrix3).determinant().into());
            let power = table.by_power.total() * side * side;
            if too_large.is_some_and(|size| table.pieces.len() >= size.max(2)) {
                let bounds = prototype.geometry.bounds().transformed(&instance.to_world);
                lights.push(Light { object, table: Some(index as u32), ..Light::default() });
                clusters.push(Cluster { bounds, power, facing: Vec3::ZERO });
                continue;
            }
            for (place, &piece) in table.pieces.iter().enumerate() {
                let light = Light::new(shading, object, piece);
                let power = power * f64::from(table.by_power.chance(place));
                if let Some(cluster) = light.cluster(shading, instance, power) {
                    lights.push(light);
                    clusters.push(cluster);
                }
            }
        }
        (!known.is_empty()).then(|| Emitters { lights, tree: LightTree::new(&clusters), tables })
    }

    /// Picks a point on an emitter for each lane.
    #[inline(always)]
    pub(crate) fn sample<F: Lanes>(
        &self,
        shading: &Shading,
        at: &Receiver<F>,
        [u, v, which, _]: [F; 4],
    ) -> Option<Incident<F>> {
        let (chosen_lights, mut chance) = self.tree.as_ref()?.choose(at, which);
        let mut lights: [&Light; GROUP] = chosen_lights.map(|light| &self.lights[light]);
        let mut resolved;
        if lights.iter().any(|light| light.patch.is_none()) {
            resolved = lights.map(|light| *light);
            for (lane, light) in resolved.iter_mut().enumerate().take(F::WIDTH) {
                let (u, v) = (u.lane(lane), v.lane(lane));
                let numbers = [u, v, unit(hash(hash(u.to_bits()) ^ which.lane(lane).to_bits()))];
                let own = self.resolve(shading, light, one(&at.origin, lane), numbers);
                chance.set_lane(lane, chance.lane(lane) * own);
            }
            lights = resolved.each_ref();
        }
        let patch = |lane: usize| lights[lane].patch.unwrap_or_default();
        let ((corner, shape), (area, clearance)) =
            (pairs::<F>(|lane| patch(lane).corner), pairs::<F>(|lane| patch(lane).area));
        let weights = patch::weights(shape, u, v);
        let point = corner
            + vectors(|lane| patch(lane).sides[0]) * weights[0]
            + vectors(|lane| patch(lane).sides[1]) * weights[1];

        let (mut radiance, mut back) = pairs::<F>(|lane| lights[lane].glow.unwrap_or_default());
        for lane in chosen(mask::<F>(|lane| lights[lane].glow.is_none())) {
            let Light { object, piece, .. } = *lights[lane];
            let weights = [weights[0].lane(lane), weights[1].lane(lane)];
            let own = glow(shading, object, piece, (point.lane(lane), weights), area.lane(lane));
            for (all, own) in [&mut radiance.x, &mut radiance.y, &mut radiance.z, &mut back]
                .into_iter()
                .zip(own.to_array())
            {
                all.set_lane(lane, own);
            }
        }
        let offset = point - at.origin;
        let distance2 = offset.dot(offset);
        let direction = offset * (F::splat(1.0) / distance2.sqrt());
        let facing = -area.dot(direction);
        let shown = facing.by_sign(-facing * back, facing);
        let (spread, step) = (chance * distance2, clearance / area.dot(area).sqrt());
        Some(Incident {
            direction,
            source: Some(point + area * facing.by_sign(-step, step)),
            weight: radiance * positive(shown / spread),
            density: spread / facing.abs(),
        })
    }

    /// Makes one patch of a light, and returns the chance of that.
    fn resolve(
        &self,
        shading: &Shading,
        light: &mut Light,
        from: Vec3A,
        [u, v, w]: [f32; 3],
    ) -> f32 {
        let mut chance = 1.0;
        if let Some(table) = light.table {
            let Table { pieces, by_power } = &self.tables[table as usize];
            let place = by_power.choose(w).0;
            (*light, chance) =
                (Light::new(shading, light.object, pieces[place]), by_power.chance(place));
        }
        if light.patch.is_none() {
            let instance = &shading.instances[light.object as usize];
            let prototype = shading.prototype(instance);
            light.patch =
                Patch::seen(prototype, instance, light.piece, from, |ball| ball.sample(u, v));
        }
        chance
    }

    /// The density by solid angle with which [`Emitters::sample`] picks this hit.
    pub(crate) fn density(
        &self,
        shading: &Shading,
        at: &Receiver<f32>,
        hit: &Hit,
        surface: &Surface,
    ) -> Option<f32> {
        let instance = &shading.instances[hit.object as usize];
        let prototype = shading.prototype(instance);
        let piece = patch::piece_of(prototype, instance, hit, surface.normal);
        let after =
            self.lights.partition_point(|own| (own.object, own.piece) <= (hit.object, piece));
        let index =
            after.checked_sub(1).filter(|&index| self.lights[index].object == hit.object)?;
        let share = match self.lights[index].table.map(|table| &self.tables[table as usize]) {
            Some(table) => table.by_power.chance(table.pieces.binary_search(&piece).ok()?),
            None => f32::from(self.lights[index].piece == piece),
        };
        let from = one(&at.origin, 0);
        let normal =
            |_: &_| normalized(instance.to_world.matrix3.transpose() * Vec3A::from(surface.normal));
        let patch = self.lights[index]
            .patch
            .or_else(|| Patch::seen(prototype, instance, piece, from, normal))?;
        let offset = Vec3A::from(surface.position) - from;
        let shown = Vec3A::from_vec4(patch.area).dot(normalized(offset)).abs();
        let chance = self.tree.as_ref()?.chance(at, index) * share;
        Some(chance * offset.length_squared() / shown).filter(|density| !density.is_nan())
    }
}

impl Table {
    fn new(shading: &Shading, object: u32) -> Option<Table> {
        let instance = &shading.instances[object as usize];
        let prototype = shading.prototype(instance);
        let power = |piece: u32| {
            let material = shading.material(instance, piece);
            let full = Some(luminance(material.emission.into())).filter(|&full| full > 0.0)?;
            if let Some((_, area)) = patch::sphere(prototype, piece) {
                return Some(f64::from(area) * f64::from(full));
            }
            let patch = Patch::flat(prototype, piece)?;
            let (placed, mut level) = (patch.placed(instance, 0.0), full);
            if material.emission_texture.is_some() {
                let at = |[u, v]: [f32; 2]| {
                    glow(shading, object, piece, placed.point(u, v), placed.area.xyz())
                };
                let tried =
                    [[0.125, 0.625], [0.375, 0.125], [0.625, 0.875], [0.875, 0.375]].map(at);
                level = luminance(Vec3A::from_vec4(tried.into_iter().sum())) / 4.0 + DIMMEST * full;
            }
            Some(patch.area.xyz().as_dvec3().length() * f64::from(level))
        };
        let lit = (0..patch::count(prototype)).filter_map(|piece| Some((piece, power(piece)?)));
        let (pieces, powers): (Vec<u32>, Vec<f64>) = lit.unzip();
        Some(Table { pieces, by_power: Distribution::new(powers.into_iter())? })
    }
}

impl Light {
    fn new(shading: &Shading, object: u32, piece: u32) -> Light {
        let instance = &shading.instances[object as usize];
        let material = shading.material(instance, piece);
        let patch = Patch::flat(shading.prototype(instance), piece);
        let glow = material.emission.extend(f32::from(material.double_sided));
        let (patch, glow) =
            (patch.map(|own| own.placed(instance, 0.0)), material.emits_evenly().then_some(glow));
        Light { object, piece, table: None, patch, glow }
    }

    /// `None` if it gives no light.
    fn cluster(&self, shading: &Shading, instance: &Instance, power: f64) -> Option<Cluster> {
        let cluster = match self.patch {
            Some(patch) if !shading.material(instance, self.piece).double_sided => {
                Cluster { bounds: patch.bounds(), power, facing: patch.area.xyz().try_normalize()? }
            }
            Some(patch) => {
                Cluster { bounds: patch.bounds(), power: 2.0 * power, facing: Vec3::ZERO }
            }
            None => {
                let bounds = patch::sphere(shading.prototype(instance), self.piece)?.0;
                Cluster {
                    bounds: bounds.transformed(&instance.to_world),
                    power,
                    facing: Vec3::ZERO,
                }
            }
        };
        (power > 0.0).then_some(cluster)
    }
}

/// As [`Light::glow`], at a point that has these weights in its piece.
fn glow(
    shading: &Shading,
    object: u32,
    primitive: u32,
    (position, [u, v]): (Vec3, [f32; 2]),
    area: Vec3,
) -> Vec4 {
    let mut surface = Surface::NONE;
    (surface.position, surface.normal) = (position, area.normalize_or_zero());
    let point = shading.point(&Hit { t: 0.0, u, v, object, primitive }, &surface);
    (point.alone().emission().lane(0) * point.coverage())
        .extend(f32::from(point.material.double_sided))
}
