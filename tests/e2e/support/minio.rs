//! A real MinIO. `cargo xtask test` puts one on the path.

use std::{net::TcpListener, process::Command};

use futures::TryStreamExt;
use object_store::{
    ObjectStore, ObjectStoreExt,
    aws::{AmazonS3, AmazonS3Builder},
};
use tempfile::TempDir;

use super::{Running, eventually};

const USER: &str = "scission-test";
const PASSWORD: &str = "scission-test-password";

pub struct Minio {
    endpoint: String,
    _process: Running,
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
        Self { endpoint, _process: process, _directory: directory }
    }

    pub fn variables(&self) -> Vec<(&'static str, String)> {
        vec![
            ("AWS_ENDPOINT", self.endpoint.clone()),
            ("AWS_ACCESS_KEY_ID", USER.into()),
            ("AWS_SECRET_ACCESS_KEY", PASSWORD.into()),
        ]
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
