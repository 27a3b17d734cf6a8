//! The `scission` binary: the command line, and the wiring of the services.

mod api;
mod code;
mod commands;
mod data_dir;
mod output;
mod serve;
mod wait;
mod yaml;

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use commands::{dev, environment, function, internal, package, route, storage};
use scission_model::Name;

use crate::{api::Api, data_dir::DataDir};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Write a function, map a URL, done.
#[derive(Parser)]
#[command(name = "scission", version, max_term_width = 110)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// The namespace to act in [default: FISSION_DEFAULT_NAMESPACE, or the kube context's, or default]
    #[arg(long, short, global = true, env = "SCISSION_NAMESPACE", hide_env_values = true)]
    namespace: Option<Name>,
    /// The server's data, and where commands find the server [default: the user's data directory]
    #[arg(long, global = true, env = "SCISSION_DATA_DIR", hide_env_values = true, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Use Scission in this context of your kubeconfig [default: the current one, if no server is running here]
    #[arg(long, global = true, value_name = "CONTEXT")]
    kube_context: Option<String>,
    /// 0 shows errors only, 1 progress too, 2 everything
    #[arg(long, short, global = true, default_value_t = 1, value_name = "LEVEL")]
    verbosity: u8,
}

#[derive(Subcommand)]
enum Command {
    /// Serve some files at a URL, and rebuild them on every save
    Dev(dev::Dev),
    /// Run the whole platform in this process
    Serve(serve::Serve),
    /// Create, update, test and inspect functions
    #[command(subcommand, visible_alias = "fn")]
    Function(function::Command),
    /// Map URLs to functions
    #[command(subcommand, visible_aliases = ["httptrigger", "ht"])]
    Route(route::Command),
    /// Manage code that several functions share
    #[command(subcommand, visible_alias = "pkg")]
    Package(package::Command),
    /// Manage languages: their runtimes and builders
    #[command(subcommand, visible_alias = "env")]
    Environment(environment::Command),
    /// Manage stored archives
    #[command(subcommand)]
    Storage(storage::Command),
    #[command(subcommand, hide = true)]
    Internal(internal::Command),
}

fn main() -> ExitCode {
    let Cli { global, command } = Cli::parse();
    output::set_verbosity(global.verbosity);
    match run(&global, command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => output::report(&error),
    }
}

fn run(global: &Global, command: Command) -> Result<()> {
    let mut runtime = match command {
        Command::Serve(_) | Command::Dev(_) | Command::Internal(internal::Command::Pod(_)) => {
            tokio::runtime::Builder::new_multi_thread()
        }
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    scission_api::install_tls_provider();
    let runtime = runtime.enable_all().build()?;
    let result = runtime.block_on(dispatch(global, command));
    // A build that is under way would hold up an orderly drop; the next start resumes it.
    runtime.shutdown_background();
    result
}

async fn dispatch(global: &Global, command: Command) -> Result<()> {
    match command {
        Command::Serve(serve) => serve.run(&DataDir::find(global)?).await,
        Command::Dev(dev) => dev.run(global).await,
        Command::Function(command) => command.run(&Api::connect(global).await?).await,
        Command::Route(command) => command.run(&Api::connect(global).await?).await,
        Command::Package(command) => command.run(&Api::connect(global).await?).await,
        Command::Environment(command) => command.run(&Api::connect(global).await?).await,
        Command::Storage(command) => command.run(&Api::connect(global).await?).await,
        Command::Internal(command) => command.run().await,
    }
}
