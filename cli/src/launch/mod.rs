//! Starting a program with the library preloaded.

mod child;
mod environment;
mod exec;
mod library;
mod prepared;

pub use child::run_child;
pub use environment::Environment;
pub use exec::exec;
pub use library::Library;
pub use prepared::Prepared;
