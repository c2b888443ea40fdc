//! `moat bench`.

use crate::message::{Failure, Status};

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Bench {}

impl Bench {
    pub fn execute(self) -> Result<u8, Failure> {
        Err(Failure::new(Status::Usage, "bench is not built yet"))
    }
}
