//! Real servers for functions to connect to, started by the scripts in tests/servers. They listen on loopback, and stop
//! when the test ends.

mod comparison;

use std::{
    collections::BTreeMap,
    fs,
    net::TcpListener,
    path::PathBuf,
    process::Command,
    sync::{
        LazyLock,
        atomic::{AtomicU16, Ordering},
    },
};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Outcome, Running, eventually, provided};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Backend {
    /// Has the database `postgres`.
    Postgres,
    /// Has the database `test`.
    MySql,
    /// Takes the password with no user.
    Redis,
    MongoDb,
    /// Requires STARTTLS and a login.
    Smtp,
    /// MinIO, with a bucket named `bucket`.
    S3,
    /// Echoes requests and WebSocket messages. Its port `mutual` requires a client certificate.
    Https,
}

impl Backend {
    /// Returns the names of its ports, of which the first is its own name, and what it prints once it is ready.
    fn ports_and_greeting(self) -> (&'static [&'static str], &'static str) {
        match self {
            Self::Postgres => (&["postgres"], "ready to accept connections"),
            Self::MySql => (&["mysql"], "ready for connections"),
            Self::Redis => (&["redis"], "Ready to accept connections"),
            Self::MongoDb => (&["mongodb"], "The server is ready."),
            Self::Smtp => (&["smtp"], "The server is ready."),
            Self::S3 => (&["s3"], "API: https://"),
            Self::Https => (&["https", "mutual"], "The server is ready."),
        }
    }
}

pub struct Backends {
    processes: BTreeMap<Backend, Running>,
    ports: BTreeMap<&'static str, u16>,
    /// An address besides loopback.
    address: Option<String>,
    directory: TempDir,
}

impl Backends {
    pub const USER: &str = "tester";
    pub const PASSWORD: &str = "test-password";

    /// Starts servers that take only TLS. Their certificate is for `localhost`, so `127.0.0.1` is a wrong name.
    pub fn start(wanted: &[Backend]) -> Self {
        Self::launch(wanted, "", None)
    }

    /// Starts PostgreSQL where a cluster's pods can reach it. Its certificate is for that IP address too.
    pub fn postgres_at(address: &str) -> Self {
        Self::launch(&[Backend::Postgres], "", Some(address.into()))
    }

    /// Starts PostgreSQL or Redis on plain TCP.
    pub fn without_tls(wanted: &[Backend]) -> Self {
        Self::launch(wanted, "plain-", None)
    }

    fn launch(wanted: &[Backend], prefix: &str, address: Option<String>) -> Self {
        let mut all = Self {
            processes: BTreeMap::new(),
            ports: BTreeMap::new(),
            address,
            directory: tempfile::tempdir().unwrap(),
        };
        Outcome::of(&mut all.script("certificates.sh")).succeeded();
        for backend in wanted {
            let (names, _) = backend.ports_and_greeting();
            all.ports.extend(names.iter().map(|name| (*name, unused_port())));
            let mut start = all.script("start.sh");
            start.arg(format!("{prefix}{}", names[0])).args(names.iter().map(|name| all.port(name).to_string()));
            all.processes.insert(*backend, Running::start(&mut start, &all.file(&format!("{}.log", names[0]))));
        }
        for (backend, process) in &mut all.processes {
            let (names, greeting) = backend.ports_and_greeting();
            eventually(&format!("{} is ready", names[0]), || {
                process.assert_alive();
                process.output().contains(greeting)
            });
        }
        all
    }

    fn script(&self, name: &str) -> Command {
        let mut bash = Command::new("bash");
        bash.arg(provided("SCISSION_TEST_SERVERS").join(name)).current_dir(&self.directory);
        bash.env("EXTRA_ADDRESS", self.address.as_deref().unwrap_or_default());
        bash
    }

    pub fn process_id(&self, backend: Backend) -> u32 {
        self.processes[&backend].child.id()
    }

    /// Stops a PostgreSQL that takes TLS with no warning, does something, and starts it again with the same data.
    pub fn without_postgres(&mut self, meanwhile: impl FnOnce()) {
        self.stop_postgres();
        meanwhile();
        let (mut start, log) = (self.script("start.sh"), self.file("postgres.log"));
        fs::remove_file(&log).unwrap();
        let mut process = Running::start(start.args(["postgres", &self.port("postgres").to_string()]), &log);
        eventually("postgres is ready again", || {
            process.assert_alive();
            process.output().contains(Backend::Postgres.ports_and_greeting().1)
        });
        self.processes.insert(Backend::Postgres, process);
    }

    fn stop_postgres(&mut self) {
        // If PostgreSQL were killed, it would leave its shared memory behind.
        if let Some(postgres) = self.processes.get_mut(&Backend::Postgres)
            && matches!(postgres.child.try_wait(), Ok(None))
        {
            postgres.signal("QUIT");
            let _ = postgres.child.wait();
        }
    }

    pub fn port(&self, name: &str) -> u16 {
        self.ports[name]
    }

    /// Returns the path of a file that tests/servers/certificates.sh wrote, such as `ca.pem`.
    pub fn file(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.file(name)).unwrap()
    }

    /// Returns the flags that let a function reach every server, by the right name and by the wrong one.
    pub fn grants(&self) -> String {
        let grant = |port| format!("--allow-host localhost:{port} --allow-host 127.0.0.1:{port}");
        self.ports.values().map(grant).collect::<Vec<_>>().join(" ")
    }

    /// Returns all that a client needs. `unique` is new each time, for naming tables and keys.
    pub fn settings(&self) -> Value {
        json!({
            "unique": format!("u{:08x}", fastrand::u32(..)),
            "host": "localhost",
            "ports": self.ports,
            "user": Self::USER,
            "password": Self::PASSWORD,
            "ca": self.read("ca.pem"),
            "cert": self.read("client.pem"),
            "key": self.read("client.key"),
        })
    }

    /// Returns the `from`, `to` and `message` of each mail that was delivered.
    pub fn mail(&self) -> Vec<Value> {
        self.processes[&Backend::Smtp].output().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }
}

impl Drop for Backends {
    fn drop(&mut self) {
        self.stop_postgres();
    }
}

/// A server may bind its port seconds after this chose it. So the ports lie below 32768, where Linux starts to assign
/// them to other sockets.
pub(super) fn unused_port() -> u16 {
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| fastrand::u16(20_000..30_000).into());
    let mut ports = std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed));
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}
