//! `scission function test`

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use futures::TryStreamExt;
use reqwest::{
    Method, Response,
    header::{AUTHORIZATION, HeaderName, HeaderValue},
};
use scission_api::{Client, transport_error};
use scission_model::{
    FunctionSpec, Name, Period, REQUEST_ID_HEADER,
    wire::{
        FUNCTION_AUTHORIZATION_HEADER, INVOKED_HEADER,
        queues::{Accepted, INVOKE_DELAY_HEADER, INVOKE_MODE_HEADER},
    },
};

use super::log::read_log;
use crate::{
    api::Api,
    commands::common::{duration, key_and_value},
    output,
};

fn header(text: &str) -> Result<(HeaderName, HeaderValue), &'static str> {
    let parse = |(name, value): (&str, &str)| {
        Some((name.trim().parse().ok()?, HeaderValue::from_bytes(value.trim().as_bytes()).ok()?))
    };
    text.split_once(':').and_then(parse).ok_or("write 'Name: value'")
}

#[derive(Args)]
pub struct Test {
    /// The function's name
    #[arg(long)]
    name: Name,
    /// The HTTP method [default: GET, or POST with a body]
    #[arg(long, value_parser = |text: &str| text.to_uppercase().parse::<Method>())]
    method: Option<Method>,
    /// The request's body
    #[arg(long, short, allow_hyphen_values = true)]
    body: Option<String>,
    /// A header to send
    #[arg(long, short = 'H', value_parser = header, value_name = "NAME: VALUE")]
    header: Vec<(HeaderName, HeaderValue)>,
    /// A query parameter to send
    #[arg(long, short, value_parser = key_and_value, value_name = "KEY=VALUE")]
    query: Vec<(String, String)>,
    /// The path that the function sees
    #[arg(long, default_value = "/")]
    subpath: String,
    /// How long to wait for the response; 0 waits for as long as the function may run
    #[arg(long, short, default_value = "0", value_parser = duration, value_name = "DURATION")]
    timeout: Duration,
    /// Queue the call and print its id, without waiting for it to run; the function must have --async
    #[arg(long = "async")]
    is_async: bool,
    /// How long the queued call waits before it runs, such as 10m, up to 30d
    #[arg(long, requires = "is_async", value_name = "DURATION")]
    delay: Option<Period>,
}

impl Test {
    pub async fn run(self, api: &Api) -> Result<()> {
        match self.timeout {
            Duration::ZERO => self.call(api).await,
            limit => tokio::time::timeout(limit, self.call(api))
                .await
                .ok()
                .context("there was no answer within --timeout")?,
        }
    }

    async fn call(self, api: &Api) -> Result<()> {
        let method = self.method.unwrap_or(if self.body.is_some() { Method::POST } else { Method::GET });
        // The subpath is normalised separately, so that `..` cannot lead to another part of the API.
        let url = reqwest::Url::parse(&format!("http://function/{}", self.subpath.trim_start_matches('/')))?;
        let path = format!(
            "{}/invoke{}",
            api.path::<FunctionSpec>(&self.name),
            url.as_str().trim_start_matches("http://function")
        );
        let mut request = api.client.request(method, &path).query(&self.query).body(self.body.unwrap_or_default());
        for (name, value) in self.header {
            request = match name {
                AUTHORIZATION => request.header(FUNCTION_AUTHORIZATION_HEADER, value),
                name => request.header(name, value),
            };
        }
        if self.is_async {
            require_opt_in(api, &self.name).await?;
            // Given a delay, even of zero, a router that has not seen the opt-in refuses the call and does not run it.
            let delay = self.delay.unwrap_or_default().to_string();
            request = request.header(INVOKE_MODE_HEADER, "async").header(INVOKE_DELAY_HEADER, delay);
        }
        let mut response = api.client.exchange(request).await?;
        if !response.headers().contains_key(INVOKED_HEADER) {
            response = Client::successful(response).await?;
        }
        if self.is_async {
            return print_id(response).await;
        }
        let status = response.status();
        let id =
            response.headers().get(REQUEST_ID_HEADER).and_then(|id| id.to_str().ok()).unwrap_or_default().to_owned();
        let mut chunks =
            response.bytes_stream().map_err(|error| transport_error(error).about("the answer was cut short"));
        let mut last = None;
        while let Some(chunk) = chunks.try_next().await? {
            last = chunk.last().copied().or(last);
            output::bytes(&chunk)?;
        }
        output::end_line_on_terminal(last.as_slice())?;
        if status.as_u16() < 400 {
            return Ok(());
        }
        read_log(api, &self.name, &[("requestId", id.clone())])
            .await?
            .iter()
            .for_each(|line| output::to_stderr(&line.text));
        bail!("function \"{}\" answered {status} (request {id})", self.name)
    }
}

async fn require_opt_in(api: &Api, name: &Name) -> Result<()> {
    ensure!(
        api.get::<FunctionSpec>(name).await?.spec.invocation.is_some(),
        "function \"{name}\" has not opted in to asynchronous calls; run `scission function update --name {name} --async`"
    );
    Ok(())
}

async fn print_id(response: Response) -> Result<()> {
    let (status, body) = (response.status(), response.text().await.map_err(transport_error)?);
    let Ok(Accepted { invocation_id }) = serde_json::from_str(&body) else {
        let error = serde_json::from_str::<serde_json::Value>(&body).unwrap_or_default();
        bail!("the call was not queued ({status}): {}", error["message"].as_str().unwrap_or(&body));
    };
    output::line(invocation_id)?;
    output::note(format_args!("Queued; follow it with `scission function invocation --id {invocation_id}`."));
    Ok(())
}
