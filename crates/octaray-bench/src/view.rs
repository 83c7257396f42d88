//! The camera of the benchmark ray sets.

use glam::{DVec2, DVec3, Vec3};
use octaray::{Aabb, Ray};

use crate::Error;

/// A square pinhole camera with +Y up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// Where the rays start.
    pub eye: Vec3,
    /// The point at the centre of the picture.
    pub target: Vec3,
    /// The field of view, in degrees.
    pub fov: f32,
}

impl View {
    /// Looks at the centre of `bounds` from 0.7 diagonals away along (0.4, 0.3, 1).
    pub fn outside(bounds: &Aabb) -> View {
        let offset = DVec3::new(0.4, 0.3, 1.0).normalize() * 0.7 * diagonal(bounds);
        View { eye: bounds.center() + offset.as_vec3(), target: bounds.center(), fov: 53.0 }
    }

    /// Takes the eye and the target as fractions of `bounds`.
    pub fn within(bounds: &Aabb, eye: Vec3, target: Vec3) -> View {
        let place = |fractions| bounds.min + fractions * bounds.size();
        View { eye: place(eye), target: place(target), ..View::outside(bounds) }
    }

    /// Looks up the file named `file_name` in the text of a `views.tsv`.
    ///
    /// The table's header names the tab-separated columns `mesh`, `eye` and `target`, among any
    /// others. `mesh` is a file name, with or without its extensions. `eye` and `target` are three
    /// fractions of the bounds each. Where they are `-`, or the mesh has no row, the view is
    /// [`View::outside`].
    pub fn from_table(table: &str, file_name: &str, bounds: &Aabb) -> Result<View, Error> {
        const COLUMNS: [&str; 3] = ["mesh", "eye", "target"];
        let mut rows = (1..).zip(table.lines().flat_map(|line| line.split('\r')).map(cells));
        let columns = rows.by_ref().find_map(|(_, header)| {
            let [mesh, eye, target] =
                COLUMNS.map(|name| header.iter().position(|cell| cell.eq_ignore_ascii_case(name)));
            Some([mesh?, eye?, target?])
        });
        let [mesh, eye, target] = columns.ok_or_else(|| Error::Views {
            line: 1,
            problem: "expected a header with mesh, eye and target between tabs".into(),
        })?;

        let file_name = file_name.to_lowercase();
        let match_length = |row: &[&str]| {
            let name = row.get(mesh).filter(|name| !name.is_empty())?.to_lowercase();
            let rest = file_name.strip_prefix(&name)?;
            (rest.is_empty() || rest.starts_with('.')).then_some(name.len())
        };
        let matches = rows.filter_map(|(line, row)| Some((match_length(&row)?, line, row)));
        let Some((_, line, row)) = matches.max_by_key(|&(length, ..)| length) else {
            return Ok(View::outside(bounds));
        };

        let [eye, target] = [eye, target].map(|column| row.get(column).copied().unwrap_or(""));
        if [eye, target].iter().all(|cell| matches!(*cell, "" | "-")) {
            return Ok(View::outside(bounds));
        }
        let point = |cell| {
            fractions(cell).ok_or_else(|| Error::Views {
                line,
                problem: format!("expected three numbers such as `0.2 0.3 0.5`, found {cell:?}"),
            })
        };
        Ok(View::within(bounds, point(eye)?, point(target)?))
    }

    pub(crate) fn is_indoors(&self, bounds: &Aabb) -> bool {
        self.eye.cmpge(bounds.min).all() && self.eye.cmple(bounds.max).all()
    }

    /// The point light of the shadow rays, which is indoors if the eye is.
    pub(crate) fn light(&self, bounds: &Aabb) -> Vec3 {
        if self.is_indoors(bounds) {
            self.eye.midpoint(self.target) + Vec3::Y * 0.1 * bounds.size().y
        } else {
            bounds.center() + (DVec3::new(-0.6, 1.0, 0.7).normalize() * diagonal(bounds)).as_vec3()
        }
    }

    /// Unit rays through the centres of `side` x `side` pixels, in the order of [`pixels`].
    pub(crate) fn rays(&self, side: u32) -> Result<Vec<Ray>, Error> {
        let forward = self.target.as_dvec3() - self.eye.as_dvec3();
        let forward = forward.try_normalize().ok_or(Error::NoDirection)?;
        let right = forward.cross(DVec3::Y).normalize_or(DVec3::X);
        let up = right.cross(forward);
        let half_width = libm::tan(f64::from(self.fov).to_radians() / 2.0);
        let ray = |(x, y): (u32, u32)| {
            let film =
                ((DVec2::new(x.into(), y.into()) + 0.5) / f64::from(side) * 2.0 - 1.0) * half_width;
            Ray::new(self.eye, (forward + film.x * right - film.y * up).normalize().as_vec3())
        };
        Ok(pixels(side).map(ray).collect())
    }
}

