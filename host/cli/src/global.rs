//! The options that every command takes.

use std::{env, path::PathBuf};

use anyhow::Result;
use clap::Args;
use scission_model::{Error, Name};
use scission_server::DataDir;

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// The namespace to act in [default: FISSION_DEFAULT_NAMESPACE, else the kube context's namespace, else default]
    #[arg(long, short, global = true, env = "SCISSION_NAMESPACE", hide_env_values = true)]
    namespace: Option<Name>,
    /// The directory where the server keeps its data, and where commands look for a running server [default: the user's
    /// data directory]
    #[arg(long, global = true, env = "SCISSION_DATA_DIR", hide_env_values = true, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// Use Scission in this context of your kubeconfig [default: the current one, if no server is running here]
    #[arg(long, global = true, value_name = "CONTEXT")]
    pub kube_context: Option<String>,
    /// How much to print: 0 is only errors, 1 adds progress, and 2 is everything
    #[arg(long, short, global = true, default_value_t = 1, value_name = "LEVEL")]
    pub verbosity: u8,
}

impl Global {
    /// Returns the namespace that the user chose, with the flag or with an environment variable.
    pub fn named_namespace(&self) -> Result<Option<Name>, Error> {
        self.namespace
            .clone()
            .map(Ok)
            .or_else(|| variable("FISSION_DEFAULT_NAMESPACE").map(|name| name.parse()))
            .transpose()
    }

    pub fn find_data_dir(&self) -> Result<DataDir> {
        DataDir::find(self.data_dir.as_deref())
    }
}

/// Reads an environment variable. An empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
