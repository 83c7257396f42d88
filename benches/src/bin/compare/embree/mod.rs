//! Embree, loaded at run time. Only `rtcCommitScene` and the tracing calls are ever timed.
#![allow(unsafe_code)]

mod api;
mod packets;

use std::cell::RefCell;
use std::ffi::c_void;
use std::path::Path;
use std::ptr;
use std::sync::atomic::{AtomicIsize, Ordering};

use anyhow::{Context, Result, ensure};
use octaray_bench::{Answers, Mesh, Question, Workload};

use self::api::{Api, Arguments, Handle};
use self::packets::{Line, Packets};
use crate::cases::Content;
use crate::clock::Clock;
use crate::contenders::{Build, Built, Calls, Tracer, Tree};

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

/// The library, with one device on its default settings.
pub(crate) struct Embree {
    api: Api,
    device: Handle,
    packets: RefCell<Packets>,
}

impl Embree {
    pub(crate) fn load(prefix: &Path) -> Result<Embree> {
        let folders = ["lib", "lib64", "bin", "Library/bin", "."];
        let path = (folders.iter().map(|folder| prefix.join(folder).join(LIBRARY)))
            .find(|path| path.is_file())
            .with_context(|| format!("{} has no lib/{LIBRARY}; {HOW_TO_GET}", prefix.display()))?;
        let api = Api::load(&path).with_context(|| format!("cannot load {}", path.display()))?;
        // SAFETY: a null configuration asks for the defaults.
        let device = unsafe { (api.new_device)(ptr::null()) };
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
    /// Spheres are traced from their buffer, so that does count.
    pub(crate) fn build(&self, content: &Content, tree: Tree, clock: Clock) -> Result<Build<'_>> {
        let (mut seconds, mut bytes) = (0.0, 0);
        let mut commit = |scene: &Scene| {
            let before = ALLOCATED.load(Ordering::Relaxed);
            // SAFETY: the scene is live, and its geometry is committed.
            seconds += clock.time(|| unsafe { (self.api.commit_scene)(scene.handle) }).0;
            bytes += (ALLOCATED.load(Ordering::Relaxed) - before) as usize;
        };
        let scene = Scene::new(self, tree);
        let mut buffers = 0;
        match content {
            Content::Mesh(mesh) => scene.add_mesh(mesh)?,
            Content::Spheres(spheres) => {
                scene.add(api::GEOMETRY_SPHERE_POINT, |geometry| {
                    self.fill(geometry, api::BUFFER_VERTEX, api::FORMAT_FLOAT4, spheres)
                })?;
                buffers = size_of_val(spheres.as_slice());
            }
            Content::Instances(mesh, transforms) => {
                let shared = Scene::new(self, tree);
                shared.add_mesh(mesh)?;
                commit(&shared);
                for columns in transforms.iter().map(|transform| transform.to_cols_array()) {
                    // SAFETY: both handles are live, the instance keeps its scene alive, and the
                    // format names twelve floats.
                    scene.add(api::GEOMETRY_INSTANCE, |geometry| unsafe {
                        let format = api::FORMAT_FLOAT3X4_COLUMN_MAJOR;
                        (self.api.set_instanced_scene)(geometry, shared.handle);
                        (self.api.set_transform)(geometry, 0, format, columns.as_ptr());
                        Ok(())
                    })?;
                }
            }
        }
        commit(&scene);
        // SAFETY: the device is live.
        let error = unsafe { (self.api.device_error)(self.device) };
        ensure!(error == 0, "Embree failed to build its scene (RTCError {error})");
        Ok(Build { tree: Box::new(scene), seconds, bytes: bytes + buffers })
    }

    fn property(&self, property: u32) -> isize {
        // SAFETY: the device is live.
        unsafe { (self.api.device_property)(self.device, property) }
    }

    /// Gives `geometry` a buffer that holds `items`.
    fn fill<T: Copy>(&self, geometry: Handle, kind: u32, format: u32, items: &[T]) -> Result<()> {
        // SAFETY: the geometry is live, and Embree returns null or aligned room for the items.
        unsafe {
            let buffer =
                (self.api.new_buffer)(geometry, kind, 0, format, size_of::<T>(), items.len());
            ensure!(!buffer.is_null(), "Embree cannot allocate a buffer");
            ptr::copy_nonoverlapping(items.as_ptr(), buffer.cast(), items.len());
        }
        Ok(())
    }
}

impl Drop for Embree {
    fn drop(&mut self) {
        // SAFETY: every scene borrows `self`, so none is left.
        unsafe { (self.api.release_device)(self.device) }
    }
}

