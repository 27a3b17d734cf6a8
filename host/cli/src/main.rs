//! The `scission` binary. It parses the command line, and runs the command that was asked for.

mod api;
mod booleans;
mod code;
mod commands;
mod global;
mod lacking;
mod output;
mod specs;
mod wait;
mod yaml;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use commands::{
    backup, canary, check, data, dev, environment, function, internal, mqtrigger, package, route, spec, storage, timer,
    token, topic,
};

use crate::{api::Api, global::Global};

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

#[derive(Subcommand)]
enum Command {
    /// Serve some files at a URL, and rebuild them on every save
    Dev(Box<dev::Dev>),
    /// Run the whole platform in this process
    Serve(Box<scission_server::Serve>),
    /// Create, update, test and inspect functions
    #[command(subcommand, visible_alias = "fn")]
    Function(function::Command),
    /// Map URLs to functions
    #[command(subcommand, visible_aliases = ["httptrigger", "ht"])]
    Route(route::Command),
    /// Move a route's requests to a new function in steps, and back if it fails
    #[command(subcommand, visible_alias = "canary-config")]
    Canary(canary::Command),
    /// Manage code that several functions share
    #[command(subcommand, visible_alias = "pkg")]
    Package(package::Command),
    /// Manage languages: their runtimes and builders
    #[command(subcommand, visible_alias = "env")]
    Environment(environment::Command),
    /// Call functions on a schedule
    #[command(subcommand, visible_aliases = ["timetrigger", "tt"])]
    Timer(timer::Command),
    /// Call functions for the messages of built-in topics, NATS JetStream or RabbitMQ
    #[command(subcommand, visible_alias = "mqt", alias = "messagequeue")]
    Mqtrigger(mqtrigger::Command),
    /// Publish to built-in topics, and look at their messages
    #[command(subcommand)]
    Topic(topic::Command),
    /// Manage the secrets of a single-process server
    #[command(subcommand)]
    Secret(data::Command),
    /// Manage the config maps of a single-process server
    #[command(subcommand)]
    Configmap(data::Command),
    /// Define resources in YAML files, in Scission's format or Fission's, and apply them
    #[command(subcommand, visible_alias = "specs")]
    Spec(spec::Command),
    /// Manage stored archives
    #[command(subcommand)]
    Storage(storage::Command),
    /// Manage the namespace tokens of a single-process server
    #[command(subcommand)]
    Token(token::Command),
    /// Back up a running single-process server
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
    let words = booleans::normalize(&Cli::command(), std::env::args_os());
    let Cli { global, command } = match Cli::try_parse_from(&words) {
        Ok(parsed) => parsed,
        Err(error) => {
            output::to_stderr(lacking::explain(&error, &words).unwrap_or_else(|| error.exit()));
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
    // Dropping the runtime would wait for a running build. That is needless, since the next start resumes the build.
    runtime.shutdown_background();
    result
}

async fn dispatch(global: &Global, command: Command) -> Result<()> {
    match command {
        Command::Serve(serve) => serve.run(&global.find_data_dir()?, output::verbosity(), output::note).await,
        Command::Dev(dev) => dev.run(global).await,
        Command::Function(command) => command.run(global).await,
        Command::Route(command) => command.run(global).await,
        Command::Canary(command) => command.run(global).await,
        Command::Package(command) => command.run(global).await,
        Command::Environment(command) => command.run(global).await,
        Command::Timer(command) => command.run(global).await,
        Command::Mqtrigger(command) => command.run(global).await,
        Command::Topic(command) => command.run(&Api::connect(global).await?).await,
        Command::Secret(command) => command.run::<true>(&Api::connect(global).await?).await,
        Command::Configmap(command) => command.run::<false>(&Api::connect(global).await?).await,
        Command::Spec(command) => command.run(global).await,
        Command::Token(command) => command.run(&Api::connect(global).await?).await,
        Command::Backup(backup) => backup.run(&Api::connect(global).await?).await,
        Command::Restore(restore) => restore.run(&global.find_data_dir()?).await,
        Command::Check(check) => check.run(global).await,
        Command::Completion { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "scission", &mut script);
            output::bytes(&script)
        }
        Command::Storage(command) => command.run(&Api::connect(global).await?).await,
        Command::Internal(command) => command.run::<Cli>().await,
    }
}
