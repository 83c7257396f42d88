//! A scene of Embree's, and the geometry in it.

use std::ptr;

use anyhow::{Result, ensure};
use glam::Affine3A;
use octaray_bench::Mesh;

use super::Embree;
use super::api::{self, Filter, Handle};
use crate::clock::Clock;

pub(super) struct Scene<'a> {
    pub(super) embree: &'a Embree,
    pub(super) handle: Handle,
}

impl<'a> Scene<'a> {
    pub(super) fn new(embree: &'a Embree, quality: u32, flags: u32) -> Scene<'a> {
        // SAFETY: the device is live. Embree reports a null scene as an error of the device.
        unsafe {
            let handle = (embree.api.new_scene)(embree.device);
            (embree.api.set_scene_quality)(handle, quality);
            (embree.api.set_scene_flags)(handle, flags);
            Scene { embree, handle }
        }
    }

    /// Builds the tree, and returns the seconds that this took.
    pub(super) fn commit(&self, clock: Clock) -> f64 {
        // SAFETY: the scene is live, and its geometry is committed.
        clock.time(|| unsafe { (self.embree.api.commit_scene)(self.handle) }).0
    }

    fn add(&self, kind: u32, describe: impl FnOnce(Handle) -> Result<()>) -> Result<()> {
        let api = &self.embree.api;
        // SAFETY: the device and the scene are live, and the scene keeps the geometry alive.
        unsafe {
            let geometry = (api.new_geometry)(self.embree.device, kind);
            ensure!(!geometry.is_null(), "this build of Embree lacks geometry of type {kind}");
            describe(geometry)?;
            (api.commit_geometry)(geometry);
            (api.attach_geometry)(self.handle, geometry);
            (api.release_geometry)(geometry);
        }
        Ok(())
    }

    /// Gives `geometry` a buffer that holds `items`.
    fn fill<T: Copy>(&self, geometry: Handle, kind: u32, format: u32, items: &[T]) -> Result<()> {
        // SAFETY: the geometry is live, and Embree returns null or aligned room for the items.
        unsafe {
            let buffer = (self.embree.api.new_buffer)(
                geometry,
                kind,
                0,
                format,
                size_of::<T>(),
                items.len(),
            );
            ensure!(!buffer.is_null(), "Embree cannot allocate a buffer");
            ptr::copy_nonoverlapping(items.as_ptr(), buffer.cast(), items.len());
        }
        Ok(())
    }

    pub(super) fn add_spheres(&self, spheres: &[[f32; 4]]) -> Result<()> {
        self.add(api::GEOMETRY_SPHERE_POINT, |geometry| {
            self.fill(geometry, api::BUFFER_VERTEX, api::FORMAT_FLOAT4, spheres)
        })
    }

    /// The quality counts only in a scene of low quality, which has a tree for each geometry.
    pub(super) fn add_mesh(&self, mesh: &Mesh, quality: u32, filter: Option<Filter>) -> Result<()> {
        let api = &self.embree.api;
        self.add(api::GEOMETRY_TRIANGLE, |geometry| {
            // SAFETY: the geometry is live, and the filter has the signature that both calls take.
            unsafe {
                (api.set_geometry_quality)(geometry, quality);
                if let Some(filter) = filter {
                    (api.set_intersect_filter)(geometry, filter);
                    (api.set_occluded_filter)(geometry, filter);
                }
            }
            self.fill(geometry, api::BUFFER_VERTEX, api::FORMAT_FLOAT3, &mesh.positions)?;
            self.fill(geometry, api::BUFFER_INDEX, api::FORMAT_UINT3, &mesh.triangles)
        })
    }

    pub(super) fn add_instance(&self, shared: &Scene, transform: &Affine3A) -> Result<()> {
        self.add(api::GEOMETRY_INSTANCE, |geometry| {
            // SAFETY: both handles are live, and the instance keeps its scene alive.
            unsafe { (self.embree.api.set_instanced_scene)(geometry, shared.handle) };
            self.place(geometry, transform);
            Ok(())
        })
    }

    fn place(&self, instance: Handle, transform: &Affine3A) {
        let (format, columns) = (api::FORMAT_FLOAT3X4_COLUMN_MAJOR, transform.to_cols_array());
        // SAFETY: the geometry is live, and the format names twelve floats.
        unsafe { (self.embree.api.set_transform)(instance, 0, format, columns.as_ptr()) };
    }

    /// Gives an instance of this scene another transform.
    pub(super) fn move_instance(&self, id: u32, transform: &Affine3A) {
        // SAFETY: the scene is live. Embree reports an id that it lacks as an error of the device.
        unsafe {
            let geometry = (self.embree.api.get_geometry)(self.handle, id);
            self.place(geometry, transform);
            (self.embree.api.commit_geometry)(geometry);
        }
    }

    /// Gives a mesh of this scene other positions.
    ///
    /// # Safety
    /// The id is that of a mesh with as many vertices.
    pub(super) unsafe fn deform(&self, id: u32, positions: &[[f32; 3]]) {
        let api = &self.embree.api;
        // SAFETY: the mesh is live, and its buffer has room for the positions.
        unsafe {
            let geometry = (api.get_geometry)(self.handle, id);
            let buffer = (api.buffer_data)(geometry, api::BUFFER_VERTEX, 0);
            ptr::copy_nonoverlapping(positions.as_ptr(), buffer.cast(), positions.len());
            (api.update_buffer)(geometry, api::BUFFER_VERTEX, 0);
            (api.commit_geometry)(geometry);
        }
    }
}

impl Drop for Scene<'_> {
    fn drop(&mut self) {
        // SAFETY: this value owns one reference to the scene.
        unsafe { (self.embree.api.release_scene)(self.handle) }
    }
}
