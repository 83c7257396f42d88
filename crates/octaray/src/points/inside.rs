//! Winding numbers and inside tests: whole crossings of the closed scene, less the lids' solid angle.

use glam::{DVec3, Vec3};
use octaray_bvh::points::{self, Probe};
use octaray_bvh::{Leaf, LeafData, Tree};
use octaray_kernel::point::HalfLine;
use octaray_math::{Backend, WithBackend};

use super::crossings::{Columns, Counted, Tally, localised};
use super::finite_places;
use super::survey::{Purpose, Survey};
use crate::scene::{Owners, Transform};
use crate::store::{Ball, Lid, Opened, Rim, Stored, TriangleSet};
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
        self.columns.reserve(points.len());
        let places = finite_places(points);
        for (group, rim) in scene.groups.iter().zip(&survey.rims) {
            let mesh =
                Mesh { set: &group.merged.set, owners: group.owners.partly_hidden(mask), rim };
            self.in_mesh(mesh, None, points, &places);
        }
        if let Some(set) = &survey.quads {
            self.in_mesh(Mesh::whole(set, self.survey), None, points, &places);
        }
        for top in scene.tops() {
            top.loose.iter().for_each(|&object| self.in_object(object, points, &places));
            for (tree, objects) in &top.trees {
                let probes = places.iter().map(|&place| points[place]);
                around(self.query.query.options.isa, tree, probes, &mut |slot, leaf| {
                    self.in_object(objects[leaf.first()], points, &places[slot..=slot]);
                });
            }
        }
        self.columns.flush(&mut self.tallies);
    }

    /// Adds what one object comes to around the points at some places.
    fn in_object(&mut self, object: u32, points: &[Vec3], places: &[usize]) {
        let instance = &self.query.query.scene.objects[object as usize];
        if instance.mask & self.query.mask == 0 {
            return;
        }
        let (transform, tallies) = (instance.transform.as_ref(), &mut self.tallies);
        let local = |place: usize| Transform::unplace(transform, points[place].into());
        let mut count = |contains: &dyn Fn(DVec3) -> bool| {
            places
                .iter()
                .for_each(|&place| tallies[place].exits += i32::from(contains(local(place))));
        };
        match &*instance.geometry.0 {
            Stored::Analytic(shape) => count(&|point| shape.contains(point)),
            Stored::Implicit(implicit) => count(&|point| implicit.contains(point)),
            Stored::Spheres(set) => {
                let probes = places.iter().map(|&place| localised(transform, points[place]));
                around(self.query.query.options.isa, &set.tree, probes, &mut |slot, leaf| {
                    let (spheres, point) = (set.leaf(leaf), local(places[slot]));
                    let spheres =
                        spheres.filter_map(|single| Ball::sphere(&single.words::<Ball>()));
                    tallies[places[slot]].exits +=
                        spheres.filter(|own| own.contains(point)).count() as i32;
                });
            }
            Stored::Mesh(_) | Stored::Deformable(_) => {
                let set = instance.geometry.triangles().expect("the scene has built its tree");
                self.in_mesh(Mesh::whole(set, self.survey), transform, points, places);
            }
        }
    }

    fn in_mesh(
        &mut self,
        mesh: Mesh<'a>,
        transform: Option<&Transform>,
        points: &[Vec3],
        places: &[usize],
    ) {
        let (Mesh { set, owners, rim }, bounds) = (mesh, mesh.set.tree.bounds());
        let (shells, ends_at_touch) = (rim.shells.as_ref(), self.survey.purpose == Purpose::Inside);
        let counted = Counted { set, owners, shells, is_lid: false, ends_at_touch };
        for &place in places {
            let point = localised(transform, points[place]);
            // A mesh with its lid winds around no point outside its box.
            if !bounds.overlaps(&Aabb { min: point, max: point }) {
                continue;
            }
            let line = HalfLine::leaving(bounds, point);
            self.columns.add(counted, line, place, &mut self.tallies);
            if let Some(Lid { set, .. }) = &rim.lid
                && set.tree.bounds().overlaps(&line.bounds())
            {
                let lid =
                    Counted { set, owners: None, shells: None, is_lid: true, ends_at_touch: false };
                self.columns.add(lid, line, place, &mut self.tallies);
            }
        }
    }
}

/// The triangles of a tree that a query sees, with their rim.
#[derive(Clone, Copy)]
struct Mesh<'a> {
    set: &'a TriangleSet,
    owners: Option<(&'a Owners, u32)>,
    rim: &'a Rim,
}

impl<'a> Mesh<'a> {
    fn whole(set: &'a TriangleSet, survey: &Survey) -> Self {
        Self {
            set,
            owners: None,
            rim: set.known_rim(survey.has_shells()).expect("the survey has found it"),
        }
    }
}

/// Shows `visit` the leaves of a tree that may hold each of a wave of points, with its place in that.
fn around(
    isa: Isa,
    tree: &Tree,
    points: impl Iterator<Item = Vec3>,
    visit: &mut dyn FnMut(usize, Leaf),
) {
    struct Around<'a>(&'a [Probe<'a, Aabb>], &'a mut dyn FnMut(usize, Leaf));

    impl WithBackend for Around<'_> {
        type Output = ();

        #[inline(always)]
        fn run<B: Backend>(self) {
            points::overlapping::<B::F8>(self.0, |leaves| {
                leaves.each(|slot, leaf| self.1(slot.into(), leaf))
            });
        }
    }

    let probe = |point: Vec3| {
        let margin = tree.padding() * point.abs().max_element();
        let (min, max) = ((point - margin).max(Vec3::MIN), (point + margin).min(Vec3::MAX));
        Probe::new(tree, LeafData::NONE, Aabb { min, max })
    };
    isa.run(Around(&Vec::from_iter(points.map(probe)), visit));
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
