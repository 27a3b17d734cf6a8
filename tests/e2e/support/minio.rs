//! A real MinIO. `cargo xtask test` puts one on the path.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    process::Command,
    time::Duration,
};

use futures::TryStreamExt;
use object_store::{
    ObjectStore, ObjectStoreExt,
    aws::{AmazonS3, AmazonS3Builder},
};
use tempfile::TempDir;

use super::{Running, eventually, respond};

const USER: &str = "scission-test";
const PASSWORD: &str = "scission-test-password";

pub struct Minio {
    endpoint: String,
    process: Running,
    _directory: TempDir,
}

impl Minio {
    pub const BUCKET: &str = "bucket";

    pub fn start(address: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(directory.path().join("data").join(Self::BUCKET)).unwrap();
        let address = TcpListener::bind((address, 0)).unwrap().local_addr().unwrap().to_string();
        let mut command = Command::new("minio");
        command
            .args(["server", "--quiet", "--address", &address, "data"])
            .current_dir(&directory)
            .env("HOME", directory.path());
        command.envs([
            ("MINIO_ROOT_USER", USER),
            ("MINIO_ROOT_PASSWORD", PASSWORD),
            ("MINIO_UPDATE", "off"),
            ("MINIO_BROWSER", "off"),
        ]);
        let mut process = Running::start(&mut command, &directory.path().join("minio.log"));
        let endpoint = format!("http://{address}");
        eventually("MinIO is ready", || {
            process.assert_alive();
            super::request("GET", &format!("{endpoint}/minio/health/cluster"), &[], ())
                .is_ok_and(|answer| answer.status == 200)
        });
        Self { endpoint, process, _directory: directory }
    }

    /// Sends a signal, such as `STOP`, to the server.
    pub fn signal(&self, name: &str) {
        self.process.signal(name);
    }

    pub fn variables(&self) -> Vec<(&'static str, String)> {
        vec![
            ("AWS_ENDPOINT", self.endpoint.clone()),
            ("AWS_ACCESS_KEY_ID", USER.into()),
            ("AWS_SECRET_ACCESS_KEY", PASSWORD.into()),
        ]
    }

    /// Returns the variables for a proxy before MinIO. It is slow, and it lacks bulk delete, as Google's S3 API does.
    pub fn variables_through_proxy(&self, bytes_per_second: u32) -> Vec<(&'static str, String)> {
        let (listener, minio) = (TcpListener::bind("127.0.0.1:0").unwrap(), self.endpoint.replace("http://", ""));
        let mut variables = self.variables();
        variables[0].1 = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(&minio) else { return };
                let backwards = (server.try_clone().unwrap(), client.try_clone().unwrap());
                for (from, to) in [(client, server), backwards] {
                    std::thread::spawn(move || relay(from, to, bytes_per_second));
                }
            }
        });
        variables
    }

    fn with_client<T>(&self, act: impl AsyncFnOnce(AmazonS3) -> object_store::Result<T>) -> T {
        scission_api::install_tls_provider();
        let builder =
            AmazonS3Builder::new().with_endpoint(&self.endpoint).with_allow_http(true).with_bucket_name(Self::BUCKET);
        let client = builder.with_access_key_id(USER).with_secret_access_key(PASSWORD).build().unwrap();
        tokio::runtime::Runtime::new().unwrap().block_on(act(client)).unwrap()
    }

    pub fn put(&self, key: &str) {
        self.with_client(async |client| client.put(&key.into(), "foreign".into()).await);
    }

    pub fn keys(&self) -> Vec<String> {
        self.with_client(async |client| {
            client.list(None).map_ok(|object| object.location.to_string()).try_collect().await
        })
    }
}

fn relay(mut from: TcpStream, mut to: TcpStream, bytes_per_second: u32) {
    let mut buffer = [0; 16 * 1024];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        let chunk = &buffer[..length];
        if chunk.starts_with(b"POST ") && String::from_utf8_lossy(chunk).contains("?delete") {
            respond(&mut from, 400, "", b"<Error><Code>NotImplemented</Code></Error>");
            break;
        }
        if to.write_all(chunk).is_err() {
            break;
        }
        std::thread::sleep(Duration::from_secs(length as u64) / bytes_per_second);
    }
    let _ = to.shutdown(Shutdown::Both);
}
