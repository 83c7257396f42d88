//! The surfaces or normals of many hits.

use glam::Vec3;
use octaray_math::{Backend, Rays, WithBackend, prefetch};

use super::columns::{BLOCK, Columns, Located};
use crate::scene::Faces;
use crate::{Error, Hit, Query, Ray, Scene, Surface};

/// Where a triangle lies is fetched this many hits ahead.
const AHEAD: usize = 12;

impl Query<'_> {
    /// Writes the [surface](Scene::surface) at the hit of each ray, or [`Surface::NONE`] for a miss.
    ///
    /// # Errors
    /// If the slices differ in length.
    pub fn write_surfaces(
        &self,
        rays: &[Ray],
        hits: &[Hit],
        surfaces: &mut [Surface],
    ) -> Result<(), Error> {
        self.write("surfaces", rays, hits, surfaces)
    }

    /// The same for the [normals](Surface::normal) alone, which is quicker.
    ///
    /// # Errors
    /// If the slices differ in length.
    pub fn write_normals(
        &self,
        rays: &[Ray],
        hits: &[Hit],
        normals: &mut [Vec3],
    ) -> Result<(), Error> {
        self.write("normals", rays, hits, normals)
    }

    fn write<T: Wanted>(
        &self,
        what: &'static str,
        rays: &[Ray],
        hits: &[Hit],
        results: &mut [T],
    ) -> Result<(), Error> {
        Error::check_length("hits", hits, rays.len())?;
        Error::check_length(what, results, rays.len())?;
        self.share_slice(results, |range, results| {
            let (rays, hits) = (&rays[range.clone()], &hits[range]);
            self.options.isa.run(Chunk {
                scene: self.scene,
                rays,
                hits,
                results,
                columns: Columns::default(),
            });
        });
        Ok(())
    }
}

/// What is wanted of a surface.
trait Wanted: Send {
    const IS_WHOLE: bool;

    fn of(surface: Surface) -> Self;
}

impl Wanted for Surface {
    const IS_WHOLE: bool = true;

    #[inline(always)]
    fn of(surface: Surface) -> Self {
        surface
    }
}

impl Wanted for Vec3 {
    const IS_WHOLE: bool = false;

    #[inline(always)]
    fn of(surface: Surface) -> Self {
        surface.normal
    }
}

struct Chunk<'a, T> {
    scene: &'a Scene,
    rays: &'a [Ray],
    hits: &'a [Hit],
    results: &'a mut [T],
    columns: Columns,
}

impl<T: Wanted> WithBackend for Chunk<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(mut self) {
        let (mut plain, mut placed) = (Vec::with_capacity(BLOCK), Vec::with_capacity(BLOCK));
        let mut next = 0;
        while let Some(hit) = self.hits.get(next) {
            next = match hit.found().and_then(|hit| self.scene.faces(hit.object)) {
                Some(faces) if faces.instance.unapplied().is_some() => {
                    self.on_object::<B, true>(next, &faces, &mut placed)
                }
                Some(faces) => self.on_object::<B, false>(next, &faces, &mut plain),
                None => {
                    self.alone(next);
                    next + 1
                }
            };
        }
        self.flush::<B, false>(&mut plain);
        self.flush::<B, true>(&mut placed);
    }
}

impl<'a, T: Wanted> Chunk<'a, T> {
    #[inline(always)]
    fn alone(&mut self, index: usize) {
        let surface = |hit| self.scene.surface(&self.rays[index], &hit);
        self.results[index] = T::of(self.hits[index].found().map_or(Surface::NONE, surface));
    }

    /// Takes the run of hits on one mesh that starts at `start`, and returns where it ends.
    #[inline(always)]
    fn on_object<B: Backend, const PLACED: bool>(
        &mut self,
        start: usize,
        &Faces { instance, ref triangles, .. }: &Faces<'a>,
        block: &mut Vec<Located<'a>>,
    ) -> usize {
        // Working out a whole surface shows up the other faults of a ray.
        let is_valid = |ray: &Ray| {
            if T::IS_WHOLE { ray.tmin <= ray.tmax } else { Rays::<f32>::splat(ray).valid() }
        };
        let (hits, object) = (self.hits, self.hits[start].object);
        for (index, (ray, hit)) in (start..).zip(self.rays[start..].iter().zip(&hits[start..])) {
            if hit.object != object {
                return index;
            }
            match hits.get(index + AHEAD) {
                Some(later) if later.object == object => triangles.prefetch(later.primitive),
                Some(later) => {
                    if let Some(faces) = self.scene.faces(later.object) {
                        faces.triangles.prefetch(later.primitive);
                    }
                }
                None => {}
            }
            match triangles.get(hit.primitive) {
                Some(triangle) if (hit.t + hit.u + hit.v).is_finite() && is_valid(ray) => {
                    triangle.block.prefetch();
                    prefetch(self.results.as_ptr().wrapping_add(index).cast());
                    block.push(Located { index, triangle, instance });
                    if block.len() == BLOCK {
                        self.flush::<B, PLACED>(block);
                    }
                }
                _ => self.alone(index),
            }
        }
        hits.len()
    }

    #[inline(always)]
    fn flush<B: Backend, const PLACED: bool>(&mut self, block: &mut Vec<Located<'a>>) {
        let Self { scene, rays, hits, ref mut results, ref mut columns } = *self;
        B::enter(
            #[inline(always)]
            || {
                columns.work_out::<B::F8, PLACED>(
                    block,
                    rays,
                    T::IS_WHOLE,
                    #[inline(always)]
                    |index, surface| match surface {
                        Some(surface) => results[index] = T::of(surface),
                        None => results[index] = T::of(scene.surface(&rays[index], &hits[index])),
                    },
                );
            },
        );
        block.clear();
    }
}
