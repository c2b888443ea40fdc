//! `moat leaks`.

use crate::message::Failure;

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Leaks {}

impl Leaks {
    pub fn execute(self) -> Result<u8, Failure> {
        unimplemented!()
    }
}
