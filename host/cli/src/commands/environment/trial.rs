//! One run of the conformance suite: how its checks call the CLI and the sample function. The suite knows no language, so
//! it tells the sample what to do in the header `x-do`. docs/languages.md lists that header's values.

use std::{path::PathBuf, process::Stdio};

use anyhow::{Context, Result, bail, ensure};
use reqwest::{Method, RequestBuilder, Response};
use scission_model::{FunctionSpec, Manifest};

use crate::{api::Api, output};

/// The name of the environment, the function and the secret that the suite creates.
pub const NAME: &str = "trial";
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
pub async fn check(what: &str, outcome: impl Future<Output = Result<&'static str>>) -> bool {
    let outcome = output::while_working(format!("Checking that {what}"), async |_| outcome.await).await;
    let _ = match &outcome {
        Ok("") => output::line(format_args!("ok      {what}")),
        Ok(remark) => output::line(format_args!("ok      {what} ({remark})")),
        Err(error) => output::line(format_args!("FAILED  {what}: {error:#}")),
    };
    outcome.is_ok()
}

impl Trial {
    /// Runs this program and returns its stdout. `line` is split at spaces, and `values` follow it unsplit.
    pub async fn scission(&self, line: &str, values: &[&str]) -> Result<String> {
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

    pub async fn update(&self, flags: &str) -> Result<()> {
        self.scission(&format!("function update --name {NAME} {flags}"), &[]).await.map(drop)
    }

    pub fn request(&self, word: &str) -> Result<RequestBuilder> {
        let path = format!("{}/invoke/a%20b?c=d", self.api.path::<FunctionSpec>(&NAME.parse()?));
        Ok(self.api.client.request(Method::PUT, &path).header("x-do", word))
    }

    pub async fn send(&self, word: &str, body: &str) -> Result<Response> {
        Ok(self.api.client.exchange(self.request(word)?.body(body.to_owned())).await?)
    }

    pub async fn ask(&self, word: &str, body: &str) -> Result<String> {
        let response = self.send(word, body).await?;
        if response.status() != 200 {
            let log = self.scission(&format!("function log --name {NAME}"), &[]).await?;
            bail!("`{word}` was answered with {}: {}", response.status(), log.lines().last().unwrap_or_default());
        }
        Ok(response.text().await?)
    }

    pub async fn expect(&self, word: &str, body: &str, wanted: &str) -> Result<()> {
        let answer = self.ask(word, body).await?;
        ensure!(answer == wanted, "`{word}` was answered with {answer:?}, not {wanted:?}");
        Ok(())
    }

    pub async fn count(&self) -> Result<u32> {
        self.ask("count", "").await?.parse().context("`count` gave no number")
    }

    pub async fn echoes(&self) -> Result<&'static str> {
        for body in [String::new(), TEXT.into(), TEXT.repeat(LARGE_REPEATS)] {
            let response = self.send("echo", &body).await?;
            ensure!(response.status() == 201, "the status is {}, not 201", response.status());
            let seen = response.headers().get("x-seen").context("the header x-seen is missing")?;
            ensure!(seen == "PUT c=d", "x-seen is {seen:?}, not the method and the query");
            ensure!(response.text().await? == body, "a body of {} bytes came back changed", body.len());
        }
        Ok("")
    }
}
