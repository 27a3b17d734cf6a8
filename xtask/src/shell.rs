//! Running commands, and where things are.

use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

/// The packages that are compiled for WASI, and not for the host.
pub const GUESTS: [&str; 10] = [
    "scission-rhai",
    "scission-downloads",
    "scission-go-builder",
    "scission-builder-sdk",
    "scission-runtime-sdk",
    "scission-js-modules",
    "scission-js-builder",
    "scission-js-runtime",
    "scission-python-kdf",
    "scission-test-guests",
];

pub fn repository() -> PathBuf {
    let xtask = env::var_os("CARGO_MANIFEST_DIR").map_or_else(|| env!("CARGO_MANIFEST_DIR").into(), PathBuf::from);
    xtask.parent().unwrap_or(Path::new(".")).into()
}

pub fn target() -> Result<PathBuf> {
    let metadata: serde_json::Value =
        serde_json::from_str(&command("cargo metadata --format-version=1 --no-deps").read()?)?;
    Ok(metadata["target_directory"].as_str().context("cargo names no target directory")?.into())
}

/// Returns the files below a directory, sorted; or the path itself, if it is a file.
pub fn files_in(root: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().collect::<Result<Vec<_>, _>>()?;
    Ok(entries.into_iter().filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect())
}

pub fn sha256(file: &Path) -> Result<String> {
    Ok(hex::encode(Sha256::digest(std::fs::read(file)?)))
}

/// The line is split on spaces; add any argument that may hold one with `arg`.
pub fn command(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    // Cargo set these for xtask. Build scripts that watch them would run again.
    for (name, _) in
        env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        command.env_remove(name);
    }
    command
}

/// A cargo command over everything that runs on the host, in the profile that users run.
pub fn cargo_on_host(verb: &str) -> Command {
    let mut cargo =
        command(&format!("cargo {verb} --locked --release --workspace --exclude=xtask --exclude=scission-fuzz"));
    cargo.args(GUESTS.map(|guest| format!("--exclude={guest}")));
    cargo
}

pub trait Run {
    fn run(&mut self) -> Result<()>;

    /// Returns stdout.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let words: Vec<_> = [self.get_program()]
            .into_iter()
            .chain(self.get_args())
            .map(|word| word.to_string_lossy().into_owned())
            .collect();
        let output = self
            .stderr(Stdio::inherit())
            .output()
            .with_context(|| format!("cannot run {}; is it installed?", words[0]))?;
        ensure!(output.status.success(), "this failed: {}", words.join(" "));
        Ok(String::from_utf8(output.stdout)?.trim_end().into())
    }
}