struct Scene<'a> {
    embree: &'a Embree,
    handle: Handle,
}

impl<'a> Scene<'a> {
    fn new(embree: &'a Embree, tree: Tree) -> Scene<'a> {
        // SAFETY: the device is live. Embree reports a null scene as an error of the device.
        unsafe {
            let handle = (embree.api.new_scene)(embree.device);
            match tree {
                Tree::EmbreeHigh => (embree.api.set_scene_quality)(handle, api::QUALITY_HIGH),
                Tree::EmbreeRobust => (embree.api.set_scene_flags)(handle, api::SCENE_ROBUST),
                _ => {}
            }
            Scene { embree, handle }
        }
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

    fn add_mesh(&self, mesh: &Mesh) -> Result<()> {
        self.add(api::GEOMETRY_TRIANGLE, |geometry| {
            self.embree.fill(geometry, api::BUFFER_VERTEX, api::FORMAT_FLOAT3, &mesh.positions)?;
            self.embree.fill(geometry, api::BUFFER_INDEX, api::FORMAT_UINT3, &mesh.triangles)
        })
    }

    fn tracer(&self, width: usize, coherent: bool) -> Tracer<'_> {
        let name = format!("{width}-ray{}", if coherent { " coherent" } else { "" });
        Tracer::new(name, move |work, answers: &mut Answers, clock: Clock| {
            let mut packets = self.embree.packets.borrow_mut();
            packets.load(work, width);
            let arguments = Arguments::new(coherent);
            let seconds = flushing_to_zero(|| {
                clock.time(|| self.trace(work, &mut packets, width, &arguments)).0
            });
            packets.read(answers);
            seconds
        })
    }

    /// `packets` holds `work` at this `width`.
    fn trace(&self, work: &Workload, packets: &mut Packets, width: usize, arguments: &Arguments) {
        let api = &self.embree.api;
        let closest = work.question == Question::Closest;
        let calls = match width {
            1 => {
                let call = if closest { api.intersect1 } else { api.occluded1 };
                for ray in packets.iter_mut() {
                    // SAFETY: the scene is committed, and the ray has the call's size and alignment.
                    unsafe { call(self.handle, ray.as_mut_ptr(), arguments) };
                }
                return;
            }
            4 => [api.occluded4, api.intersect4],
            8 => [api.occluded8, api.intersect8],
            _ => [api.occluded16, api.intersect16],
        };
        let call = calls[usize::from(closest)];
        let valid =
            |lanes| Line(std::array::from_fn(|lane| if lane < lanes { u32::MAX } else { 0 }));
        let (full, partial) = (valid(width), valid(work.rays.len() % width));
        let full_packets = work.rays.len() / width;
        for (index, packet) in packets.iter_mut().enumerate() {
            let valid = if index < full_packets { &full } else { &partial };
            // SAFETY: as above, and the mask is aligned and has at least `width` lanes.
            unsafe { call(valid.0.as_ptr().cast(), self.handle, packet.as_mut_ptr(), arguments) };
        }
    }
}

impl Built for Scene<'_> {
    fn tracers(&self, calls: Calls) -> Vec<Tracer<'_>> {
        let mut tracers = vec![self.tracer(1, false)];
        for (width, native) in api::PACKETS {
            if calls != Calls::Single && self.embree.property(native) != 0 {
                tracers.extend([self.tracer(width, false), self.tracer(width, true)]);
            }
        }
        tracers
    }
}

impl Drop for Scene<'_> {
    fn drop(&mut self) {
        // SAFETY: this value owns one reference to the scene.
        unsafe { (self.embree.api.release_scene)(self.handle) }
    }
}

/// Runs `calls` with flush-to-zero and denormals-are-zero set, as Embree's manual advises.
#[cfg(target_arch = "x86_64")]
fn flushing_to_zero<T>(calls: impl FnOnce() -> T) -> T {
    use std::arch::asm;

    const FLUSH_TO_ZERO: u32 = 1 << 15;
    const DENORMALS_ARE_ZERO: u32 = 1 << 6;
    let mut saved = 0u32;
    // SAFETY: the register is restored below, and the Rust code in between meets no denormal.
    unsafe {
        asm!("stmxcsr [{}]", in(reg) &raw mut saved, options(nostack));
        asm!("ldmxcsr [{}]", in(reg) &(saved | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO), options(nostack));
    }
    let result = calls();
    // SAFETY: this is the value that the register had.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &saved, options(nostack)) };
    result
}

/// The advice concerns the x86 control register alone.
#[cfg(not(target_arch = "x86_64"))]
fn flushing_to_zero<T>(calls: impl FnOnce() -> T) -> T {
    calls()
}
