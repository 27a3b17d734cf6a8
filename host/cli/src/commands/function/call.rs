//! `scission function test`

use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Args;
use futures::TryStreamExt;
use reqwest::{
    Method,
    header::{AUTHORIZATION, HeaderName, HeaderValue},
};
use scission_api::{Client, transport_error};
use scission_model::{
    FunctionSpec, Name, REQUEST_ID_HEADER,
    wire::{FUNCTION_AUTHORIZATION_HEADER, INVOKED_HEADER},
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
        let mut response = api.client.exchange(request).await?;
        if !response.headers().contains_key(INVOKED_HEADER) {
            response = Client::successful(response).await?;
        }
        let status = response.status();
        let id =
            response.headers().get(REQUEST_ID_HEADER).and_then(|id| id.to_str().ok()).unwrap_or_default().to_owned();
        let mut chunks =
            response.bytes_stream().map_err(|error| transport_error(error).about("the answer was cut short"));
        let mut ends_in_newline = true;
        while let Some(chunk) = chunks.try_next().await? {
            ends_in_newline = chunk.ends_with(b"\n");
            output::bytes(&chunk)?;
        }
        if !ends_in_newline && std::io::IsTerminal::is_terminal(&std::io::stdout()) {
            output::line("")?;
        }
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
