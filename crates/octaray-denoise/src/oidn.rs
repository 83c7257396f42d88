//! The C interface of Open Image Denoise 2, as `oidn.h` declares it.

use std::error::Error;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::{mem, ptr};

const DEVICE_TYPE_CPU: c_int = 1;
const FORMAT_FLOAT3: c_int = 3;

/// The library cuts a picture into overlapping tiles to stay near this much working memory.
pub(crate) const SCRATCH_MEBIBYTES: c_int = 1024;

type Handle = *mut c_void;
type Name = *const c_char;

/// The functions of a library that is never unloaded, as its threads may outlive any device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Library {
    new_device: unsafe extern "C" fn(c_int) -> Handle,
    set_device_bool: unsafe extern "C" fn(Handle, Name, bool),
    set_device_int: unsafe extern "C" fn(Handle, Name, c_int),
    commit_device: unsafe extern "C" fn(Handle),
    get_device_error: unsafe extern "C" fn(Handle, *mut *const c_char) -> c_int,
    release_device: unsafe extern "C" fn(Handle),
    new_filter: unsafe extern "C" fn(Handle, Name) -> Handle,
    /// After the format: width, height, offset, and the strides of pixels and rows (0 if packed).
    set_shared_filter_image:
        unsafe extern "C" fn(Handle, Name, *mut c_void, c_int, usize, usize, usize, usize, usize),
    set_filter_bool: unsafe extern "C" fn(Handle, Name, bool),
    set_filter_int: unsafe extern "C" fn(Handle, Name, c_int),
    commit_filter: unsafe extern "C" fn(Handle),
    execute_filter: unsafe extern "C" fn(Handle),
    release_filter: unsafe extern "C" fn(Handle),
}

/// Three values for each pixel, row by row.
pub(crate) type Image = Vec<[f32; 3]>;

/// A committed device, which is released when it is dropped.
struct Device<'a>(&'a Library, Handle);

impl Library {
    pub(crate) fn open(file: &Path) -> Result<Library, String> {
        // SAFETY: The user has installed or named this file as Open Image Denoise, whose initialisers
        // have no preconditions. Each field has the type of its function in `oidn.h` of version 2.
        // Version 1 lacks the functions for `Bool` and `Int`, and so is refused.
        let load = || unsafe {
            let file = libloading::Library::new(file)?;
            let library = Library {
                new_device: *file.get("oidnNewDevice")?,
                set_device_bool: *file.get("oidnSetDeviceBool")?,
                set_device_int: *file.get("oidnSetDeviceInt")?,
                commit_device: *file.get("oidnCommitDevice")?,
                get_device_error: *file.get("oidnGetDeviceError")?,
                release_device: *file.get("oidnReleaseDevice")?,
                new_filter: *file.get("oidnNewFilter")?,
                set_shared_filter_image: *file.get("oidnSetSharedFilterImage")?,
                set_filter_bool: *file.get("oidnSetFilterBool")?,
                set_filter_int: *file.get("oidnSetFilterInt")?,
                commit_filter: *file.get("oidnCommitFilter")?,
                execute_filter: *file.get("oidnExecuteFilter")?,
                release_filter: *file.get("oidnReleaseFilter")?,
            };
            mem::forget(file);
            Ok(library)
        };
        load().map_err(|error: libloading::Error| error.source().unwrap_or(&error).to_string())
    }

    /// Fails if the library cannot work on this processor.
    pub(crate) fn try_processor(&self) -> Result<(), String> {
        self.device(1).map(drop)
    }

    /// Runs the `RT` filter on colours of any brightness, with images to guide it by their names.
    ///
    /// # Panics
    /// If an image does not have the size.
    pub(crate) fn filter(
        &self,
        mut color: Image,
        guides: &[(&CStr, Image)],
        [width, height]: [usize; 2],
        threads: usize,
    ) -> Result<Image, String> {
        let area = width.checked_mul(height).expect("the picture is in memory");
        assert!(color.len() == area && guides.iter().all(|(_, guide)| guide.len() == area));
        let device = self.device(threads)?;
        // SAFETY: The device is live, and the filter is until its release. Names end in a zero. The
        // images have the sizes that were just checked, and stay in place until the filter is gone. It
        // writes only to its output, which may be one of its inputs, and executes before it returns.
        unsafe {
            let filter = (self.new_filter)(device.1, c"RT".as_ptr());
            if !filter.is_null() {
                let set = |name: &CStr, start: *mut [f32; 3]| {
                    let set = self.set_shared_filter_image;
                    set(filter, name.as_ptr(), start.cast(), FORMAT_FLOAT3, width, height, 0, 0, 0);
                };
                let start = color.as_mut_ptr();
                set(c"color", start);
                set(c"output", start);
                guides.iter().for_each(|(name, guide)| set(name, guide.as_ptr().cast_mut()));
                (self.set_filter_bool)(filter, c"hdr".as_ptr(), true);
                (self.set_filter_int)(filter, c"maxMemoryMB".as_ptr(), SCRATCH_MEBIBYTES);
                (self.commit_filter)(filter);
                (self.execute_filter)(filter);
                (self.release_filter)(filter);
            }
        }
        device.check().map(|()| color)
    }

    fn device(&self, threads: usize) -> Result<Device<'_>, String> {
        // SAFETY: This takes any type, and gives null on failure.
        let device = Device(self, unsafe { (self.new_device)(DEVICE_TYPE_CPU) });
        if device.1.is_null() {
            return device.check().and(Err("it has no device for this processor".into()));
        }
        let threads = threads.try_into().unwrap_or(c_int::MAX);
        // SAFETY: The device is live, and names end in a zero.
        unsafe {
            (self.set_device_int)(device.1, c"numThreads".as_ptr(), threads);
            // Processes that share a machine would all pin their threads to its first cores.
            (self.set_device_bool)(device.1, c"setAffinity".as_ptr(), false);
            (self.commit_device)(device.1);
        }
        device.check().map(|()| device)
    }
}

impl Device<'_> {
    /// The first error on this thread since the last check.
    fn check(&self) -> Result<(), String> {
        let mut message = ptr::null();
        // SAFETY: The device is live, or null, which asks why none was made. A message ends in a
        // zero, and lasts until the next call on this thread.
        unsafe {
            match (self.0.get_device_error)(self.1, &mut message) {
                0 => Ok(()),
                code if message.is_null() => Err(format!("error {code}")),
                _ => Err(CStr::from_ptr(message).to_string_lossy().into_owned()),
            }
        }
    }
}

impl Drop for Device<'_> {
    fn drop(&mut self) {
        if !self.1.is_null() {
            // SAFETY: This value holds the only reference to the device.
            unsafe { (self.0.release_device)(self.1) }
        }
    }
}