/// The pixels of a square picture in 8 x 8 tiles of 4 x 2 packets. `side` is a multiple of 8.
pub(crate) fn pixels(side: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..side * side).map(move |index| {
        let (tile, packet, lane) = (index / 64, index / 8 % 8, index % 8);
        let x = tile % (side / 8) * 8 + packet % 2 * 4 + lane % 4;
        let y = tile / (side / 8) * 8 + packet / 2 * 2 + lane / 4;
        (x, y)
    })
}

/// In f64, where the squares of very large and very small scenes fit.
pub(crate) fn diagonal(bounds: &Aabb) -> f64 {
    bounds.max.as_dvec3().distance(bounds.min.as_dvec3())
}

/// The cells of a line, less the quotes that spreadsheets add.
fn cells(line: &str) -> Vec<&str> {
    line.split('\t').map(|cell| cell.trim().trim_matches('"').trim()).collect()
}

fn fractions(cell: &str) -> Option<Vec3> {
    let words = cell.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
    let numbers: Vec<f32> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
    Some(Vec3::from_array(numbers.try_into().ok()?)).filter(|point| point.is_finite())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    const BOUNDS: Aabb = Aabb { min: Vec3::new(-1.0, 0.0, 2.0), max: Vec3::new(3.0, 2.0, 6.0) };

    #[test]
    fn pixels_cover_the_picture_in_tiles_of_packets() {
        let pixels: Vec<_> = pixels(24).collect();
        assert_eq!(pixels.iter().filter(|p| p.0.max(p.1) < 24).collect::<HashSet<_>>().len(), 576);
        for (run, width, height) in [(64, 8, 8), (8, 4, 2)] {
            let block = |(x, y): (u32, u32)| (x / width, y / height);
            assert!(pixels.chunks(run).all(|run| run.iter().all(|&p| block(p) == block(run[0]))));
        }
    }

    #[test]
    fn the_first_ray_goes_through_the_top_left_pixel() {
        let view = View { eye: Vec3::ZERO, target: Vec3::NEG_Z, fov: 90.0 };
        let direction = view.rays(8).unwrap()[0].direction;
        assert!(direction.abs_diff_eq(Vec3::new(-0.875, 0.875, -1.0).normalize(), 1e-6));
        let down = View { target: Vec3::NEG_Y, ..view }.rays(8).unwrap();
        assert!(down.iter().all(|ray| ray.direction.y < 0.0));
        assert!(matches!(View { target: Vec3::ZERO, ..view }.rays(8), Err(Error::NoDirection)));
    }

    #[test]
    fn the_light_is_indoors_only_with_the_eye() {
        let outside = View::outside(&BOUNDS);
        assert!((outside.eye.distance(BOUNDS.center()) - 0.7 * 6.0).abs() < 1e-5);
        assert!((outside.light(&BOUNDS).distance(BOUNDS.center()) - 6.0).abs() < 1e-5);
        let inside = View::within(&BOUNDS, Vec3::splat(0.25), Vec3::splat(0.75));
        assert_eq!(inside.light(&BOUNDS), Vec3::new(1.0, 1.2, 4.0));
    }

    #[test]
    fn a_table_gives_the_view_of_the_best_matching_row() {
        let table = "Views\r\n\r\nkind\tMesh\t eye \ttarget\r\nscan\tcat\t-\t-\r\n\
                     room\t\"Hall\"\t.5 0  1\t1,1,0\rroom\thall.v2\t0 0 0\t1 1 1\r\n";
        let view = |name| View::from_table(table, name, &BOUNDS).unwrap();
        assert_eq!(view("hall.ply.gz").eye, Vec3::new(1.0, 0.0, 6.0));
        assert_eq!(view("hall.ply.gz").target, Vec3::new(3.0, 2.0, 2.0));
        assert_eq!(view("hall.v2.obj").eye, BOUNDS.min);
        assert_eq!(view("cat.ply"), View::outside(&BOUNDS));
        assert_eq!(view("hallway.ply"), View::outside(&BOUNDS));
    }

    #[test]
    fn a_bad_table_is_reported_by_line() {
        let error = |table| View::from_table(table, "a.ply", &BOUNDS).unwrap_err().to_string();
        assert!(error("mesh,eye,target\n").starts_with("line 1: expected a header"));
        for row in ["a\t0 0\t1 1 1", "a\t0 0 nan\t1 1 1", "a\t0,5 0,5 0,5\t1 1 1", "a\t0 0 0"] {
            let table = format!("mesh\teye\ttarget\n\n{row}\n");
            let error = View::from_table(&table, "a.ply", &BOUNDS).unwrap_err();
            assert!(matches!(error, Error::Views { line: 3, .. }), "{row}");
        }
    }
}
