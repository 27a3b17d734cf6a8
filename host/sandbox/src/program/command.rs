//! Running a WASI command to its end, as builders and CGI programs run.

use wasmtime::{Store, component::InstancePre};
use wasmtime_wasi::p2::bindings::CommandPre;

use crate::{error::GuestError, guest::Guest};

#[derive(Clone)]
pub struct Command(CommandPre<Guest>);

impl Command {
    /// Returns `None` if the code is not a command.
    pub fn of(pre: InstancePre<Guest>) -> Option<Self> {
        CommandPre::new(pre).ok().map(Self)
    }

    pub async fn run(&self, store: &mut Store<Guest>) -> Result<(), GuestError> {
        let command = self.0.instantiate_async(&mut *store).await?;
        match command.wasi_cli_run().call_run(store).await.map_err(GuestError::from) {
            Ok(Ok(())) | Err(GuestError::Exit(0)) => Ok(()),
            Ok(Err(())) => Err(GuestError::Exit(1)),
            Err(error) => Err(error),
        }
    }
}
