//! Write a Scission builder in Rust. A builder is an ordinary program for `wasm32-wasip1` or
//! `wasm32-wasip2`: it reads `$SRC_PKG`, writes `$DEPLOY_PKG`, and exits with 0 on success.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

#[allow(unsafe_code, reason = "generated bindings")]
mod bindings {
    wit_bindgen::generate!({ world: "builder" });
}

pub use bindings::scission::builder::{
    diagnostics::{Diagnostic, Severity, report},
    modules::{Outcome, run as run_module},
};

impl Diagnostic {
    /// Creates an error with no source location.
    pub fn error(message: impl ToString) -> Self {
        Self { severity: Severity::Error, message: message.to_string(), file: String::new(), line: 0, column: 0 }
    }

    /// Sets the source location. The file is relative to the source package. Lines and columns start at 1; 0 means
    /// unknown.
    pub fn at(self, file: impl ToString, line: u32, column: u32) -> Self {
        Self { file: file.to_string(), line, column, ..self }
    }
}

/// The directories and settings of one build.
#[non_exhaustive]
pub struct Build {
    /// A scratch copy of the source package.
    pub source: PathBuf,
    /// The output directory. It starts empty, and becomes the deployment package.
    pub deploy: PathBuf,
    /// The environment's or the package's build command.
    pub command: Vec<String>,
    /// The registries whose kinds the bundle's manifest declares. `wasi:http` can reach nothing else.
    pub registries: Vec<Registry>,
}

/// A package registry. The host adds its credentials to requests.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Registry {
    pub kind: String,
    /// The base URL, which ends with a slash.
    pub url: String,
    /// If set, use this registry only for packages in this scope.
    pub scope: Option<String>,
}

impl Registry {
    fn parse(line: &str) -> Option<Self> {
        let mut words = line.split(' ').map(String::from);
        Some(Self { kind: words.next()?, url: words.next()?, scope: words.next() })
    }
}

impl Build {
    pub fn from_env() -> io::Result<Self> {
        let path =
            |name| env::var_os(name).map(PathBuf::from).ok_or_else(|| io::Error::other(format!("{name} is not set")));
        let registries =
            env::var("SCISSION_REGISTRIES").unwrap_or_default().lines().filter_map(Registry::parse).collect();
        Ok(Self { source: path("SRC_PKG")?, deploy: path("DEPLOY_PKG")?, command: env::args().collect(), registries })
    }

    /// Lists the source package's files as sorted, relative paths.
    pub fn files(&self) -> io::Result<Vec<PathBuf>> {
        let (mut files, mut pending) = (Vec::new(), vec![PathBuf::new()]);
        while let Some(directory) = pending.pop() {
            for entry in fs::read_dir(self.source.join(&directory))? {
                let entry = entry?;
                let list = if entry.file_type()?.is_dir() { &mut pending } else { &mut files };
                list.push(directory.join(entry.file_name()));
            }
        }
        files.sort();
        Ok(files)
    }

    /// Writes a file into the deployment package, creating its parent directories.
    pub fn write(&self, file: impl AsRef<Path>, content: impl AsRef<[u8]>) -> io::Result<()> {
        let path = self.deploy.join(file);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, content)
    }

    /// Returns whether the build command asks for the builder's default build.
    pub fn is_default(&self) -> bool {
        matches!(&self.command[..], [only] if ["build", "/build", "/build.sh"].contains(&only.as_str()))
    }
}
