//! What a query of points has to know of a scene before it starts.

use std::sync::{Arc, OnceLock};

use glam::Vec3;
use octaray_kernel::point::similarity;

use super::sheets::{Sheet, Sheets};
use crate::scene::{Group, Instance, Transform};
use crate::store::{Analytic, Piece, Rim, Stored, TriangleSet};
use crate::{Error, Kind, PointQuery, Scene};

/// How far from a similarity a transform may be, as rounding leaves a rotation: for a distance, and for
/// a solid angle.
const FOR_DISTANCES: f64 = 2e-6;
const FOR_ANGLES: f64 = 1e-3;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Distance,
    Inside,
    Winding,
}

pub(super) struct Survey {
    pub purpose: Purpose,
    mask: u32,
    /// The rim of what the mask sees of each group.
    pub rims: Vec<Arc<Rim>>,
    /// All quads that it sees, as one mesh in the scene's coordinates.
    pub quads: Option<TriangleSet>,
    pub sheets: Sheets,
}

/// The surveys that a scene's queries have made. Reading one takes no lock.
#[derive(Default)]
pub(crate) struct Surveys(OnceLock<Box<(Survey, Surveys)>>);

/// Without recursion, as there can be one for each of many masks.
impl Drop for Surveys {
    fn drop(&mut self) {
        while let Some(mut first) = self.0.take() {
            std::mem::swap(self, &mut first.1);
        }
    }
}

impl<'a> PointQuery<'a> {
    pub(super) fn survey(&self, purpose: Purpose) -> Result<&'a Survey, Error> {
        let (scene, mut rest) = (self.query.scene, &self.query.scene.surveys);
        loop {
            match rest.0.get().map(|first| &**first) {
                Some((own, _)) if (own.purpose, own.mask) == (purpose, self.mask) => {
                    return Ok(own);
                }
                Some((_, others)) => rest = others,
                None => {
                    let survey = Survey::new(scene, purpose, self.mask)?;
                    // If another thread was first, the loop looks at its survey.
                    let _ = rest.0.set(Box::new((survey, Surveys::default())));
                }
            }
        }
    }
}

impl Survey {
    fn new(scene: &Scene, purpose: Purpose, mask: u32) -> Result<Self, Error> {
        let mut survey =
            Self { purpose, mask, rims: Vec::new(), quads: None, sheets: Sheets::default() };
        let objects = (0..).zip(&scene.objects);
        let mut apart = objects.filter(|(_, own)| own.mask & mask != 0 && own.home.is_none());
        if purpose == Purpose::Distance {
            let refusal =
                |(object, own)| Some(Error::Unsupported { object, why: no_distance(own)? });
            return apart.find_map(refusal).map_or(Ok(survey), Err);
        }

        let (mut sheets, mut quads, with_shells) = (Vec::new(), Vec::new(), survey.has_shells());
        for (object, instance) in apart {
            let (transform, refusal) =
                (instance.transform.as_ref(), |why| Error::Unsupported { object, why });
            match (&*instance.geometry.0, instance.geometry.triangles()) {
                (Stored::Analytic(Analytic::Disk(_)), _) => return Err(refusal(DISK)),
                (Stored::Analytic(Analytic::Quad(quad)), _) => {
                    quads.extend(halves(quad, transform))
                }
                (_, Some(set)) if set.rim(with_shells)?.lid.is_some() => {
                    let scale = scale(transform, FOR_ANGLES).ok_or(refusal(STRETCHED_OPEN))?;
                    let placed = transform.map(|&transform| (transform, scale));
                    sheets.push(Sheet { rim: set.rim(with_shells)?.clone(), placed });
                }
                _ => {}
            }
        }
        let rims = scene.groups.iter().map(|group| seen_rim(group, mask, with_shells));
        survey.rims = rims.collect::<Result<_, _>>()?;
        survey.quads = (!quads.is_empty()).then(|| TriangleSet::of_corners(&quads)).transpose()?;
        let of_quads = survey.quads.as_ref().map(|set| set.rim(with_shells)).transpose()?;
        for rim in survey.rims.iter().chain(of_quads).filter(|rim| rim.lid.is_some()) {
            sheets.push(Sheet { rim: rim.clone(), placed: None });
        }
        survey.sheets = Sheets::new(sheets)?;
        Ok(survey)
    }

    /// Whether closed parts count as solids whichever way their triangles face.
    #[inline(always)]
    pub fn has_shells(&self) -> bool {
        self.purpose == Purpose::Inside
    }
}

const DISK: &str = "a disk, which has no winding number here; use a quad or a mesh";
const STRETCHED_OPEN: &str = "an instance of an open mesh under a stretch or a shear, which has no \
    winding number here; apply that to its vertices";

/// Why the distance to an object cannot be found.
fn no_distance(instance: &Instance) -> Option<&'static str> {
    match instance.geometry.kind() {
        Kind::Implicit => Some("an implicit surface, which has no distance here; use a mesh of it"),
        Kind::Sphere | Kind::Spheres | Kind::Disk => {
            let why = "round and under a stretch or a shear, which has no distance here; use a mesh of it";
            scale(instance.transform.as_ref(), FOR_DISTANCES).is_none().then_some(why)
        }
        _ => None,
    }
}

fn scale(transform: Option<&Transform>, tolerance: f64) -> Option<f64> {
    transform.map_or(Some(1.0), |transform| similarity(transform.forward.matrix3, tolerance))
}

fn seen_rim(
    Group { merged, owners, .. }: &Group,
    mask: u32,
    with_shells: bool,
) -> Result<Arc<Rim>, Error> {
    if owners.partly_hidden(mask).is_none() {
        return merged.set.rim(with_shells).cloned();
    }
    Rim::new(&merged.set, &|number| owners.of(number).mask & mask != 0, with_shells).map(Arc::new)
}

/// A quad's two triangles in the scene's coordinates. A mirror keeps the outside outside.
fn halves(quad: &octaray_kernel::Quad, transform: Option<&Transform>) -> [[Vec3; 3]; 2] {
    let [corner, u, v] = quad.face();
    let is_mirror = Piece::is_mirror(transform.map(|own| &own.forward));
    let [u, v] = if is_mirror { [v, u] } else { [u, v] };
    let [a, b, c, d] = [corner, corner + u, corner + u + v, corner + v]
        .map(|corner| Transform::place(transform, corner).as_vec3());
    [[a, b, c], [a, c, d]]
}
