//! The `scission` binary: the command line, and the wiring of the services.

mod api;
mod bundles;
mod code;
mod commands;
mod conformance;
mod data_dir;
mod lacking;
mod output;
mod serve;
mod specs;
mod wait;
mod yaml;

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{Args, CommandFactory, Parser, Subcommand};
use commands::{
    backup, check, data, dev, environment, function, internal, package, route, spec, storage, timer, token,
};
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
    /// Call functions on a schedule
    #[command(subcommand, visible_aliases = ["timetrigger", "tt"])]
    Timer(timer::Command),
    /// Manage secrets, in one process
    #[command(subcommand)]
    Secret(data::Command),
    /// Manage config maps, in one process
    #[command(subcommand)]
    Configmap(data::Command),
    /// Keep everything in YAML files, ours or Fission's, and apply them
    #[command(subcommand, visible_alias = "specs")]
    Spec(spec::Command),
    /// Manage stored archives
    #[command(subcommand)]
    Storage(storage::Command),
    /// Manage the tokens of namespaces, in one process
    #[command(subcommand)]
    Token(token::Command),
    /// Save all that one process has, while it runs
    Backup(backup::Backup),
    /// Make a new data directory from a backup
    Restore(backup::Restore),
    /// Diagnose an installation
    Check(check::Check),
    /// Print a shell's completion script
    Completion { shell: clap_complete::Shell },
    #[command(subcommand, hide = true)]
    Internal(internal::Command),
}

fn main() -> ExitCode {
    let Cli { global, command } = match Cli::try_parse() {
        Ok(parsed) => parsed,
        Err(error) => {
            output::to_stderr(lacking::explain(&error).unwrap_or_else(|| error.exit()));
            return ExitCode::from(2);
        }
    };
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
        Command::Function(command) => command.run(global).await,
        Command::Route(command) => command.run(global).await,
        Command::Package(command) => command.run(global).await,
        Command::Environment(command) => command.run(global).await,
        Command::Timer(command) => command.run(global).await,
        Command::Secret(command) => command.run::<true>(&Api::connect(global).await?).await,
        Command::Configmap(command) => command.run::<false>(&Api::connect(global).await?).await,
        Command::Spec(command) => command.run(global).await,
        Command::Token(command) => command.run(&Api::connect(global).await?).await,
        Command::Backup(backup) => backup.run(&Api::connect(global).await?).await,
        Command::Restore(restore) => restore.run(&DataDir::find(global)?).await,
        Command::Check(check) => check.run(global).await,
        Command::Completion { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "scission", &mut script);
            output::bytes(&script)
        }
        Command::Storage(command) => command.run(&Api::connect(global).await?).await,
        Command::Internal(command) => command.run().await,
    }
}
