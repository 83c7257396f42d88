//! Embree, loaded at run time. Filling its buffers and laying out its rays are never timed.
#![allow(unsafe_code)]

mod api;
mod filters;
mod motion;
mod packets;
mod scene;
mod trace;

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::path::Path;
use std::ptr;
use std::sync::atomic::{AtomicIsize, Ordering};

use anyhow::{Context, Result, ensure};
use octaray_bench::Mesh;

use self::api::{Api, Handle};
pub(crate) use self::filters::Collector;
use self::filters::cut_out;
pub(crate) use self::motion::{Deforming, Street};
use self::packets::Packets;
use self::scene::Scene;
use crate::cases::Content;
use crate::clock::Clock;
use crate::contenders::{Build, Tree};
use crate::parts;

pub(crate) const HOW_TO_GET: &str = "install it with `micromamba create -p DIR -c conda-forge \
                                     embree=4.4.1` and pass `--embree DIR` or set EMBREE_PREFIX";

const LIBRARY: &str = if cfg!(windows) {
    "embree4.dll"
} else if cfg!(target_os = "macos") {
    "libembree4.4.dylib"
} else {
    "libembree4.so.4"
};

/// The bytes that Embree holds, by its own account.
static ALLOCATED: AtomicIsize = AtomicIsize::new(0);

extern "C" fn monitor(_: *mut c_void, bytes: isize, _: bool) -> bool {
    ALLOCATED.fetch_add(bytes, Ordering::Relaxed);
    true
}

/// The library, with one device.
pub(crate) struct Embree {
    api: Api,
    device: Handle,
    packets: RefCell<Packets>,
}

impl Embree {
    pub(crate) fn load(prefix: &Path, settings: &CStr) -> Result<Embree> {
        let folders = ["lib", "lib64", "bin", "Library/bin", "."];
        let path = (folders.iter().map(|folder| prefix.join(folder).join(LIBRARY)))
            .find(|path| path.is_file())
            .with_context(|| format!("{} has no lib/{LIBRARY}; {HOW_TO_GET}", prefix.display()))?;
        let api = Api::load(&path).with_context(|| format!("cannot load {}", path.display()))?;
        // SAFETY: the settings are a C string.
        let device = unsafe { (api.new_device)(settings.as_ptr()) };
        ensure!(!device.is_null(), "Embree cannot start on this machine");
        // SAFETY: the device is live, and the monitor ignores its pointer.
        unsafe { (api.set_monitor)(device, monitor, ptr::null_mut()) };
        let embree = Embree { api, device, packets: RefCell::default() };
        // Other versions lay their hits out differently.
        let version = embree.version();
        ensure!(version.starts_with("4.4."), "found Embree {version}, not 4.4; {HOW_TO_GET}");
        Ok(embree)
    }

    pub(crate) fn version(&self) -> String {
        let number = self.property(api::PROPERTY_VERSION);
        format!("{}.{}.{}", number / 10_000, number / 100 % 100, number % 100)
    }

    /// The bytes leave out the copy of the mesh that Embree is given, which its leaves repeat.
    /// Spheres are traced from their buffer, and so are the vertices in compact mode, so those count.
    pub(crate) fn build(&self, content: &Content, tree: Tree, clock: Clock) -> Result<Build<'_>> {
        let (mut seconds, mut bytes) = (0.0, 0);
        let mut commit = |scene: &Scene| {
            let before = ALLOCATED.load(Ordering::Relaxed);
            seconds += scene.commit(clock);
            bytes += (ALLOCATED.load(Ordering::Relaxed) - before) as usize;
        };
        let quality =
            if tree == Tree::EmbreeHigh { api::QUALITY_HIGH } else { api::QUALITY_MEDIUM };
        let flags = match tree {
            Tree::EmbreeRobust => api::SCENE_ROBUST,
            Tree::EmbreeCompact => api::SCENE_COMPACT,
            _ => 0,
        };
        let scene = Scene::new(self, quality, flags);
        let add = |scene: &Scene, mesh: &Mesh| {
            scene.add_mesh(
                mesh,
                api::QUALITY_MEDIUM,
                matches!(content, Content::Cutouts(_)).then_some(cut_out),
            )
        };
        let mut buffers = 0;
        match content {
            Content::Mesh(mesh) | Content::Terrain(mesh) | Content::Cutouts(mesh) => {
                add(&scene, mesh)?;
                if tree == Tree::EmbreeCompact {
                    buffers = size_of_val(&*mesh.positions);
                }
            }
            // With their transforms applied beforehand, they get one tree.
            Content::Parts(parts) => {
                parts.chunks(1).try_for_each(|part| add(&scene, &parts::weld(part)))?;
            }
            Content::Spheres(spheres) => {
                scene.add_spheres(spheres)?;
                buffers = size_of_val(spheres.as_slice());
            }
            Content::Instances(meshes, places) => {
                let shared =
                    Vec::from_iter(meshes.iter().map(|_| Scene::new(self, quality, flags)));
                for (shared, mesh) in shared.iter().zip(meshes) {
                    add(shared, mesh)?;
                    commit(shared);
                }
                places.iter().try_for_each(|(mesh, at)| scene.add_instance(&shared[*mesh], at))?;
            }
        }
        commit(&scene);
        self.check()?;
        Ok(Build { tree: Box::new(scene), seconds, bytes: bytes + buffers })
    }

    /// Fails if any call since the last check has.
    pub(crate) fn check(&self) -> Result<()> {
        // SAFETY: the device is live.
        let error = unsafe { (self.api.device_error)(self.device) };
        ensure!(error == 0, "Embree failed to build its scene (RTCError {error})");
        Ok(())
    }

    fn property(&self, property: u32) -> isize {
        // SAFETY: the device is live.
        unsafe { (self.api.device_property)(self.device, property) }
    }
}

impl Drop for Embree {
    fn drop(&mut self) {
        // SAFETY: every scene borrows `self`, so none is left.
        unsafe { (self.api.release_device)(self.device) }
    }
}
