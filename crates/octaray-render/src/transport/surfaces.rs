//! Rays that hit: what the surface emits, and how it scatters.

use glam::{Vec3A, Vec4};
use octaray_math::{Backend, Lanes, Mask, Octet, Vector};

use super::arrivals::{Group, Members};
use super::glass::Arrival;
use super::path::Carried;
use super::vertices::{FarSide, Footing, Vertices};
use super::wave::Wave;
use crate::bsdf::{Bsdf, Clear, Glass, Layers, Rays};
use crate::frame::Frame;
use crate::lanes::{by_lane, chosen, mask, splat, vectors};
use crate::light::Receiver;
use crate::shading::{Interaction, Kind, Points, SurfacePoint};
use crate::warp::mis;

impl Wave {
    /// Leaves the points that scatter light among the `vertices`.
    #[inline(always)]
    pub(super) fn surfaces<'a, B: Backend>(
        &mut self,
        frame: &'a Frame,
        members: Members<'a>,
        vertices: &mut Vec<Vertices<'a, B>>,
    ) {
        B::enter(
            #[inline(always)]
            || {
                for group in members {
                    if let Some(points) = group.points(&frame.world.shading) {
                        self.surface(frame, group, Points::new(&points), vertices);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn surface<'a, F: Octet, B: Backend<F8 = F>>(
        &mut self,
        frame: &Frame,
        group: Group<'a>,
        points: Points<F>,
        vertices: &mut Vec<Vertices<'a, B>>,
    ) {
        let (material, carried) = (points.material, Carried::<F>::load(&group.paths));
        let at = Interaction::new(points, -group.in_lanes().direction);
        let live = group.live::<F>();
        if frame.strategy.materials && (material.emits() || material.kind == Kind::Unlit) {
            let light = F::apart(
                #[inline(always)]
                || own_light(frame, &group, &at),
            );
            self.add(&group, live, carried.throughput * light, F::splat(0.0));
        }
        if group.paths[0].is_gathering() {
            if material.transmission > 0.0 {
                chosen(live)
                    .for_each(|lane| self.gather_through(frame, &Arrival::new(&group, &at, lane)));
            }
            return;
        }
        let footing =
            Footing { live, carried, origin: origins(&at, false), geometric: at.geometric };
        let bsdf = match material.kind {
            _ if !frame.strategy.materials => Bsdf::lambertian(at.normal, splat(Vec3A::ONE)),
            Kind::Plain => Bsdf::new(at.normal, at.to_viewer, &at.finish),
            Kind::Mirror | Kind::Glass => return self.specular(frame, &group, &at),
            Kind::Layered => {
                return F::apart(
                    #[inline(always)]
                    || vertices.push(self.layered(frame, group, &at, footing)),
                );
            }
            Kind::Unlit => return,
        };
        let own = Vertices::new(frame, group, footing, &bsdf, None);
        if own.bsdfs.has(Rays::Followed) || own.bsdfs.has(Rays::Gathering) {
            vertices.push(own);
        }
    }

    /// Follows the rays at a mirror, or as at smooth glass and nothing else.
    #[inline(always)]
    pub(super) fn specular<F: Lanes>(&mut self, frame: &Frame, group: &Group, at: &Interaction<F>) {
        F::apart(
            #[inline(always)]
            || {
                let mut glass = None;
                if at.points.material.kind != Kind::Mirror {
                    glass = Some(glass_of(group, at));
                }
                for lane in chosen(group.live::<F>()) {
                    let (arrival, all) =
                        (Arrival::new(group, at, lane), Clear { share: 1.0, specular: 1.0 });
                    match &glass {
                        Some(glass) => self.smooth_glass(frame, &arrival, &glass.lane(lane), all),
                        None => self.mirror(frame, &arrival, at.finish.color.lane(lane).into()),
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn layered<'a, F: Lanes, B: Backend<F8 = F>>(
        &mut self,
        frame: &Frame,
        group: Group<'a>,
        at: &Interaction<F>,
        footing: Footing<F>,
    ) -> Vertices<'a, B> {
        let (mut layers, mut glass): (Layers<F>, _) = (at.layers(), None);
        if at.points.material.transmission > 0.0 {
            let own = glass_of(&group, at);
            let squeeze = frame.strategy.squeeze(&own);
            (glass, layers.glass) = (Some(own), Some(Glass { tint: own.tint * squeeze, ..own }));
        }
        let (bsdf, extra, clear) = Bsdf::layered(at.normal, at.to_viewer, &at.finish, &layers);
        let vertices = Vertices::new(frame, group, footing, &bsdf, Some(&extra));
        let Some(glass) = glass else { return vertices };
        for lane in chosen(vertices.live & clear.share.gt(F::splat(0.0))) {
            let clear =
                Clear { share: clear.share.lane(lane), specular: clear.specular.lane(lane) };
            self.smooth_glass(frame, &Arrival::new(&group, at, lane), &glass.lane(lane), clear);
        }
        let lanes = extra.transmits();
        if !lanes.any() {
            return vertices;
        }
        let across = |lane| Arrival::new(&group, at, lane).across(frame, &glass.lane(lane));
        let paths = std::array::from_fn(across);
        vertices.with_far_side(FarSide { lanes, origin: origins(at, true), paths })
    }
}

/// Points just off the surface, on the side of the viewer or else behind it.
#[inline(always)]
fn origins<F: Lanes>(at: &Interaction<F>, is_behind: bool) -> Vector<F> {
    vectors(
        #[inline(always)]
        |lane| {
            let surface = at.points.each[lane].surface;
            let side = if surface.front_face == is_behind { -1.0 } else { 1.0 };
            surface.spawn(surface.normal * side).origin.into()
        },
    )
}

#[inline(always)]
fn glass_of<F: Lanes>(group: &Group, at: &Interaction<F>) -> Glass<F> {
    let [outside, ..] = by_lane(|lane| Vec4::splat(group.left(lane).unwrap_or(1.0)));
    at.glass(at.side, outside)
}

/// What a surface emits, weighed against light sampling, and what an unlit one shows.
#[inline(always)]
fn own_light<F: Lanes>(frame: &Frame, group: &Group, at: &Interaction<F>) -> Vector<F> {
    let (material, mut light) = (at.points.material, splat(Vec3A::ZERO));
    if material.emits() {
        let mut weight = F::splat(0.0);
        let shines =
            mask::<F>(|lane| material.double_sided || at.points.each[lane].surface.front_face);
        for lane in chosen(group.live::<F>() & shines) {
            weight.set_lane(
                lane,
                emission_weight(frame, group, &at.points.each[lane], lane).unwrap_or(1.0),
            );
        }
        light = at.points.emission() * weight;
    }
    match material.kind == Kind::Unlit && !group.paths[0].is_gathering() {
        true => light + at.finish.color,
        false => light,
    }
}

/// `None` if light sampling could not have found the point.
fn emission_weight(frame: &Frame, group: &Group, point: &SurfacePoint, lane: usize) -> Option<f32> {
    let (path, hit) = (group.paths[lane], &group.hit(lane));
    let emitters = frame.emitters().filter(|_| !path.is_sharp())?;
    let from = Receiver {
        origin: Vector::splat(group.rays[lane].origin),
        normal: Vector::splat(path.normal),
    };
    Some(mis(path.density, emitters.density(point.shading, &from, hit, point.surface)?))
}
