//! A real OCI registry on loopback, which wants a password. `cargo xtask test` provides it.

use std::{
    fs,
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    path::PathBuf,
    process::Command,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use tempfile::TempDir;

use super::{Running, eventually, free_address, provided, request, respond};

/// The registry's password is `secret`.
const USERS: &str = "user:$2b$04$IkuRWptjGr8MhK1kzvaG5eX/7j35w3KLNbYq9qUD6xaIBbQJv04iG\n";

pub struct OciRegistry {
    pub authority: String,
    _process: Running,
    directory: TempDir,
}

impl OciRegistry {
    pub fn start() -> Self {
        let (directory, authority) = (tempfile::tempdir().unwrap(), free_address());
        let config = json!({
            "version": "0.1",
            "storage": { "filesystem": { "rootdirectory": directory.path().join("data") } },
            "http": { "addr": authority },
            "auth": { "htpasswd": { "realm": "test", "path": directory.path().join("users") } },
        });
        fs::write(directory.path().join("users"), USERS).unwrap();
        fs::write(directory.path().join("config.yml"), config.to_string()).unwrap();
        let mut serve = Command::new(provided("SCISSION_TEST_REGISTRY"));
        let mut process =
            Running::start(serve.args(["serve", "config.yml"]).current_dir(&directory), &directory.path().join("log"));
        eventually("the registry listens", || {
            process.assert_alive();
            request("GET", &format!("http://{authority}/v2/"), &[], ()).is_ok()
        });
        Self { authority, _process: process, directory }
    }

    /// Puts a proxy in front of the registry. `refuses` is given each request's head, in lower case, and its body's
    /// length, and returns the status with which to refuse it.
    pub fn behind_proxy(mut self, refuses: fn(&str, usize) -> Option<u16>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let registry = std::mem::replace(&mut self.authority, listener.local_addr().unwrap().to_string());
        std::thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let _ = relay(&mut client, &registry, refuses);
            }
        });
        self
    }

    /// A directory for `DOCKER_CONFIG`, as `docker login` would leave it.
    pub fn login(&self, password: &str) -> PathBuf {
        let directory = self.directory.path().join(format!("docker-{password}"));
        let auths =
            json!({ "auths": { &self.authority: { "auth": BASE64_STANDARD.encode(format!("user:{password}")) } } });
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join("config.json"), auths.to_string()).unwrap();
        directory
    }
}

/// Handles one request, and has the connection closed after it.
fn relay(client: &mut TcpStream, registry: &str, refuses: fn(&str, usize) -> Option<u16>) -> io::Result<()> {
    let mut reader = BufReader::new(client.try_clone()?);
    let lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head = lines.collect::<Vec<_>>().join("\r\n");
    let lower = head.to_lowercase();
    let length = lower.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse::<usize>().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    if let Some(status) = refuses(&lower, body.len()) {
        respond(client, status, "", b"");
        return Ok(());
    }
    let mut upstream = TcpStream::connect(registry)?;
    upstream.write_all(format!("{head}\r\nConnection: close\r\n\r\n").as_bytes())?;
    upstream.write_all(&body)?;
    io::copy(&mut upstream, client).map(drop)
}
