//! Starting a program with the library preloaded.

mod environment;
mod exec;
mod library;

pub use environment::Environment;
pub use exec::exec;
pub use library::Library;
