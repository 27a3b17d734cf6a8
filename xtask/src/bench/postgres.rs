//! A PostgreSQL server on loopback, and the settings with which clients reach it.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::process::{Process, free_address};
use crate::{
    shell::{Run, command, repository},
    tools,
};

const COUNT_CLIENTS: &str =
    "select count(*) from pg_stat_activity where backend_type = 'client backend' and pid <> pg_backend_pid();";

pub struct Postgres {
    directory: TempDir,
    port: String,
}

impl Postgres {
    /// Chooses the port and makes the certificates, so that functions can be created before the server starts.
    pub fn new() -> Result<Self> {
        let port = free_address()?.rsplit(':').next().context("an address has no port")?.into();
        let postgres = Self { directory: tempfile::tempdir()?, port };
        postgres.script("certificates.sh").run().map(|()| postgres)
    }

    pub fn copy_authority(&self, directory: &Path) -> Result<()> {
        Ok(std::fs::copy(self.directory.path().join("ca.pem"), directory.join("ca.pem")).map(drop)?)
    }

    pub fn variables(&self) -> [(&'static str, &str); 5] {
        [
            ("PGHOST", "localhost"),
            ("PGPORT", &self.port),
            ("PGDATABASE", "postgres"),
            ("PGUSER", "tester"),
            ("PGPASSWORD", "test-password"),
        ]
    }

    /// Returns the flags that give a function the variables, and let it connect.
    pub fn function_flags(&self) -> String {
        let variables = self.variables().map(|(name, value)| format!("-e {name}={value}")).join(" ");
        format!("--allow-host localhost:{} {variables}", self.port)
    }

    /// Starts the server that tests/servers/start.sh knows by this name. End it with `quit`: if it were killed, it
    /// would leave its shared memory behind.
    pub fn start(&self, name: &str) -> Result<Process> {
        let mut server = self.script("start.sh");
        server.args([name, &self.port]).env("PATH", tools::path_with(&[tools::POSTGRES])?);
        let is_ready = || self.client("pg_isready --quiet").and_then(|mut client| client.run()).is_ok();
        Process::start(&mut server, format!("127.0.0.1:{}", self.port), is_ready)
    }

    /// Gives `work` a function that asks the server how many other clients it has.
    pub fn counting_clients<T>(&self, work: impl FnOnce(&mut dyn FnMut() -> Result<usize>) -> Result<T>) -> Result<T> {
        let mut psql = self.client("psql --no-psqlrc --no-align --tuples-only --set=ON_ERROR_STOP=1")?;
        let mut psql = psql.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (mut queries, answers) = psql.stdin.take().zip(psql.stdout.take()).context("psql has no pipes")?;
        let mut answers = BufReader::new(answers).lines();
        let result = work(&mut || {
            writeln!(queries, "{COUNT_CLIENTS}")?;
            Ok(answers.next().context("psql has ended")??.parse()?)
        });
        drop(queries);
        psql.wait()?;
        result
    }

    fn client(&self, line: &str) -> Result<Command> {
        let mut client = command(line);
        client.envs(self.variables()).env("PATH", tools::path_with(&[tools::POSTGRES])?);
        Ok(client)
    }

    fn script(&self, name: &str) -> Command {
        let mut bash = command("bash");
        bash.arg(repository().join("tests/servers").join(name)).current_dir(&self.directory);
        bash
    }
}
