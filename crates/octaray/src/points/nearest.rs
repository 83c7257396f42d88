//! The nearest points of a scene's groups and objects.

use std::hint::select_unpredictable;

use glam::Vec3;
use octaray_bvh::points::{self, Centre, Probe, Radii};
use octaray_bvh::{LeafData, Tree};
use octaray_kernel::point::{Foot, Nearest as _};
use octaray_math::{Backend, WithBackend};

use super::finite_places;
use super::gauge::above;
use super::search::{Searches, Whose};
use crate::scene::{Owner, Transform};
use crate::store::{Ball, Stored, Triangle};
use crate::{Nearest, PointQuery};

/// The bits of a distance's square that do not count, so that rounding seldom decides a tie.
const NOISE: u64 = (1 << 12) - 1;

/// A point, and the nearest that it has found so far.
#[derive(Clone, Copy)]
pub(super) struct Best {
    pub point: Vec3,
    /// The bits of the distance's square, then the object, then the primitive.
    rank: u128,
    foot: Foot,
}

impl Best {
    /// It has found nothing, and takes what may round to within the radius.
    fn new(point: Vec3, radius: f32) -> Self {
        let reach = f64::from(radius.next_up());
        let rank = u128::from((reach * reach).to_bits()) << 64 | u128::from(u64::MAX);
        Self { point, rank, foot: Foot::NONE }
    }

    /// How far it still has to look.
    #[inline(always)]
    pub fn distance(&self) -> f64 {
        f64::from_bits((self.rank >> 64) as u64).sqrt()
    }

    /// Takes the foot on the primitive with this stored number, if that is the best.
    #[inline(always)]
    pub fn offer(&mut self, mut foot: Foot, owner: Owner, number: u32) {
        let square = (foot.square.to_bits() + NOISE / 2) & !NOISE;
        let ids = u64::from(owner.object) << 32 | u64::from(number - owner.first);
        if owner.is_mirrored {
            foot.weights.reverse();
        }
        let (rank, mut unused) = (u128::from(square) << 64 | u128::from(ids), Foot::NONE);
        *select_unpredictable(rank < self.rank, &mut self.foot, &mut unused) = foot;
        self.rank = self.rank.min(rank);
    }

    #[inline(always)]
    fn record(&self, radius: f32) -> Nearest {
        let (distance, Foot { position, weights: [u, v], .. }) =
            (self.distance() as f32, self.foot);
        let (object, primitive) = ((self.rank >> 32) as u32, self.rank as u32);
        if object == Nearest::NONE.object || distance > radius {
            return Nearest::NONE;
        }
        let position = position.as_vec3();
        Nearest { distance, position, u: u as f32, v: v as f32, object, primitive }
    }
}

pub(super) struct Finder<'a> {
    query: &'a PointQuery<'a>,
    bests: Vec<Best>,
    triangles: Searches<'a, Triangle>,
    spheres: Searches<'a, Ball>,
}

impl<'a> Finder<'a> {
    pub fn new(query: &'a PointQuery<'a>) -> Self {
        let (isa, mask) = (query.query.options.isa, query.mask);
        let (triangles, spheres) = (Searches::new(isa, mask), Searches::new(isa, mask));
        Self { query, bests: Vec::new(), triangles, spheres }
    }

    /// Answers a wave of points.
    pub fn find(&mut self, points: &[Vec3]) -> impl Iterator<Item = Nearest> {
        let &PointQuery { query, mask, radius } = self.query;
        self.bests.clear();
        self.bests.extend(points.iter().map(|&point| Best::new(point, radius)));
        let places = &if radius >= 0.0 { finite_places(points) } else { Vec::new() };
        for group in query.scene.groups.iter().filter(|group| group.owners.any_mask & mask != 0) {
            let whose = Whose::Group(&group.owners);
            self.triangles.add(&group.merged.set, whose, places, &mut self.bests);
            self.flush();
        }
        for top in query.scene.tops() {
            for &object in &top.loose {
                self.in_object(object, places);
                self.flush();
            }
            for (tree, objects) in &top.trees {
                query.options.isa.run(Instances { finder: self, tree, objects, places });
            }
        }
        self.bests.iter().map(move |best| best.record(radius))
    }

    /// Offers an object to the points at some places, by the next [`flush`](Self::flush).
    fn in_object(&mut self, object: u32, places: &[usize]) {
        let instance = &self.query.query.scene.objects[object as usize];
        let transform = instance.transform.as_ref();
        let whose = Whose::Object(object, transform);
        match (&*instance.geometry.0, instance.geometry.triangles()) {
            _ if instance.mask & self.query.mask == 0 => {}
            (_, Some(set)) => self.triangles.add(set, whose, places, &mut self.bests),
            (Stored::Spheres(set), _) => {
                self.spheres.add(set, whose, places, &mut self.bests);
            }
            (Stored::Analytic(shape), _) => places.iter().for_each(|&place| {
                let best = &mut self.bests[place];
                let foot = shape.foot(Transform::map(transform), best.point.into());
                best.offer(foot, Owner::alone(object, instance), 0);
            }),
            _ => unreachable!("the survey refuses implicit surfaces"),
        }
    }

    fn flush(&mut self) {
        self.triangles.flush(&mut self.bests);
        self.spheres.flush(&mut self.bests);
    }
}

/// A search of a top-level tree for the points at some places.
struct Instances<'a, 'b> {
    finder: &'b mut Finder<'a>,
    tree: &'a Tree,
    objects: &'a [u32],
    places: &'b [usize],
}

impl WithBackend for Instances<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        let Self { finder, tree, objects, places } = self;
        let (mut probes, mut radii) = (Vec::with_capacity(places.len()), Radii::default());
        for (slot, best) in (0..=u8::MAX).zip(places.iter().map(|&place| &finder.bests[place])) {
            let centre = Centre { point: best.point, weights: Vec3::ONE };
            probes.push(Probe::new(tree, LeafData::NONE, centre));
            radii.set(slot, above(best.distance()));
        }
        let place = |slot: u8| places[usize::from(slot)];
        points::nearest::<B::F8>(
            &probes,
            &mut radii,
            #[inline(always)]
            |leaves, radii| {
                leaves.each(|slot, leaf| finder.in_object(objects[leaf.first()], &[place(slot)]));
                finder.flush();
                leaves.each(|slot, _| radii.set(slot, above(finder.bests[place(slot)].distance())));
            },
        );
    }
}
