//! Starting a process tree, and sampling what it uses.
