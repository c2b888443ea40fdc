//! `moat trace`.

use crate::message::Failure;

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Trace {}

impl Trace {
    pub fn execute(self) -> Result<u8, Failure> {
        unimplemented!()
    }
}
