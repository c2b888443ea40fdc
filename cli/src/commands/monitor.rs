//! `moat monitor`.

use crate::message::{reason, Failure, Status};
use crate::watch;

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Monitor {
    #[arg(long, hide = true)]
    internal_keeper: Option<i32>,
}

impl Monitor {
    pub fn execute(self) -> Result<u8, Failure> {
        let Some(descriptor) = self.internal_keeper else {
            return Err(Failure::new(Status::Usage, "monitor is not built yet"));
        };
        watch::keep(descriptor).map_err(|error| Failure::new(Status::Failed, reason(&error)))?;
        Ok(0)
    }
}
