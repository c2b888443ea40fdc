//! The files that `moat monitor` writes.
