//! The rays of a wave once they are traced, sorted into groups that are shaded alike.

use glam::Vec3;
use octaray::{Hit, Ray};
use octaray_math::{Lanes, Mask, Rays, Vector};

use super::path::{Path, Paths, Role};
use super::tracer::Found;
use crate::frame::Frame;
use crate::lanes::{GROUP, columns};
use crate::shading::{Shading, SurfacePoint};

#[derive(Default)]
pub(super) struct Arrivals {
    pub(super) all: Paths,
    pub(super) found: Found,
    /// For each [`Sight`], the paths that missed.
    misses: [Vec<u32>; 4],
    /// The hits on each class of materials: those that go on, and those that only gather.
    classes: Vec<Vec<u32>>,
    /// Which of those have any, in order.
    used: Vec<usize>,
}

/// How a ray that hits nothing came to look there.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sight {
    Camera,
    /// Through nothing but clear glass, at the user's backdrop.
    Refracted,
    Bounced,
    Gathering,
}

#[derive(Clone, Copy)]
pub(super) enum Bin {
    Missed(Sight),
    /// The materials are of one class, and either all paths gather or none does.
    Hit,
}

/// The groups of one bin.
pub(super) struct Members<'a> {
    arrivals: &'a Arrivals,
    are_hits: bool,
    left: &'a [u32],
}

/// A path in each lane. Spare lanes repeat the last.
#[derive(Clone, Copy)]
pub(super) struct Group<'a> {
    pub(super) paths: [&'a Path; GROUP],
    pub(super) rays: [&'a Ray; GROUP],
    /// What they hit, unless they missed, and their places in that.
    pub(super) found: Option<&'a Found>,
    places: [u32; GROUP],
    count: u32,
}

impl Arrivals {
    pub(super) fn sort(&mut self, frame: &Frame) {
        let Arrivals { all, found, misses, classes, used } = self;
        misses.iter_mut().for_each(Vec::clear);
        let has_backdrop = frame.settings.backdrop.is_some();
        for &index in &found.misses {
            let path = &all.paths[index as usize];
            let sight = match path.role {
                Role::Camera | Role::Central => Sight::Camera,
                Role::Gathering => Sight::Gathering,
                _ if has_backdrop && path.is_sharp() && path.bounces == 0.0 => Sight::Refracted,
                Role::Bounced => Sight::Bounced,
            };
            misses[sight as usize].push(index);
        }
        let shading = &frame.world.shading;
        classes.resize(2 * shading.materials.len(), Vec::new());
        used.drain(..).for_each(|class| classes[class].clear());
        for ((hit, &path), place) in found.hits.iter().zip(&found.paths).zip(0..) {
            let is_gathering = all.paths[path as usize].is_gathering();
            let class = 2 * shading.material_of_hit(hit).class as usize + usize::from(is_gathering);
            if classes[class].is_empty() {
                used.push(class);
            }
            classes[class].push(place);
        }
        used.sort_unstable();
    }

    /// Takes from each path what the solid that it went through has absorbed.
    pub(super) fn absorb(&mut self, frame: &Frame) {
        if !(frame.world.absorbs && frame.strategy.materials) {
            return;
        }
        let (shading, found) = (&frame.world.shading, &self.found);
        for (place, (hit, ray)) in found.hits.iter().zip(&found.rays).enumerate() {
            let path = &mut self.all.paths[found.paths[place] as usize];
            let medium = shading.point(hit, &found.surfaces[place]).medium_before(path.medium);
            path.throughput *= Vec3::from(medium.transmittance(shading, hit.t - ray.tmin));
        }
    }

    pub(super) fn groups_of_hits(&self) -> usize {
        self.found.hits.len() / GROUP + self.used.len()
    }

    pub(super) fn bins(&self) -> impl Iterator<Item = (Bin, Members<'_>)> {
        let sights = [Sight::Camera, Sight::Refracted, Sight::Bounced, Sight::Gathering];
        let misses = sights.map(|sight| (Bin::Missed(sight), &self.misses[sight as usize]));
        let all =
            misses.into_iter().chain(self.used.iter().map(|&own| (Bin::Hit, &self.classes[own])));
        all.filter(|own| !own.1.is_empty()).map(|(bin, left)| {
            (bin, Members { arrivals: self, are_hits: matches!(bin, Bin::Hit), left })
        })
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = Group<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Group<'a>> {
        let (Arrivals { all, found, .. }, count) = (self.arrivals, self.left.len().min(GROUP));
        let places = match self.left.first_chunk() {
            Some(&places) => places,
            None if count == 0 => return None,
            None => std::array::from_fn(|lane| self.left[lane.min(count - 1)]),
        };
        self.left = &self.left[count..];
        let (mut paths, mut rays) = ([&all.paths[0]; GROUP], [&all.rays[0]; GROUP]);
        for (lane, place) in places.into_iter().enumerate() {
            let index = if self.are_hits { found.paths[place as usize] } else { place } as usize;
            (paths[lane], rays[lane]) = (&all.paths[index], &all.rays[index]);
        }
        let found = self.are_hits.then_some(found);
        Some(Group { paths, rays, found, places, count: count as u32 })
    }
}

impl<'a> Group<'a> {
    /// The lanes that are not spare.
    #[inline(always)]
    pub(super) fn live<F: Lanes>(&self) -> F::Mask {
        F::Mask::from_bits((1 << self.count) - 1)
    }

    #[inline(always)]
    pub(super) fn in_lanes<F: Lanes>(&self) -> Rays<F> {
        let [x, y, z, i, j, k, tmin, tmax] = columns(|lane| bytemuck::cast(*self.rays[lane]));
        Rays { origin: Vector::new(x, y, z), direction: Vector::new(i, j, k), tmin, tmax }
    }

    #[inline(always)]
    pub(super) fn hit(&self, lane: usize) -> Hit {
        self.found.map_or(Hit::MISS, |found| found.hits[self.places[lane] as usize])
    }

    /// The index of refraction of another solid that a ray leaves at its hit.
    #[inline]
    pub(super) fn left(&self, lane: usize) -> Option<f32> {
        *self.found?.left.get(self.places[lane] as usize)?
    }

    #[inline(always)]
    pub(super) fn point(&self, shading: &'a Shading, lane: usize) -> Option<SurfacePoint<'a>> {
        let (found, place) = (self.found?, self.places[lane] as usize);
        Some(shading.point(&found.hits[place], &found.surfaces[place]))
    }

    #[inline(always)]
    pub(super) fn points(&self, shading: &'a Shading) -> Option<[SurfacePoint<'a>; GROUP]> {
        let mut points = [self.point(shading, 0)?; GROUP];
        for (lane, point) in points.iter_mut().enumerate().skip(1) {
            *point = self.point(shading, lane)?;
        }
        Some(points)
    }
}
