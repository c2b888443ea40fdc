//! Moat as a program's global allocator.
//!
//! ```
//! #[global_allocator]
//! static ALLOCATOR: moat::Moat = moat::Moat;
//!
//! let bytes = Vec::<u8>::with_capacity(13);
//! assert_eq!(moat::room(bytes.as_ptr()), Some(13));
//! ```
//!
//! The crate links `libmoat.a`, so the program's C libraries get Moat's `malloc` too. It is for
//! executables: a `cdylib` would pass the host's blocks to a `free` of its own.

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::{c_char, c_int, c_void, CString};
use std::{fmt, ptr};

const MALLOC_ALIGNMENT: usize = 16;

extern "C" {
    fn malloc(size: usize) -> *mut u8;
    fn calloc(count: usize, size: usize) -> *mut u8;
    fn memalign(alignment: usize, size: usize) -> *mut u8;
    fn realloc(block: *mut u8, size: usize) -> *mut u8;
    fn free_sized(block: *mut u8, size: usize);
    fn moat_room(pointer: *const c_void) -> usize;
    fn moat_verify() -> usize;
    fn moat_set(heap: *mut c_void, options: *const c_char) -> c_int;
}

/// The allocator. It reads `MOAT_OPTIONS` and the config file as any program on Moat does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moat;

// SAFETY: each call gives a block of the layout's size and alignment, or null, and none unwinds.
unsafe impl GlobalAlloc for Moat {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= MALLOC_ALIGNMENT {
            malloc(layout.size())
        } else {
            memalign(layout.align(), layout.size())
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= MALLOC_ALIGNMENT {
            return calloc(1, layout.size());
        }
        let block = self.alloc(layout);
        if !block.is_null() {
            block.write_bytes(0, layout.size());
        }
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        free_sized(block, layout.size());
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if layout.align() <= MALLOC_ALIGNMENT {
            return realloc(block, size);
        }
        let moved = memalign(layout.align(), size);
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(block, layout.size().min(size));
            self.dealloc(block, layout);
        }
        moved
    }
}

/// The bytes from `pointer` to the end of its live block: 0 in freed memory, `None` outside the heap.
pub fn room<T: ?Sized>(pointer: *const T) -> Option<usize> {
    // SAFETY: it takes any address, and reads nothing there.
    Some(unsafe { moat_room(pointer.cast()) }).filter(|room| *room != usize::MAX)
}

/// Checks every live block, reports those that are damaged, and returns how many are.
pub fn verify() -> usize {
    // SAFETY: it may be called at any time.
    unsafe { moat_verify() }
}

/// Changes options, given as in `MOAT_OPTIONS`. Each bad entry is named on standard error.
pub fn set(options: &str) -> Result<(), Refused> {
    let options = CString::new(options).map_err(|_| Refused)?;
    // SAFETY: null is the default heap, and the text is terminated.
    match unsafe { moat_set(ptr::null_mut(), options.as_ptr()) } {
        0 => Ok(()),
        _ => Err(Refused),
    }
}

/// The error of [`set`].
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Refused;

impl fmt::Display for Refused {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("Moat refused the options")
    }
}

impl std::error::Error for Refused {}
