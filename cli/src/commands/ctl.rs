//! `moat ctl`.

use crate::message::Failure;

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Ctl {}

impl Ctl {
    pub fn execute(self) -> Result<u8, Failure> {
        unimplemented!()
    }
}
