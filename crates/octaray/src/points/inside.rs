//! Winding numbers and inside tests: whole crossings of the closed scene, less the lids' solid angle.

use glam::Vec3;
use octaray_bvh::points::{self, Probe, SLOTS};
use octaray_bvh::{Leaf, LeafData, Tree};
use octaray_kernel::point::HalfLine;
use octaray_math::{Backend, WithBackend};

use super::crossings::{Columns, Counted, Role, Tally, localised};
use super::survey::Survey;
use crate::scene::{Owners, Transform};
use crate::store::{Ball, Opened, Rim, Spheres, Stored, TriangleSet};
use crate::{Aabb, Isa, PointQuery};

/// Lids that are known to add less than this cannot change an inside test.
const HARMLESS: f64 = 0.45;

pub(super) struct Insides<'a> {
    query: &'a PointQuery<'a>,
    survey: &'a Survey,
    columns: Columns<'a>,
    tallies: Vec<Tally>,
    opened: [Opened; 2],
}

impl<'a> Insides<'a> {
    pub fn new(query: &'a PointQuery<'a>, survey: &'a Survey) -> Self {
        let columns = Columns::new(query.query.options.isa);
        Self { query, survey, columns, tallies: Vec::new(), opened: Default::default() }
    }

    pub fn write_contains(&mut self, points: &[Vec3], inside: &mut [bool]) {
        self.count(points);
        self.query.query.options.isa.run(Finish { insides: self, points, answers: inside });
    }

    pub fn write_winding_numbers(&mut self, points: &[Vec3], numbers: &mut [f32]) {
        self.count(points);
        self.query.query.options.isa.run(Finish { insides: self, points, answers: numbers });
    }

    /// Finds the tallies of a wave of points.
    fn count(&mut self, points: &[Vec3]) {
        let (scene, mask, survey) = (self.query.query.scene, self.query.mask, self.survey);
        self.tallies.clear();
        self.tallies.resize(points.len(), Tally::default());
        let finite = || points.iter().copied().enumerate().filter(|(_, point)| point.is_finite());
        for (group, rim) in scene.groups.iter().zip(&survey.rims) {
            self.in_mesh(&group.merged.set, group.owners.partly_hidden(mask), rim, finite());
        }
        if let Some(set) = &survey.quads {
            self.in_whole_mesh(set, finite());
        }
        for top in scene.tops() {
            for &object in &top.loose {
                self.in_object(object, finite());
            }
            for (tree, objects) in &top.trees {
                around(self.query.query.options.isa, tree, finite(), &mut |place, leaf| {
                    self.in_object(objects[leaf.first()], [(place, points[place])].into_iter());
                });
            }
        }
        self.columns.flush(&mut self.tallies);
    }

    /// Adds what one object comes to around some points, which come with their places.
    fn in_object(&mut self, object: u32, points: impl Iterator<Item = (usize, Vec3)>) {
        let instance = &self.query.query.scene.objects[object as usize];
        if instance.mask & self.query.mask == 0 {
            return;
        }
        let transform = instance.transform.as_ref();
        if let Some(set) = instance.geometry.triangles() {
            let points = points.map(|(place, point)| (place, localised(transform, point)));
            return self.in_whole_mesh(set, points);
        }
        if let Stored::Spheres(set) = &*instance.geometry.0 {
            return self.in_spheres(set, transform, &Vec::from_iter(points));
        }
        for (place, point) in points {
            let point = Transform::unplace(transform, point.into());
            self.tallies[place].exits += i32::from(match &*instance.geometry.0 {
                Stored::Analytic(shape) => shape.contains(point),
                Stored::Implicit(implicit) => implicit.contains(point),
                _ => false,
            });
        }
    }

    fn in_spheres(
        &mut self,
        set: &Spheres,
        transform: Option<&Transform>,
        points: &[(usize, Vec3)],
    ) {
        let local = points.iter().map(|&(_, point)| localised(transform, point)).enumerate();
        around(self.query.query.options.isa, &set.tree, local, &mut |index, leaf| {
            let (place, point) = points[index];
            let point = Transform::unplace(transform, point.into());
            let spheres = set.leaf(leaf).filter_map(|single| Ball::sphere(&single.words::<Ball>()));
            self.tallies[place].exits += spheres.filter(|own| own.contains(point)).count() as i32;
        });
    }

