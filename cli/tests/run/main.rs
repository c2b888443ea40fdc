//! `moat run`, tried as a user would: the built command, the built library and real processes.

mod library;
mod options;
mod privileges;
mod process;
mod search;
mod status;
mod support;
mod warnings;
