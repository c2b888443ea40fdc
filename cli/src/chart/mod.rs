//! SVG charts, which read well in light and dark, alone or inside a page.

mod canvas;
mod dots;
#[cfg(test)]
mod tests;
mod thin;
mod time;
mod unit;

pub use canvas::{dashed, ordinary, MUTED, PROMINENT};
pub use dots::{dots, Row};
pub use thin::Trace;
pub use time::{over_time, Marks, Series};
pub use unit::Unit;
