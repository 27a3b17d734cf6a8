//! Finding a server on this machine, or starting one in this process, for `dev` and `environment verify`.

use anyhow::Result;
use scission_server::{Addresses, DataDir, LogFormat, Serve, start_logging};

use crate::{api::Api, global::Global, output};

#[derive(PartialEq)]
pub enum Ending {
    Finished,
    /// A signal such as Ctrl-C came before the work was done.
    Interrupted,
}

/// Connects to the server that is running in `data_dir`, if there is one.
pub async fn find(global: &Global, data_dir: &DataDir) -> Option<Api> {
    Api::at(global, data_dir.contact().ok()?).await.ok()
}

/// Starts a server in `data_dir`, runs `work` against it, and stops it. `log_filter` says what the server logs at the
/// default verbosity.
pub async fn start_for(
    global: &Global,
    data_dir: &DataDir,
    addresses: Addresses,
    log_filter: &str,
    work: impl AsyncFnOnce(&Api) -> Result<()>,
) -> Result<Ending> {
    start_logging(log_filter, LogFormat::Text, output::verbosity());
    let mut server = Serve::for_development(addresses).start(data_dir).await?;
    let connect_and_work = async { work(&Api::at(global, data_dir.contact()?).await?).await };
    let ending = tokio::select! {
        result = connect_and_work => result.map(|()| Ending::Finished),
        () = server.interrupted() => Ok(Ending::Interrupted),
    };
    server.stop(data_dir).await;
    ending
}
