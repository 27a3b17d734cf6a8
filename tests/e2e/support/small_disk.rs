//! A server whose data directory is a small file system, in a mount namespace of its own.

use std::{fs, path::PathBuf, process::Command};

use tempfile::TempDir;

use super::{Outcome, Running, Server, eventually, scission};

pub struct SmallDisk {
    /// The data directory, as this process reaches it.
    pub data: PathBuf,
    _server: Running,
    directory: TempDir,
}

impl SmallDisk {
    /// `options` are tmpfs's. `outside` is the part of the data directory that is kept on the usual disk, and must hold
    /// the compiled code.
    pub fn start(options: &str, outside: &str) -> Self {
        let directory = Server::warm_directory();
        let script = format!(
            "mkdir small && mount -t tmpfs -o {options} none small && mkdir -p small/$(dirname {outside}) \
            && ln -s \"$PWD/data/{outside}\" small/{outside} && cp data/signing-key small \
            && exec \"$0\" serve --data-dir small --api-addr 127.0.0.1:0 --router-addr 127.0.0.1:0"
        );
        let mut serve = Command::new("unshare");
        serve.args(["--map-root-user", "--mount", "sh", "-c", &script]).arg(scission().get_program());
        serve.current_dir(&directory).env("SCISSION_BUNDLES", "");
        let mut server = Running::start(&mut serve, &directory.path().join("log"));
        let data = PathBuf::from(format!("/proc/{}/root{}/small", server.child.id(), directory.path().display()));
        eventually("it listens", || {
            server.assert_alive();
            data.join("server.json").exists()
        });
        Self { data, _server: server, directory }
    }

    pub fn run(&self, line: &str) -> Outcome {
        Outcome::of(scission().env("SCISSION_DATA_DIR", &self.data).args(line.split(' ')).current_dir(&self.directory))
    }

    /// Writes a file in the CLI's working directory.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.directory.path().join(name), content).unwrap();
    }
}
