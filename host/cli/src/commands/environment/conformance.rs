//! The conformance suite. It tests what users expect of any language, through the CLI, in a namespace of its own.

use anyhow::{Context, Result, bail, ensure};
use scission_model::{BuildStatus, Function, Package, PackageSpec};

use super::trial::{NAME, Trial, check};

pub const SAMPLES: [&str; 2] = ["good", "bad"];

impl Trial {
    pub async fn run(self) -> Result<()> {
        let mut passed = vec![
            check("the bundle's modules keep their contracts", self.create_environment()).await
                && check("the good sample builds and loads", self.create_function()).await,
        ];
        if passed[0] {
            passed.extend([
                check("requests and responses pass through whole", self.echoes()).await,
                check("variables, secrets and the log work", self.has_variables_secrets_and_log()).await,
                check("an instance keeps its state", self.counts()).await,
                check("a failure gives 500, and the function goes on", self.fails()).await,
                check("the same source builds the same package", self.builds_alike()).await,
            ]);
            passed.extend(self.check_concurrency().await);
            passed.extend([
                check("fresh instances work, and draw their own random numbers", self.starts_afresh()).await,
                check("the bad sample is refused at upload, with its file and line", self.refuses()).await,
            ]);
        }
        self.clean_up().await;
        let failures = passed.iter().filter(|passed| !**passed).count();
        ensure!(failures == 0, "{} does not conform: {failures} of the checks failed", self.manifest.name);
        Ok(())
    }

    async fn upload(&self, line: &str, sample: &str) -> Result<String> {
        let flag = if self.manifest.builder.is_some() { "--source-files" } else { "--deployment-package" };
        self.scission(line, &[flag, &self.samples.join(sample).to_string_lossy()]).await
    }

    async fn package(&self) -> Result<Package> {
        let function: Function = self.api.get(&NAME.parse()?).await?;
        Ok(self.api.get(function.spec.package_name().context("the function has no package")?).await?)
    }

    async fn create_environment(&self) -> Result<&'static str> {
        let runtime = if self.manifest.runtime.is_some() { &self.bundle } else { "wasm" };
        let builder = self.manifest.builder.iter().flat_map(|_| ["--builder", &self.bundle]);
        let flags: Vec<_> = ["--runtime", runtime].into_iter().chain(builder).collect();
        self.scission(&format!("environment create --name {NAME}"), &flags).await.map(|_| "")
    }

    async fn create_function(&self) -> Result<&'static str> {
        self.scission(&format!("secret create --name {NAME} --from-literal key=hidden"), &[]).await?;
        let create = format!("function create --name {NAME} --env {NAME} --secret {NAME} -e GREETING=hello");
        self.upload(&create, SAMPLES[0]).await.map(|_| "")
    }

    async fn has_variables_secrets_and_log(&self) -> Result<&'static str> {
        self.expect("variable", "GREETING", "hello").await?;
        self.expect("read", &format!("/secrets/{}/{NAME}/key", self.api.namespace), "hidden").await?;
        let line = format!("line {}", fastrand::u64(..));
        self.ask("log", &line).await?;
        let log = self.scission(&format!("function log --name {NAME}"), &[]).await?;
        ensure!(log.contains(&line), "what the function printed is not in its log; flush output after each request");
        Ok("")
    }

    async fn counts(&self) -> Result<&'static str> {
        let first = self.count().await?;
        // A request that arrives before the previous one has quite ended gets another instance, so try several times.
        for _ in 0..10 {
            if self.count().await? > first {
                return Ok("");
            }
        }
        bail!("`count` does not rise")
    }

    async fn fails(&self) -> Result<&'static str> {
        let status = self.send("fail", "").await?.status();
        ensure!(status == 500, "the status is {status}, not 500");
        self.expect("variable", "GREETING", "hello").await.map(|()| "")
    }

    async fn builds_alike(&self) -> Result<&'static str> {
        let before = self.package().await?;
        if before.build_status() == BuildStatus::None {
            return Ok("there is no builder");
        }
        self.scission("package rebuild --name", &[before.name()]).await?;
        ensure!(self.package().await?.deployment() == before.deployment(), "a second build wrote other files");
        Ok("")
    }

    async fn starts_afresh(&self) -> Result<&'static str> {
        self.update("--onceonly --requests-per-instance 1 --fntimeout 60").await?;
        self.has_variables_secrets_and_log().await?;
        self.expect("count", "", &self.ask("count", "").await?).await?;
        ensure!(
            self.ask("random", "").await? != self.ask("random", "").await?,
            "two instances drew the same random number; seed the generator in `resume`"
        );
        let is_shared = self.ask("loaded", "").await? == self.ask("loaded", "").await?;
        Ok(if is_shared { "from a snapshot" } else { "with no snapshot" })
    }

    async fn refuses(&self) -> Result<&'static str> {
        let refused = self.upload(&format!("function update --name {NAME}"), SAMPLES[1]).await;
        ensure!(refused.is_err(), "the bad sample was accepted");
        let function: Function = self.api.get(&NAME.parse()?).await?;
        let mut diagnostics = self.package().await?.status.diagnostics.into_iter().chain(function.status.diagnostics);
        let is_placed = diagnostics.any(|one| one.line > 0 && self.samples.join(SAMPLES[1]).join(one.file).is_file());
        ensure!(is_placed, "no diagnostic names one of the sample's files and a line");
        self.expect("variable", "GREETING", "hello").await.map(|()| "")
    }

    async fn clean_up(&self) {
        let _ = self.scission(&format!("function delete --name {NAME}"), &[]).await;
        let packages = self.api.list::<PackageSpec>(false).await.unwrap_or_default();
        for name in packages.iter().map(Package::name) {
            let _ = self.api.delete::<PackageSpec>(name, true).await;
        }
        for kind in ["secret", "environment"] {
            let _ = self.scission(&format!("{kind} delete --name {NAME}"), &[]).await;
        }
    }
}
