//! The conformance suite. It tests what users expect of any language, through the CLI, in a namespace of its own. The
//! suite knows no language, so it tells the sample function what to do in the header `x-do`. docs/languages.md lists
//! that header's values.

use std::{path::PathBuf, process::Stdio};

use anyhow::{Context, Result, bail, ensure};
use reqwest::Method;
use scission_model::{BuildStatus, Function, FunctionSpec, Manifest, Package, PackageSpec};

use crate::{api::Api, output};

pub const SAMPLES: [&str; 2] = ["good", "bad"];
/// The name of the environment, the function and the secret that the suite creates.
const NAME: &str = "trial";
/// Makes a body that is too large to arrive with the request's headers, or to be sent in one write.
const LARGE_REPEATS: usize = 150_000;
const TEXT: &str = "é ✓ <&>\n";

pub struct Trial {
    pub api: Api,
    pub data_dir: PathBuf,
    pub samples: PathBuf,
    /// The path of the bundle's zip, or the name of a built-in environment.
    pub bundle: String,
    pub manifest: Manifest,
}

/// Prints one check's result, and returns whether it passed. A check may add a remark.
async fn check(what: &str, outcome: impl Future<Output = Result<&'static str>>) -> bool {
    let outcome = output::while_working(format!("Checking that {what}"), async |_| outcome.await).await;
    let _ = match &outcome {
        Ok("") => output::line(format_args!("ok      {what}")),
        Ok(remark) => output::line(format_args!("ok      {what} ({remark})")),
        Err(error) => output::line(format_args!("FAILED  {what}: {error:#}")),
    };
    outcome.is_ok()
}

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
                check("fresh instances work, and draw their own random numbers", self.starts_afresh()).await,
                check("the bad sample is refused at upload, with its file and line", self.refuses()).await,
            ]);
        }
        self.clean_up().await;
        let failures = passed.iter().filter(|passed| !**passed).count();
        ensure!(failures == 0, "{} does not conform: {failures} of the checks failed", self.manifest.name);
        Ok(())
    }

    /// Runs this program and returns its stdout. `line` is split at spaces, and `values` follow it unsplit.
    async fn scission(&self, line: &str, values: &[&str]) -> Result<String> {
        let mut command = tokio::process::Command::new(std::env::current_exe()?);
        command.args(["-v0", "--namespace", &self.api.namespace, "--data-dir"]).arg(&self.data_dir);
        command
            .args(line.split(' '))
            .args(values)
            .env_remove("SCISSION_SERVER")
            .stdin(Stdio::null())
            .kill_on_drop(true);
        let ended = command.output().await?;
        ensure!(
            ended.status.success(),
            "{}",
            String::from_utf8_lossy(&ended.stderr).trim().trim_start_matches("error: ")
        );
        Ok(String::from_utf8_lossy(&ended.stdout).into())
    }

    async fn upload(&self, line: &str, sample: &str) -> Result<String> {
        let flag = if self.manifest.builder.is_some() { "--source-files" } else { "--deployment-package" };
        self.scission(line, &[flag, &self.samples.join(sample).to_string_lossy()]).await
    }

    async fn send(&self, word: &str, body: &str) -> Result<reqwest::Response> {
        let path = format!("{}/invoke/a%20b?c=d", self.api.path::<FunctionSpec>(&NAME.parse()?));
        let request = self.api.client.request(Method::PUT, &path).header("x-do", word).body(body.to_owned());
        Ok(self.api.client.exchange(request).await?)
    }

    async fn ask(&self, word: &str, body: &str) -> Result<String> {
        let response = self.send(word, body).await?;
        if response.status() != 200 {
            let log = self.scission(&format!("function log --name {NAME}"), &[]).await?;
            bail!("`{word}` was answered with {}: {}", response.status(), log.lines().last().unwrap_or_default());
        }
        Ok(response.text().await?)
    }

    async fn expect(&self, word: &str, body: &str, wanted: &str) -> Result<()> {
        let answer = self.ask(word, body).await?;
        ensure!(answer == wanted, "`{word}` was answered with {answer:?}, not {wanted:?}");
        Ok(())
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

    async fn echoes(&self) -> Result<&'static str> {
        for body in [String::new(), TEXT.into(), TEXT.repeat(LARGE_REPEATS)] {
            let response = self.send("echo", &body).await?;
            ensure!(response.status() == 201, "the status is {}, not 201", response.status());
            let seen = response.headers().get("x-seen").context("the header x-seen is missing")?;
            ensure!(seen == "PUT c=d", "x-seen is {seen:?}, not the method and the query");
            ensure!(response.text().await? == body, "a body of {} bytes came back changed", body.len());
        }
        Ok("")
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
        let first: u32 = self.ask("count", "").await?.parse().context("`count` gave no number")?;
        // A request that arrives before the previous one has quite ended gets another instance, so try several times.
        for _ in 0..10 {
            if self.ask("count", "").await?.parse().is_ok_and(|later: u32| later > first) {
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
        self.scission(&format!("function update --name {NAME} --onceonly"), &[]).await?;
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
