//! `moat profile`.

use crate::message::Failure;

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Profile {}

impl Profile {
    pub fn execute(self) -> Result<u8, Failure> {
        unimplemented!()
    }
}
