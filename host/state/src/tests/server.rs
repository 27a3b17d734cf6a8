//! The one PostgreSQL that the tests share, in which each has its own database. It takes only TLS.

use std::{
    fs,
    net::TcpListener,
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::LazyLock,
    time::Duration,
};

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio_postgres::Client;

use crate::postgres::Address;

/// A static is never dropped, so the script cleans up once its input closes, however this process ends.
const SCRIPT: &str = r#"
    trap '' INT
    bash "$0/certificates.sh" || exit
    bash "$0/start.sh" postgres "$1" &
    read -r
    kill "$!"
    wait
    rm -rf "$2"
"#;

static SERVER: LazyLock<Server> = LazyLock::new(Server::start);

struct Server {
    directory: PathBuf,
    port: u16,
    _script: Child,
}

impl Server {
    fn start() -> Self {
        let directory = tempfile::tempdir().unwrap().keep();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let log = fs::File::create(directory.join("log")).unwrap();
        let mut script = Command::new("bash");
        script.args(["-c", SCRIPT, concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/servers"), &port.to_string()]);
        script.arg(&directory).current_dir(&directory);
        script.stdin(Stdio::piped()).stdout(log.try_clone().unwrap()).stderr(log);
        let server = Self { _script: script.spawn().unwrap(), directory, port };
        let log = || fs::read_to_string(server.directory.join("log")).unwrap();
        for _ in 0..3000 {
            if log().contains("ready to accept connections") {
                return server;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        panic!("PostgreSQL did not start; `cargo xtask test` puts it on the PATH:\n{}", log());
    }
}

/// Lets so few tests run at once that they fit in the server's 100 connections.
pub async fn turn() -> SemaphorePermit<'static> {
    static TURNS: Semaphore = Semaphore::const_new(4);
    TURNS.acquire().await.unwrap()
}

pub fn port() -> u16 {
    SERVER.port
}

/// The certificate names `localhost`, which `hostaddr` keeps to the address that the server has.
pub fn url(port: u16, database: &str) -> String {
    let authority = SERVER.directory.join("ca.pem");
    let options = format!("hostaddr=127.0.0.1&sslrootcert={}", authority.display());
    format!("postgres://tester:test-password@localhost:{port}/{database}?{options}")
}

pub async fn connect(database: &str) -> Client {
    let Address { config, tls } = Address::parse(&url(port(), database), None).unwrap();
    let (client, connection) = config.connect(tls).await.unwrap();
    tokio::spawn(connection);
    client
}

/// Returns its name.
pub async fn new_database() -> String {
    let name = format!("test_{}", fastrand::u64(..));
    connect("postgres").await.batch_execute(&format!("CREATE DATABASE {name}")).await.unwrap();
    name
}
