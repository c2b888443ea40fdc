//! `moat monitor`.

use crate::message::{Failure, Status};

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Monitor {}

impl Monitor {
    pub fn execute(self) -> Result<u8, Failure> {
        Err(Failure::new(Status::Usage, "monitor is not built yet"))
    }
}
