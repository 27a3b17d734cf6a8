//! A cluster with Scission installed: a new one from tests/cluster.sh, or the one in `KUBECONFIG`.

use std::{
    env,
    ffi::{OsStr, OsString},
    path::Path,
    process::Command,
};

use anyhow::Result;

use crate::{
    image::{self, NativeCode},
    phase::phase,
    shell::{Run, command, repository},
    tools,
};

/// Asks for the cluster in `KUBECONFIG`. Its value is the command that loads an image archive into it.
const OWN_CLUSTER: &str = "SCISSION_TEST_LOAD_IMAGE";
/// The second is for the upgrade test.
const IMAGES: [&str; 2] = ["localhost/scission:test", "localhost/scission:test-upgraded"];

pub struct Cluster {
    path: OsString,
    is_ours: bool,
}

/// Why this machine cannot host the cluster, if it cannot.
pub fn obstacle() -> Option<String> {
    let can_host = command("id -u").read().is_ok_and(|user| user == "0")
        && Path::new("/sys/fs/cgroup/memory").is_dir()
        && Path::new("/etc/debian_version").exists();
    let why = format!(
        "the test cluster needs root, Debian and cgroup v1; to use the one in KUBECONFIG, set {OWN_CLUSTER} as CONTRIBUTING.md shows"
    );
    (!can_host && env::var_os(OWN_CLUSTER).is_none()).then_some(why)
}

impl Cluster {
    pub fn start(binary: &Path) -> Result<Self> {
        let archives = phase("images", || {
            let mut archives = crate::test_images::write()?;
            archives.push(image::write_archive(binary, &IMAGES, NativeCode::Cached)?);
            anyhow::Ok(archives)
        })?;
        let load = env::var(OWN_CLUSTER).ok();
        let path = tools::path_with_brokers(&[tools::MINIO, tools::HELM, tools::POSTGRES])?;
        let cluster = Self { path, is_ours: load.is_none() };
        phase("start the cluster", || match load {
            Some(load) => archives.iter().try_for_each(|archive| command(&load).arg(archive).run()),
            None => {
                cluster.script("up")?.run()?;
                archives.iter().try_for_each(|archive| cluster.script("import")?.arg(archive).run())
            }
        })?;
        phase("install the chart", || cluster.install())?;
        Ok(cluster)
    }

    fn install(&self) -> Result<()> {
        self.command("kubectl")?.args(["apply", "--filename=tests/kubernetes/setup.yaml"]).run()?;
        let install = "upgrade --install scission deploy/chart --namespace=scission --values=tests/kubernetes/values.yaml --wait --hide-notes";
        self.command("helm")?.args(install.split(' ')).run()
    }

    fn script(&self, verb: &str) -> Result<Command> {
        let mut script = command("bash");
        script.arg(repository().join("tests/cluster.sh")).arg(verb).env("PATH", &self.path);
        script
            .env("K8S_TOOLS_DIR", tools::cache()?.join("tools/kubernetes"))
            .env("K8S_STATE_DIR", tools::cache()?.join("cluster"));
        Ok(script)
    }

    /// A command that can reach the cluster, and has `KUBECONFIG`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let mut command = if self.is_ours { self.script("exec")? } else { command("env") };
        command.arg(program).env("PATH", &self.path);
        Ok(command)
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if self.is_ours
            && let Err(error) = self.script("down").and_then(|mut down| down.run())
        {
            eprintln!("{error}");
        }
    }
}
