//! The generated code.

/// Appends a formatted line to a `String`.
macro_rules! emit {
    ($text:expr, $($format:tt)*) => {{
        $text.push_str(&format!($($format)*));
        $text.push('\n');
    }};
}

mod guest;
mod host;
mod names;
mod structs;

pub use guest::guest;
pub use host::host;

/// `MOAT_BINDINGS_VERSION` and `MOAT_CALLBACKS_OF_A_SHAPE` of moat/sandbox/modules.h. The generated
/// header asserts both.
const VERSION: u32 = 1;
const CALLBACKS_OF_A_SHAPE: usize = 16;

fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

/// Puts `code` out of reach of these macros.
fn without_macros(names: &[&str], code: &str) -> String {
    let mut text = String::new();
    for name in names {
        emit!(text, "#pragma push_macro(\"{name}\")\n#undef {name}");
    }
    text += code;
    for name in names {
        emit!(text, "#pragma pop_macro(\"{name}\")");
    }
    text
}
