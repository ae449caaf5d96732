//! The two things about CUDA that `tch` cannot do.
#![allow(unsafe_code, reason = "without loading it by hand, libtorch sees no GPU")]

use std::ffi::{c_int, c_uint};
use std::sync::LazyLock;

use libloading::Library;

const DRIVER: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
/// `CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR`
const MAJOR_VERSION: c_int = 75;

/// The linker drops libtorch's CUDA half, since no symbol names it. It is large, so it is loaded
/// only where there is a driver.
static LIBRARIES: LazyLock<Option<(Library, Result<Library, libloading::Error>)>> =
    LazyLock::new(|| {
        // SAFETY: these are NVIDIA's and libtorch's own libraries, and they are never unloaded.
        unsafe {
            Some((
                Library::new(DRIVER).ok()?,
                Library::new(libloading::library_filename("torch_cuda")),
            ))
        }
    });

/// Why CUDA cannot be used on a machine that has its driver.
pub(crate) fn failure() -> Option<String> {
    let error = LIBRARIES.as_ref()?.1.as_ref().err()?;
    let cause = std::error::Error::source(error).unwrap_or(error);
    Some(format!(
        "there is an NVIDIA driver, but libtorch's CUDA library did not load ({cause}); use a CUDA build of libtorch"
    ))
}

/// Must come before any other use of libtorch, which looks for CUDA only once.
pub(crate) fn load() {
    LazyLock::force(&LIBRARIES);
}

pub(crate) fn devices() -> usize {
    if matches!(*LIBRARIES, Some((_, Ok(_)))) {
        tch::Cuda::device_count().try_into().unwrap_or(0)
    } else {
        0
    }
}

/// GPUs have bf16 instructions from compute capability 8.
pub(crate) fn has_bf16(number: usize) -> bool {
    let major = || {
        let ((driver, _), mut device, mut major) = (LIBRARIES.as_ref()?, 0, 0);
        // SAFETY: the signatures are those of `cuda.h`, and the pointers are to live integers.
        let failed = unsafe {
            driver.get::<unsafe extern "system" fn(c_uint) -> c_int>(b"cuInit").ok()?(0) != 0
                || driver
                    .get::<unsafe extern "system" fn(*mut c_int, c_int) -> c_int>(b"cuDeviceGet")
                    .ok()?(&mut device, number.try_into().ok()?)
                    != 0
                || driver
                    .get::<unsafe extern "system" fn(*mut c_int, c_int, c_int) -> c_int>(
                        b"cuDeviceGetAttribute",
                    )
                    .ok()?(&mut major, MAJOR_VERSION, device)
                    != 0
        };
        (!failed).then_some(major)
    };
    major().is_some_and(|major| major >= 8)
}