    fn in_whole_mesh(&mut self, set: &'a TriangleSet, points: impl Iterator<Item = (usize, Vec3)>) {
        self.in_mesh(set, None, set.known_rim().expect("the survey has found it"), points);
    }

    #[inline(always)]
    fn in_mesh(
        &mut self,
        set: &'a TriangleSet,
        owners: Option<(&'a Owners, u32)>,
        rim: &'a Rim,
        points: impl Iterator<Item = (usize, Vec3)>,
    ) {
        let (role, lid) = match self.survey.goes_by_parity(rim) {
            true => (Role::Parity, None),
            false => (Role::Signed, rim.lid.as_ref()),
        };
        let bounds = set.tree.bounds();
        // A mesh with its lid winds around no point outside its box.
        for (place, point) in points.filter(|&(_, at)| bounds.overlaps(&Aabb { min: at, max: at }))
        {
            let line = HalfLine::leaving(bounds, point);
            self.columns.add(Counted { set, owners, role }, line, place, &mut self.tallies);
            if let Some(lid) = lid.filter(|lid| lid.set.tree.bounds().overlaps(&line.bounds())) {
                let counted = Counted { set: &lid.set, owners: None, role: Role::Lid };
                self.columns.add(counted, line, place, &mut self.tallies);
            }
        }
    }
}

/// Shows `visit` the leaves of a tree that may hold each of a wave of points, with the point's place.
fn around(
    isa: Isa,
    tree: &Tree,
    points: impl Iterator<Item = (usize, Vec3)>,
    visit: &mut dyn FnMut(usize, Leaf),
) {
    struct Around<'a>(&'a [Probe<'a, Aabb>], &'a mut dyn FnMut(usize, Leaf));

    impl WithBackend for Around<'_> {
        type Output = ();

        #[inline(always)]
        fn run<B: Backend>(self) {
            points::overlapping::<B::F8>(self.0, |leaves| leaves.each(&mut *self.1));
        }
    }

    let probe = |(place, point): (usize, Vec3)| {
        let margin = tree.padding() * point.abs().max_element();
        let (min, max) = ((point - margin).max(Vec3::MIN), (point + margin).min(Vec3::MAX));
        (place, Probe::new(tree, LeafData::new::<u8>(&[], 0), Aabb { min, max }))
    };
    let (places, probes): (Vec<_>, Vec<_>) = points.take(SLOTS).map(probe).unzip();
    isa.run(Around(&probes, &mut |slot, leaf| visit(places[slot], leaf)));
}

/// Takes the lids' solid angle off the tallies.
struct Finish<'a, 'b, T> {
    insides: &'b mut Insides<'a>,
    points: &'b [Vec3],
    answers: &'b mut [T],
}

impl WithBackend for Finish<'_, '_, bool> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        let Insides { survey: Survey { sheets, .. }, tallies, opened, .. } = self.insides;
        for ((inside, &point), tally) in self.answers.iter_mut().zip(self.points).zip(tallies) {
            *inside = tally.touches | (tally.exits != 0);
            if sheets.limit::<B>(point) > HARMLESS && !tally.touches && point.is_finite() {
                let number = f64::from(tally.exits) - sheets.solid_angle::<B>(point, opened);
                *inside = (number as f32).abs() > 0.5;
            }
        }
    }
}

impl WithBackend for Finish<'_, '_, f32> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        let Insides { survey: Survey { sheets, .. }, tallies, opened, .. } = self.insides;
        for ((number, &point), tally) in self.answers.iter_mut().zip(self.points).zip(tallies) {
            *number = match point.is_finite() {
                true => (f64::from(tally.exits) - sheets.solid_angle::<B>(point, opened)) as f32,
                false => f32::NAN,
            };
        }
    }
}
