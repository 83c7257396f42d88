//! The part of Embree's C interface in use, as declared in the headers of version 4.4.

use std::ffi::{c_char, c_void};
use std::path::Path;

use libloading::Library;

/// A device, scene or geometry.
pub(super) type Handle = *mut c_void;
pub(super) type Monitor = extern "C" fn(user: *mut c_void, bytes: isize, post: bool) -> bool;
pub(super) type Filter = unsafe extern "C" fn(*const FilterArguments);
pub(super) type TraceOne = unsafe extern "C" fn(Handle, *mut u32, *const Arguments);
pub(super) type TracePacket = unsafe extern "C" fn(*const i32, Handle, *mut u32, *const Arguments);

pub(super) const PROPERTY_VERSION: u32 = 0;
/// The packet widths, each with the property that tells whether this CPU traces it natively.
pub(super) const PACKETS: [(usize, u32); 3] = [(4, 32), (8, 33), (16, 34)];
pub(super) const GEOMETRY_TRIANGLE: u32 = 0;
pub(super) const GEOMETRY_SPHERE_POINT: u32 = 50;
pub(super) const GEOMETRY_INSTANCE: u32 = 121;
pub(super) const BUFFER_INDEX: u32 = 0;
pub(super) const BUFFER_VERTEX: u32 = 1;
pub(super) const FORMAT_UINT3: u32 = 0x5003;
pub(super) const FORMAT_FLOAT3: u32 = 0x9003;
pub(super) const FORMAT_FLOAT4: u32 = 0x9004;
pub(super) const FORMAT_FLOAT3X4_COLUMN_MAJOR: u32 = 0x9234;
pub(super) const QUALITY_LOW: u32 = 0;
pub(super) const QUALITY_MEDIUM: u32 = 1;
pub(super) const QUALITY_HIGH: u32 = 2;
pub(super) const QUALITY_REFIT: u32 = 3;
pub(super) const SCENE_DYNAMIC: u32 = 1;
pub(super) const SCENE_COMPACT: u32 = 1 << 1;
pub(super) const SCENE_ROBUST: u32 = 1 << 2;
const QUERY_COHERENT: u32 = 1 << 16;

/// `RTCIntersectArguments` and `RTCOccludedArguments`, which have one layout.
#[repr(C)]
pub(super) struct Arguments {
    flags: u32,
    feature_mask: u32,
    /// The context, the filter and the callback for user geometry.
    pointers: [*const c_void; 3],
}

impl Arguments {
    pub(super) fn new(coherent: bool) -> Arguments {
        let flags = if coherent { QUERY_COHERENT } else { 0 };
        Arguments { flags, feature_mask: u32::MAX, pointers: [std::ptr::null(); 3] }
    }
}

/// `RTCFilterFunctionNArguments`.
#[repr(C)]
pub(super) struct FilterArguments {
    /// Not zero for each lane with a hit. The filter clears those that it rejects.
    pub(super) valid: *mut i32,
    /// The geometry's user data and the context.
    pointers: [*const c_void; 2],
    /// The fields of `RTCRay`, each repeated for every lane. `tfar` is that of the hit.
    pub(super) rays: *const u32,
    /// The fields of `RTCHit`, each repeated for every lane.
    pub(super) hits: *const u32,
    pub(super) lanes: u32,
}

macro_rules! functions {
    ($($field:ident = $symbol:literal: $signature:ty;)*) => {
        pub(super) struct Api {
            $(pub(super) $field: $signature,)*
        }

        impl Api {
            /// Loads the library for good: its worker threads outlive every device.
            pub(super) fn load(path: &Path) -> Result<Api, libloading::Error> {
                // SAFETY: the user vouches that the file is Embree, whose functions have these
                // signatures. The library is never unloaded, so they stay valid.
                unsafe {
                    let library = Box::leak(Box::new(Library::new(path)?));
                    Ok(Api { $($field: *library.get::<$signature>($symbol)?,)* })
                }
            }
        }
    };
}

functions! {
    new_device = "rtcNewDevice": unsafe extern "C" fn(*const c_char) -> Handle;
    release_device = "rtcReleaseDevice": unsafe extern "C" fn(Handle);
    device_property = "rtcGetDeviceProperty": unsafe extern "C" fn(Handle, u32) -> isize;
    device_error = "rtcGetDeviceError": unsafe extern "C" fn(Handle) -> u32;
    set_monitor = "rtcSetDeviceMemoryMonitorFunction":
        unsafe extern "C" fn(Handle, Monitor, *mut c_void);
    new_scene = "rtcNewScene": unsafe extern "C" fn(Handle) -> Handle;
    release_scene = "rtcReleaseScene": unsafe extern "C" fn(Handle);
    set_scene_quality = "rtcSetSceneBuildQuality": unsafe extern "C" fn(Handle, u32);
    set_scene_flags = "rtcSetSceneFlags": unsafe extern "C" fn(Handle, u32);
    commit_scene = "rtcCommitScene": unsafe extern "C" fn(Handle);
    new_geometry = "rtcNewGeometry": unsafe extern "C" fn(Handle, u32) -> Handle;
    release_geometry = "rtcReleaseGeometry": unsafe extern "C" fn(Handle);
    new_buffer = "rtcSetNewGeometryBuffer":
        unsafe extern "C" fn(Handle, u32, u32, u32, usize, usize) -> *mut c_void;
    set_instanced_scene = "rtcSetGeometryInstancedScene": unsafe extern "C" fn(Handle, Handle);
    set_transform = "rtcSetGeometryTransform": unsafe extern "C" fn(Handle, u32, u32, *const f32);
    get_geometry = "rtcGetGeometry": unsafe extern "C" fn(Handle, u32) -> Handle;
    buffer_data = "rtcGetGeometryBufferData": unsafe extern "C" fn(Handle, u32, u32) -> *mut c_void;
    update_buffer = "rtcUpdateGeometryBuffer": unsafe extern "C" fn(Handle, u32, u32);
    set_geometry_quality = "rtcSetGeometryBuildQuality": unsafe extern "C" fn(Handle, u32);
    set_intersect_filter = "rtcSetGeometryIntersectFilterFunction": unsafe extern "C" fn(Handle, Filter);
    set_occluded_filter = "rtcSetGeometryOccludedFilterFunction": unsafe extern "C" fn(Handle, Filter);
    commit_geometry = "rtcCommitGeometry": unsafe extern "C" fn(Handle);
    attach_geometry = "rtcAttachGeometry": unsafe extern "C" fn(Handle, Handle) -> u32;
    intersect1 = "rtcIntersect1": TraceOne;
    intersect4 = "rtcIntersect4": TracePacket;
    intersect8 = "rtcIntersect8": TracePacket;
    intersect16 = "rtcIntersect16": TracePacket;
    occluded1 = "rtcOccluded1": TraceOne;
    occluded4 = "rtcOccluded4": TracePacket;
    occluded8 = "rtcOccluded8": TracePacket;
    occluded16 = "rtcOccluded16": TracePacket;
}
