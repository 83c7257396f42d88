//! Frames of a lidar among things that move.

use std::f32::consts::TAU;

use anyhow::{Result, ensure};
use glam::{Affine3A, Vec3};
use octaray::{Aabb, Change, Geometry, Hit, Object, Quality, Ray, Scene};
use octaray_bench::{Answers, Mesh, Question, Workload};

use crate::cases::{bent, grid, stand};
use crate::clock::Clock;
use crate::{MAX_DISAGREEMENT, ours};

/// The objects are these, then the ground, then the deforming mesh.
pub(crate) const MOVERS: usize = 200;
pub(crate) const DEFORMING: u32 = MOVERS as u32 + 1;

const RINGS: usize = 64;
const BEAMS: usize = 1024;
/// The cells along each side of the ground, which is 200 m wide.
const CELLS: u32 = 100;

/// Objects of 2 to 4 m that circle a sensor at 6 to 50 m, and a mesh of 3 m that deforms beside it.
pub(crate) struct Street {
    /// The movers take these in turn.
    pub(crate) meshes: Vec<Mesh>,
    pub(crate) ground: Mesh,
    pub(crate) deforming: Mesh,
}

/// All that changes.
pub(crate) struct Frame {
    pub(crate) transforms: Vec<Affine3A>,
    pub(crate) positions: Vec<[f32; 3]>,
    /// Ring by ring, from 25 degrees down to 15 up.
    pub(crate) beams: Workload,
}

/// What the sensor sees.
pub(crate) struct Scan {
    pub(crate) answers: Answers,
    pub(crate) normals: Vec<Vec3>,
}

impl Street {
    pub(crate) fn new(meshes: Vec<Mesh>, deforming: &Mesh) -> Self {
        let ground = grid(CELLS, |column, row| {
            let [x, z] = [column, row].map(|step| 2.0 * step - 100.0);
            [x, 0.1 * (0.3 * x).sin() * (0.2 * z).cos(), z]
        });
        let (mut placed, at) =
            (Mesh::default(), stand(&deforming.bounds(), 3.0, 0.0, Vec3::new(4.0, 1.5, 0.0)));
        placed.append(deforming, |point| at.transform_point3(point));
        Self { meshes, ground, deforming: placed }
    }

    pub(crate) fn frame(&self, time: f32) -> Frame {
        let bounds: Vec<Aabb> = self.meshes.iter().map(Mesh::bounds).collect();
        let mut rng = fastrand::Rng::with_seed(3);
        let place = |bounds: &Aabb| {
            let (size, distance) = (2.0 + 2.0 * rng.f32(), 6.0 + 44.0 * rng.f32().sqrt());
            let angle = TAU * rng.f32() + time * (20.0 * rng.f32() - 10.0) / distance;
            stand(
                bounds,
                size,
                -angle,
                Vec3::new(distance * angle.cos(), size / 2.0, distance * angle.sin()),
            )
        };
        let beam = |index: usize| {
            let rise = (40.0 * (index / BEAMS) as f32 / (RINGS - 1) as f32 - 25.0).to_radians();
            let turn = TAU * ((index % BEAMS) as f32 + time.fract()) / BEAMS as f32;
            let direction = [rise.cos() * turn.cos(), rise.sin(), rise.cos() * turn.sin()];
            Ray::new([0.13, 1.8, 0.07], direction).with_range(0.0, 120.0)
        };
        let rays = (0..RINGS * BEAMS).map(beam).collect();
        Frame {
            transforms: bounds.iter().cycle().take(MOVERS).map(place).collect(),
            positions: bent(&self.deforming, 0.03, 3.0 * time),
            beams: Workload { name: "lidar".into(), question: Question::Closest, rays },
        }
    }
}

/// The street in Octaray, with the buffers of a frame.
pub(crate) struct Sensor {
    scene: Scene,
    hits: Vec<Hit>,
    normals: Vec<Vec3>,
}

impl Sensor {
    pub(crate) fn new(Street { meshes, ground, deforming }: &Street) -> Result<Self> {
        let fixed = |mesh| ours::geometry(mesh, Quality::Standard);
        let shared = meshes.iter().map(fixed).collect::<Result<Vec<_>, _>>()?;
        let movers =
            shared.iter().cycle().take(MOVERS).map(|mesh| Object::new(mesh.clone()).moving());
        let rest = [
            fixed(ground)?,
            Geometry::deformable_mesh(&deforming.positions, &deforming.triangles)?,
        ];
        let scene = Scene::merged(movers.chain(rest.map(Object::new)))?;
        Ok(Self {
            scene,
            hits: vec![Hit::MISS; RINGS * BEAMS],
            normals: vec![Vec3::ZERO; RINGS * BEAMS],
        })
    }

    /// Returns the seconds that it takes to move the scene, trace the beams and find the normals.
    pub(crate) fn scan(&mut self, frame: &Frame, clock: Clock) -> Result<f64> {
        let (seconds, done) = clock.time(|| {
            let moves =
                (0..).zip(&frame.transforms).map(|(object, &to)| Change::Transform(object, to));
            self.scene.update(moves.chain([Change::Vertices(DEFORMING, &frame.positions)]))?;
            let query = self.scene.query().sequential();
            query.write_closest_hits(&frame.beams.rays, &mut self.hits)?;
            query.write_normals(&frame.beams.rays, &self.hits, &mut self.normals)
        });
        Ok(done.map(|()| seconds)?)
    }

    /// Fails unless a peer has seen what the last scan did, but for a few beams at edges.
    pub(crate) fn check(&self, Scan { answers, normals }: &Scan) -> Result<()> {
        let own = Answers::Closest(self.hits.iter().map(|hit| hit.found()).collect());
        let differ = answers.disagreements(&own, |beam, theirs, ours| {
            (theirs.t - ours.t).abs() < 1e-3 * ours.t
                && normals[beam].dot(self.normals[beam]) > 0.99
        });
        ensure!(
            differ as f64 <= MAX_DISAGREEMENT * normals.len() as f64,
            "the scans differ on {differ} beams"
        );
        Ok(())
    }
}

impl Default for Scan {
    fn default() -> Self {
        Self {
            answers: Answers::Closest(vec![None; RINGS * BEAMS]),
            normals: vec![Vec3::ZERO; RINGS * BEAMS],
        }
    }
}
