//! The calls of a query of points.

use std::slice;

use glam::Vec3;
use octaray_bvh::points::SLOTS;

use super::inside::Insides;
use super::nearest::Finder;
use super::survey::Purpose;
use crate::{Error, Nearest, PointQuery};

impl PointQuery<'_> {
    /// [`Scene::nearest`](crate::Scene::nearest) with these options.
    pub fn nearest(&self, point: impl Into<Vec3>) -> Result<Option<Nearest>, Error> {
        self.one(point.into(), Nearest::NONE, Self::write_nearest).map(Nearest::found)
    }

    /// [`Scene::contains`](crate::Scene::contains) with these options.
    pub fn contains(&self, point: impl Into<Vec3>) -> Result<bool, Error> {
        self.one(point.into(), false, Self::write_contains)
    }

    /// [`Scene::signed_distance`](crate::Scene::signed_distance) with these options.
    pub fn signed_distance(&self, point: impl Into<Vec3>) -> Result<f32, Error> {
        self.one(point.into(), 0.0, Self::write_signed_distances)
    }

    /// [`Scene::winding_number`](crate::Scene::winding_number) with these options.
    pub fn winding_number(&self, point: impl Into<Vec3>) -> Result<f32, Error> {
        self.one(point.into(), 0.0, Self::write_winding_numbers)
    }

    /// Writes what is [nearest](Self::nearest) to each point, or [`Nearest::NONE`].
    pub fn write_nearest(&self, points: &[Vec3], nearest: &mut [Nearest]) -> Result<(), Error> {
        self.survey(Purpose::Distance)?;
        self.in_waves(
            points,
            nearest,
            || Finder::new(self),
            |finder, points, nearest| {
                nearest.iter_mut().zip(finder.find(points)).for_each(|(record, own)| *record = own);
            },
        )
    }

    /// Writes whether the scene [contains](Self::contains) each point.
    pub fn write_contains(&self, points: &[Vec3], inside: &mut [bool]) -> Result<(), Error> {
        let survey = self.survey(Purpose::Inside)?;
        self.in_waves(points, inside, || Insides::new(self, survey), Insides::write_contains)
    }

    /// Writes the [signed distance](Self::signed_distance) of each point.
    pub fn write_signed_distances(
        &self,
        points: &[Vec3],
        distances: &mut [f32],
    ) -> Result<(), Error> {
        let survey = self.survey(Purpose::Distance).and_then(|_| self.survey(Purpose::Inside))?;
        let start = || (Finder::new(self), Insides::new(self, survey));
        self.in_waves(points, distances, start, |(finder, insides), points, distances| {
            let inside = &mut [false; SLOTS][..points.len()];
            insides.write_contains(points, inside);
            for ((distance, own), &is_inside) in
                distances.iter_mut().zip(finder.find(points)).zip(&*inside)
            {
                *distance = own.signed(is_inside);
            }
        })
    }

    /// Writes the [winding number](Self::winding_number) of each point.
    pub fn write_winding_numbers(&self, points: &[Vec3], numbers: &mut [f32]) -> Result<(), Error> {
        let survey = self.survey(Purpose::Winding)?;
        self.in_waves(
            points,
            numbers,
            || Insides::new(self, survey),
            Insides::write_winding_numbers,
        )
    }

    fn one<T>(
        &self,
        point: Vec3,
        mut answer: T,
        write: impl Fn(&Self, &[Vec3], &mut [T]) -> Result<(), Error>,
    ) -> Result<T, Error> {
        write(self, &[point], slice::from_mut(&mut answer)).map(|()| answer)
    }

    /// Has each wave of points answered. `start` gives the working memory for a share of them.
    fn in_waves<T: Send, W>(
        &self,
        points: &[Vec3],
        answers: &mut [T],
        start: impl Fn() -> W + Sync,
        answer: impl Fn(&mut W, &[Vec3], &mut [T]) + Sync,
    ) -> Result<(), Error> {
        Error::check_length("results", answers, points.len())?;
        self.query.share_slice(answers, |range, answers| {
            let (mut worker, waves) = (start(), points[range].chunks(SLOTS));
            for (points, answers) in waves.zip(answers.chunks_mut(SLOTS)) {
                answer(&mut worker, points, answers);
            }
        });
        Ok(())
    }
}
