//! A safe face for runtime/options/options.h.

use std::ffi::{c_char, CStr, CString};

/// Room for the parser's one-line message; it cuts a longer one short.
const PROBLEM_CAPACITY: usize = 1024;

/// A string constant in the C table.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn as_str(&self) -> &'static str {
        // SAFETY: a `Text` exists only inside the C tables, where each is a string literal.
        let text = unsafe { CStr::from_ptr(self.0) };
        text.to_str().expect("the option table is UTF-8")
    }
}

#[repr(C)]
pub struct OptionText {
    pub key: Text,
    pub values: Text,
    pub initial: Text,
    pub help: Text,
}

#[repr(C)]
pub struct PresetText {
    pub name: Text,
    pub settings: Text,
    pub help: Text,
}

extern "C" {
    fn option_text_at(index: usize) -> Option<&'static OptionText>;
    fn preset_text_at(index: usize) -> Option<&'static PresetText>;
    fn options_check(text: *const c_char, problem: *mut c_char, capacity: usize) -> bool;
}

pub fn options() -> impl Iterator<Item = &'static OptionText> {
    // SAFETY: any index is allowed, and the result is NULL or points into a constant table.
    (0..).map_while(|index| unsafe { option_text_at(index) })
}

pub fn presets() -> impl Iterator<Item = &'static PresetText> {
    // SAFETY: as in `options`.
    (0..).map_while(|index| unsafe { preset_text_at(index) })
}

/// The error is the parser's message about the first bad entry.
pub fn check(text: &[u8]) -> Result<(), String> {
    let text = CString::new(text).expect("arguments and variables hold no NUL");
    let mut problem = [0_u8; PROBLEM_CAPACITY];
    // SAFETY: `text` is terminated, and the capacity is the buffer's own.
    if unsafe { options_check(text.as_ptr(), problem.as_mut_ptr().cast(), problem.len()) } {
        return Ok(());
    }
    let problem = CStr::from_bytes_until_nul(&problem).expect("the parser ends its message");
    Err(problem.to_string_lossy().into_owned())
}
