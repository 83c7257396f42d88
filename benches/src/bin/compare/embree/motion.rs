//! Embree's scenes that move.

use anyhow::Result;
use glam::{Affine3A, Mat3A};
use octaray_bench::Mesh;

use super::scene::Scene;
use super::trace::Call;
use super::{Embree, api};
use crate::clock::Clock;
use crate::lidar::{self, Frame, Scan};

/// A mesh whose tree is brought up to date for new positions.
pub(crate) struct Deforming<'a> {
    scene: Scene<'a>,
    id: u32,
    vertices: usize,
}

impl<'a> Deforming<'a> {
    /// By a refit, or else by a build of low quality.
    pub(crate) fn new(embree: &'a Embree, mesh: &Mesh, refits: bool) -> Result<Self> {
        Self::within(Scene::new(embree, api::QUALITY_LOW, api::SCENE_DYNAMIC), 0, mesh, refits)
    }

    /// Adds the mesh to a scene that has `id` geometries.
    fn within(scene: Scene<'a>, id: u32, mesh: &Mesh, refits: bool) -> Result<Self> {
        scene.add_mesh(mesh, if refits { api::QUALITY_REFIT } else { api::QUALITY_LOW }, None)?;
        scene.commit(Clock::Wall);
        Ok(Self { scene, id, vertices: mesh.positions.len() })
    }

    /// Returns the seconds of the commit.
    pub(crate) fn update(&self, positions: &[[f32; 3]], clock: Clock) -> f64 {
        assert_eq!(positions.len(), self.vertices);
        // SAFETY: the id is that of the mesh, which has this many vertices.
        unsafe { self.scene.deform(self.id, positions) };
        self.scene.commit(clock)
    }
}

/// The scene of a lidar, with its objects in the same order.
pub(crate) struct Street<'a> {
    deforming: Deforming<'a>,
    /// A scene of instances alone. Without one, all is in the scene of the deforming mesh.
    top: Option<Scene<'a>>,
}

impl<'a> Street<'a> {
    /// Embree can hold the ground and the deforming mesh beside the instances in a dynamic scene, or
    /// as two more instances under a better top level.
    pub(crate) fn both(embree: &'a Embree, street: &lidar::Street) -> Result<[Self; 2]> {
        let alone = |mesh: &Mesh| {
            let scene = Scene::new(embree, api::QUALITY_MEDIUM, 0);
            scene.add_mesh(mesh, api::QUALITY_MEDIUM, None)?;
            scene.commit(Clock::Wall);
            Ok(scene)
        };
        let shared = street.meshes.iter().map(alone).collect::<Result<Vec<_>>>()?;
        let with_movers = |quality| {
            let scene = Scene::new(embree, quality, api::SCENE_DYNAMIC);
            let mut meshes = shared.iter().cycle().take(lidar::MOVERS);
            meshes
                .try_for_each(|mesh| scene.add_instance(mesh, &Affine3A::IDENTITY))
                .map(|()| scene)
        };
        let mixed = with_movers(api::QUALITY_LOW)?;
        mixed.add_mesh(&street.ground, api::QUALITY_MEDIUM, None)?;
        let mixed = Deforming::within(mixed, lidar::DEFORMING, &street.deforming, true)?;

        let (top, deforming) =
            (with_movers(api::QUALITY_MEDIUM)?, Deforming::new(embree, &street.deforming, true)?);
        top.add_instance(&alone(&street.ground)?, &Affine3A::IDENTITY)?;
        top.add_instance(&deforming.scene, &Affine3A::IDENTITY)?;
        Ok([Self { deforming: mixed, top: None }, Self { deforming, top: Some(top) }])
    }

    pub(crate) fn calls(&self) -> Vec<Call> {
        self.deforming.scene.calls()
    }

    /// Returns the seconds that it takes to move the scene, trace the beams and find the normals.
    pub(crate) fn scan(&self, frame: &Frame, call: Call, scan: &mut Scan, clock: Clock) -> f64 {
        let scene = self.top.as_ref().unwrap_or(&self.deforming.scene);
        let (mut seconds, to_scene) = clock.time(|| {
            let place = |(id, transform): (u32, &Affine3A)| {
                scene.move_instance(id, transform);
                transform.matrix3.inverse().transpose()
            };
            (0..).zip(&frame.transforms).map(place).collect::<Vec<Mat3A>>()
        });
        seconds += self.deforming.update(&frame.positions, clock);
        if let Some(top) = &self.top {
            top.move_instance(lidar::DEFORMING, &Affine3A::IDENTITY);
            seconds += top.commit(clock);
        }
        let Scan { answers, normals } = scan;
        seconds
            + scene.pass(&frame.beams, call, answers, clock, |packets| {
                packets.write_normals(&to_scene, normals)
            })
    }
}
