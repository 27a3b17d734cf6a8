//! Native Go, which `cargo xtask test` provides; and a module proxy on loopback.

use std::{
    collections::BTreeMap,
    io::{Cursor, Write},
    net::TcpStream,
    path::{Path, PathBuf},
    process::Command,
    sync::Mutex,
};

use zip::{ZipWriter, write::SimpleFileOptions};

use super::{Outcome, Running, Tenant, eventually, free_address, provided, registry::Registry};

pub fn native_go(line: &str) -> Command {
    let mut go = Command::new(provided("SCISSION_TEST_GO").join("go"));
    go.args(line.split(' ')).env_clear().env("HOME", env!("CARGO_TARGET_TMPDIR"));
    go.envs([("GOTOOLCHAIN", "local"), ("GOFLAGS", "-buildvcs=false"), ("CGO_ENABLED", "0")]);
    go
}

/// Returns a copy of one of the modules in tests/go/testdata, with its libraries in `vendor`. Only `test full` has these.
pub fn vendored(name: &str) -> PathBuf {
    provided("SCISSION_TEST_GO_PROJECTS").join(name)
}

pub fn copy_to_app(t: &Tenant, module: &Path) {
    Outcome::of(Command::new("cp").arg("-R").arg(module).arg(t.path("app"))).succeeded();
}

/// Builds a module whose `main` listens on the address in its argument, or on `PORT`. Returns the server and that address.
pub fn serve_natively(t: &Tenant, module: &Path, variables: &[(&str, &str)]) -> (Running, String) {
    Outcome::of(native_go("build -o").arg(t.path("native")).current_dir(module)).succeeded();
    let (mut command, address) = (Command::new(t.path("native")), free_address());
    command.arg(&address).env("PORT", address.rsplit(':').next().unwrap()).current_dir(module);
    let server = Running::start(command.envs(variables.iter().copied()), &t.path("native.log"));
    eventually("it listens", || TcpStream::connect(&address).is_ok());
    (server, address)
}

/// A Go module proxy, which follows <https://go.dev/ref/mod#goproxy-protocol>.
pub struct Proxy {
    pub server: Registry,
    lists: Mutex<BTreeMap<String, String>>,
}

impl Proxy {
    pub fn start() -> Self {
        Self { server: Registry::start(), lists: Mutex::default() }
    }

    pub fn publish(&self, module: &str, version: &str, requirements: &str, files: &[(&str, &str)]) {
        let go_mod = format!("module {module}\n\ngo 1.21\n\n{requirements}\n");
        self.publish_with(module, version, go_mod.clone(), &[&[("go.mod", &*go_mod)], files].concat());
    }

    /// Publishes a version that has no go.mod, for which a proxy makes one up.
    pub fn publish_legacy(&self, module: &str, version: &str, files: &[(&str, &str)]) {
        self.publish_with(module, version, format!("module {module}\n"), files);
    }

    fn publish_with(&self, module: &str, version: &str, go_mod: String, files: &[(&str, &str)]) {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in files {
            zip.start_file(format!("{module}@{version}/{name}"), SimpleFileOptions::default()).unwrap();
            zip.write_all(content.as_bytes()).unwrap();
        }
        let escape = |letter: char| {
            if letter.is_ascii_uppercase() { format!("!{}", letter.to_ascii_lowercase()) } else { letter.into() }
        };
        let base = format!("/{}/@v", module.chars().map(escape).collect::<String>());
        self.server.serve(&format!("{base}/{version}.zip"), zip.finish().unwrap().into_inner());
        self.server.serve(&format!("{base}/{version}.mod"), go_mod.into());
        self.server.serve(&format!("{base}/{version}.info"), format!(r#"{{"Version":"{version}"}}"#).into());
        let mut lists = self.lists.lock().unwrap();
        let list = lists.entry(base.clone()).or_default();
        *list += &format!("{version}\n");
        self.server.serve(&format!("{base}/list"), list.clone().into());
    }
}
