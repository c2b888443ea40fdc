//! A safe face for runtime/options/config.h.

use std::env;
use std::ffi::{c_char, c_void, CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr;

pub const VARIABLE: &str = "MOAT_CONFIG";
const USUAL_PATH: &str = "/etc/moat.conf";
/// More than all values together can have.
const LIST_BYTES: usize = 16 * 1024;

#[repr(C)]
struct Reading {
    path: *const c_char,
    must_exist: bool,
    checks_every_section: bool,
    names: [*const c_char; 2],
    complain: extern "C" fn(*const c_char, *mut c_void),
    context: *mut c_void,
}

extern "C" {
    fn config_list(reading: &Reading, later: *const c_char, list: *mut c_char, capacity: usize);
}

extern "C" fn keep(problem: *const c_char, problems: *mut c_void) {
    // SAFETY: the message is terminated, and the context is the vector of `Config::read`.
    let (problem, problems) = unsafe {
        (
            CStr::from_ptr(problem),
            &mut *problems.cast::<Vec<String>>(),
        )
    };
    problems.push(problem.to_string_lossy().into_owned());
}

fn terminated(text: impl AsRef<OsStr>) -> CString {
    CString::new(text.as_ref().as_bytes()).expect("paths and variables hold no NUL")
}

pub struct Config {
    /// As KEY=VALUE.
    pub settings: Vec<String>,
    pub problems: Vec<String>,
}

impl Config {
    /// What a program with these `names` gets from `file`, or from the one that it would read, and then from `later`.
    pub fn read(file: Option<PathBuf>, names: [Option<PathBuf>; 2], later: Option<&OsStr>) -> Self {
        let chosen = file.or_else(|| env::var_os(VARIABLE).map(PathBuf::from));
        let must_exist = chosen.as_ref().is_some_and(|path| path != Path::new(""));
        let path = terminated(chosen.unwrap_or(USUAL_PATH.into()));
        let names = names.map(|name| name.map(terminated));
        let pointer = |name: &Option<CString>| name.as_deref().map_or(ptr::null(), CStr::as_ptr);
        let mut problems: Vec<String> = Vec::new();
        let reading = Reading {
            path: path.as_ptr(),
            must_exist,
            checks_every_section: true,
            names: [pointer(&names[0]), pointer(&names[1])],
            complain: keep,
            context: ptr::addr_of_mut!(problems).cast(),
        };
        let later = terminated(later.unwrap_or_default());
        let mut list = vec![0_u8; LIST_BYTES];
        // SAFETY: every pointer outlives the call, and the capacity is the buffer's own.
        unsafe {
            config_list(
                &reading,
                later.as_ptr(),
                list.as_mut_ptr().cast(),
                list.len(),
            )
        };
        let list = CStr::from_bytes_until_nul(&list).expect("the list is terminated");
        let settings = list.to_string_lossy().lines().map(str::to_owned).collect();
        Self { settings, problems }
    }

    pub fn opts_out(&self) -> bool {
        self.settings.iter().any(|line| line == "enabled=off")
    }
}
