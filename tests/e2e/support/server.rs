//! A `scission serve` of the test's own.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use serde_json::Value;
use tempfile::TempDir;

use super::{
    HELLO, Outcome, Running,
    command::{scission, words},
    eventually, guest, request,
};

pub struct Server {
    pub process: Running,
    pub api: String,
    pub public_api: String,
    pub router: String,
    pub token: String,
    launch: Launcher,
    directory: TempDir,
}

const GO_HELLO: &str = include_str!("../../../examples/hello.go");

/// A data directory that holds the native code of the built-in environments, so that no test has to compile them.
/// It is kept from one run to the next.
static WARM: LazyLock<PathBuf> = LazyLock::new(|| {
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled");
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    copy_compiled(&kept, &directory.path().join("data"));
    let server = Server::launch(directory, "", Vec::new());
    for (file, source) in [("a.js", HELLO), ("b.py", "def main(): pass"), ("c.go", GO_HELLO)] {
        fs::write(server.directory.path().join(file), source).unwrap();
        let created =
            Outcome::of(server.command().args(["function", "create", "--code", file]).current_dir(&server.directory));
        copy_compiled(&server.data_dir(), &kept);
        created.succeeded();
    }
    // Creating a JavaScript function does not wait for the builder's optimised code, but creating an environment does.
    // If that code were missing here, every test's server would start to compile it.
    Outcome::of(server.command().args(words("env create --name warm --image nodejs --builder nodejs"))).succeeded();
    copy_compiled(&server.data_dir(), &kept);
    guest("cgi");
    kept
});

fn copy_compiled(from: &Path, to: &Path) {
    fs::create_dir_all(to.join("cache/code")).unwrap();
    let code = fs::read_dir(from.join("cache/code"))
        .into_iter()
        .flatten()
        .map(|file| Path::new("cache/code").join(file.unwrap().file_name()));
    for file in code.chain(["signing-key".into()]) {
        let _ = fs::hard_link(from.join(&file), to.join(&file));
    }
}

type Launcher = Box<dyn Fn() -> Command + Send + Sync>;

fn launcher(data: PathBuf, flags: String, variables: Vec<(&'static str, String)>) -> Launcher {
    Box::new(move || {
        let mut command = scission();
        command.args(words("serve --api-addr 127.0.0.1:0 --router-addr 127.0.0.1:0 --data-dir")).arg(&data);
        command.args(words(&flags)).envs(variables.clone());
        command
    })
}

impl Server {
    /// Starts a server in a directory that `warm_directory` made.
    pub fn start_in(directory: TempDir) -> Self {
        Self::start_in_with(directory, "")
    }

    pub fn start_in_with(directory: TempDir, flags: &str) -> Self {
        Self::launch(directory, flags, Vec::new())
    }

    pub fn start(flags: &str) -> Self {
        Self::start_with(flags, Vec::new())
    }

    pub fn start_with(flags: &str, variables: Vec<(&'static str, String)>) -> Self {
        Self::launch(Self::warm_directory(), flags, variables)
    }

    /// Makes a temporary directory whose `data` is a data directory with the built-in environments compiled.
    pub fn warm_directory() -> TempDir {
        let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        copy_compiled(&WARM, &directory.path().join("data"));
        directory
    }

    fn launch(directory: TempDir, flags: &str, variables: Vec<(&'static str, String)>) -> Self {
        let launch = launcher(directory.path().join("data"), flags.into(), variables);
        let process = Running::start(&mut launch(), &directory.path().join("server.log"));
        let mut server = Self {
            process,
            api: String::new(),
            public_api: String::new(),
            router: String::new(),
            token: String::new(),
            launch,
            directory,
        };
        server.await_contact();
        server
    }

    fn await_contact(&mut self) {
        let path = self.data_dir().join("server.json");
        eventually("the server listens", || {
            self.process.assert_alive();
            path.exists()
        });
        let contact: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        [self.api, self.public_api, self.router, self.token] =
            ["server", "api", "router", "token"].map(|field| contact[field].as_str().unwrap().into());
    }

    /// Kills the server with no warning, does something to its data, and starts it again.
    pub fn restart(&mut self, meanwhile: impl FnOnce(&Path)) {
        self.process.kill();
        let _ = fs::remove_file(self.data_dir().join("server.json"));
        meanwhile(&self.data_dir());
        self.process = Running::start(&mut self.serve_command(), &self.directory.path().join("server.log"));
        self.await_contact();
    }

    /// Replaces the flags and variables, from the next restart.
    pub fn reconfigure(&mut self, flags: &str, variables: Vec<(&'static str, String)>) {
        self.launch = launcher(self.data_dir(), flags.into(), variables);
    }

    pub fn serve_command(&self) -> Command {
        (self.launch)()
    }

    pub fn data_dir(&self) -> PathBuf {
        self.directory.path().join("data")
    }

    /// The CLI, pointed at this server.
    pub fn command(&self) -> Command {
        let mut command = scission();
        command.env("SCISSION_DATA_DIR", self.data_dir());
        command
    }

    /// The server's peak resident memory.
    pub fn peak_mib(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.child.id())).unwrap();
        status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<u64>().ok())
            .unwrap()
            / 1024
    }

    pub fn metric(&self, name: &str) -> u64 {
        let metrics = request("GET", &format!("{}/metrics", self.api), &[], ()).unwrap().ok();
        metrics
            .lines()
            .filter(|line| line.starts_with(name))
            .map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap())
            .sum()
    }
}
