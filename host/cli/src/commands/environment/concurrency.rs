//! The conformance suite's checks of many requests in one instance. They keep a request in flight by withholding the end
//! of its body, so a sample needs no way to wait.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures::{StreamExt, stream};
use reqwest::{Body, Response};
use scission_model::REQUEST_ID_HEADER;
use tokio::{sync::oneshot, task::JoinHandle, time::sleep};

use super::trial::{NAME, Trial, check};

/// How many requests of each kind a check holds at once.
const HELD: usize = 4;
/// On a busy machine the pool may spread requests over instances, so a check that needs them on one tries again.
const ATTEMPTS: usize = 3;
/// Time enough for a request to reach its instance. If it takes longer, a check is weaker but does not fail.
const ARRIVAL: Duration = Duration::from_millis(50);
const SHORT_TIMEOUT: Duration = Duration::from_secs(2);

/// A request that has sent half of its body.
struct Held {
    rest: Vec<u8>,
    sender: oneshot::Sender<Vec<u8>>,
    response: JoinHandle<scission_model::Result<Response>>,
}

impl Held {
    /// Sends the rest of the body, and waits for the response.
    async fn finish(self) -> Result<Response> {
        let _ = self.sender.send(self.rest);
        Ok(self.response.await??)
    }

    /// Finishes a request for `echo`, which must answer with `body`.
    async fn expect_echo(self, body: &str) -> Result<()> {
        let response = self.finish().await?;
        ensure!(response.status() == 201, "a request that was waiting was answered with {}", response.status());
        let answer = response.text().await?;
        ensure!(answer == body, "a request that sent {body:?} was answered with {answer:?}");
        Ok(())
    }
}

fn unique_lines() -> [String; HELD] {
    std::array::from_fn(|_| format!("line {:016x}", fastrand::u64(..)))
}

impl Trial {
    /// Returns whether each check passed. This changes the function's `--requests-per-instance` and `--fntimeout`.
    pub async fn check_concurrency(&self) -> Vec<bool> {
        let what = "requests overlap in one instance";
        let update = self.update("--requests-per-instance 100").await;
        if update.as_ref().is_err_and(|error| error.to_string().contains("one request at a time")) {
            return vec![check(what, async { Ok("not checked: the sample takes one request at a time") }).await];
        }
        let overlaps = async {
            update?;
            self.overlaps().await
        };
        if !check(what, overlaps).await {
            return vec![false];
        }
        vec![
            check("overlapping requests get their own answers, whole or streamed", self.answers_each()).await,
            check("overlapping requests get their own log lines", self.logs_each()).await,
            check("a failure ends only its own request", self.fails_alone()).await,
            check("a timeout ends only its own request", self.times_out_alone()).await,
        ]
    }

    async fn hold(&self, word: &str, body: &str) -> Result<Held> {
        let ((start, rest), (sender, receiver)) = (body.as_bytes().split_at(body.len() / 2), oneshot::channel());
        let pieces = stream::iter([Ok(start.to_vec())]).chain(stream::once(receiver));
        let (client, request) = (self.api.client.clone(), self.request(word)?.body(Body::wrap_stream(pieces)));
        let response = tokio::spawn(async move { client.exchange(request).await });
        sleep(ARRIVAL).await;
        Ok(Held { rest: rest.to_vec(), sender, response })
    }

    async fn hold_each(&self, word: &str, bodies: &[String]) -> Result<Vec<Held>> {
        let mut held = Vec::new();
        for body in bodies {
            held.push(self.hold(word, body).await?);
        }
        Ok(held)
    }

    /// Returns a count that the next from the same instance exceeds, and that a new instance's first does not.
    async fn raised_count(&self) -> Result<u32> {
        self.count().await?;
        self.count().await
    }

    async fn overlaps(&self) -> Result<&'static str> {
        for _ in 0..ATTEMPTS {
            let before = self.raised_count().await?;
            let held = self.hold("echo", "held").await?;
            let meanwhile = self.count().await?;
            held.expect_echo("held").await?;
            if meanwhile > before {
                return Ok("");
            }
        }
        bail!("an instance took no request while it waited for another's body; include `subscribe` in every wait")
    }

    async fn answers_each(&self) -> Result<&'static str> {
        let bodies = unique_lines();
        let held = self.hold_each("echo", &bodies).await?;
        self.echoes().await?;
        for (request, body) in held.into_iter().zip(&bodies).rev() {
            request.expect_echo(body).await?;
        }
        Ok("")
    }

    async fn logs_each(&self) -> Result<&'static str> {
        let (lines, mut ids) = (unique_lines(), Vec::new());
        for request in self.hold_each("log", &lines).await? {
            let response = request.finish().await?;
            ids.push(response.headers().get(REQUEST_ID_HEADER).context("a response has no id")?.to_str()?.to_owned());
            response.bytes().await?;
        }
        for (id, own) in ids.iter().zip(&lines) {
            let log = self.scission(&format!("function log --name {NAME} --request-id"), &[id.as_str()]).await?;
            ensure!(
                lines.iter().filter(|line| log.contains(*line)).eq([own]),
                "what a request printed is not logged under its id; flush output, and call `work-on`, at each switch"
            );
        }
        Ok("")
    }

    async fn fails_alone(&self) -> Result<&'static str> {
        let bystander = self.hold("echo", "bystander").await?;
        let status = self.send("fail", "").await?.status();
        ensure!(status == 500, "the status is {status}, not 500");
        bystander.expect_echo("bystander").await.map(|()| "")
    }

    async fn times_out_alone(&self) -> Result<&'static str> {
        self.update(&format!("--fntimeout {}", SHORT_TIMEOUT.as_secs())).await?;
        for _ in 1..ATTEMPTS {
            if self.outlasts_a_timeout().await.is_ok() {
                return Ok("");
            }
        }
        self.outlasts_a_timeout().await.map(|()| "")
    }

    /// Lets one request time out while a later one is waiting. On a slow machine, that one may time out too.
    async fn outlasts_a_timeout(&self) -> Result<()> {
        let before = self.raised_count().await?;
        let stalled = self.hold("variable", "GREETING").await?;
        sleep(SHORT_TIMEOUT * 3 / 4).await;
        let bystander = self.hold("echo", "bystander").await?;
        // The status need not be 504, because a loader may give the function a deadline just before the host's.
        stalled.response.await??;
        bystander.expect_echo("bystander").await?;
        ensure!(self.count().await? > before, "the instance did not survive; on `cancelled`, end only that exchange");
        Ok(())
    }
}
