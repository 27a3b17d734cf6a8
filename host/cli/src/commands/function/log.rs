//! `scission function log`

use std::{collections::HashSet, time::Duration};

use anyhow::Result;
use clap::Args;
use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use scission_api::retrying;
use scission_model::{Error, FunctionSpec, LogLine, Name, wire::List};

use crate::{api::Api, output};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);
/// One worker's lines may arrive after another's later ones, so each read goes back this far.
const OVERLAP: SignedDuration = SignedDuration::from_secs(5);
const RESTART_TIMEOUT: Duration = Duration::from_secs(30);

pub async fn read_log(api: &Api, name: &Name, filter: &[(&str, String)]) -> Result<Vec<LogLine>, Error> {
    let request = api.client.request(Method::GET, &format!("{}/log", api.path::<FunctionSpec>(name))).query(filter);
    Ok(api.client.json::<List<LogLine>>(request).await?.items)
}

#[derive(Args)]
pub struct Log {
    /// The function's name
    #[arg(long)]
    name: Name,
    /// Keep printing new lines
    #[arg(long, short)]
    follow: bool,
    /// Also show which stream each line was written to
    #[arg(long, short)]
    detail: bool,
    /// Print the newest line first
    #[arg(long, short, conflicts_with = "follow")]
    reverse: bool,
    /// How many of the newest lines to show; 0 shows all that are kept
    #[arg(long, default_value_t = 20, value_name = "LINES")]
    recordcount: usize,
    /// Show only the lines of this request
    #[arg(long, value_name = "ID")]
    request_id: Option<String>,
    /// Print each line as JSON
    #[arg(long, short, value_parser = ["json"], value_name = "FORMAT")]
    output: Option<String>,
}

impl Log {
    pub fn following(name: Name) -> Self {
        Self { name, follow: true, detail: false, reverse: false, recordcount: 0, request_id: None, output: None }
    }

    pub async fn run(self, api: &Api) -> Result<()> {
        let read = async |bound: Option<(&str, String)>| {
            let filter: Vec<_> = bound.into_iter().chain(self.request_id.clone().map(|id| ("requestId", id))).collect();
            retrying(if self.follow { RESTART_TIMEOUT } else { Duration::ZERO }, || read_log(api, &self.name, &filter))
                .await
        };
        let mut lines = read((self.recordcount > 0).then(|| ("limit", self.recordcount.to_string()))).await?;
        // Lines that `--recordcount` left out must not appear later, when `--follow` reads back over the overlap.
        let floor =
            lines.first().filter(|_| lines.len() == self.recordcount).map_or(Timestamp::UNIX_EPOCH, |first| first.time);
        let (mut newest, mut shown) = (floor, HashSet::new());
        if self.reverse {
            lines.reverse();
        }
        loop {
            for line in lines {
                newest = newest.max(line.time);
                if shown.insert((line.time, line.request_id.clone(), line.text.clone())) {
                    self.print(&line)?;
                }
            }
            if !self.follow {
                return Ok(());
            }
            tokio::time::sleep(FOLLOW_INTERVAL).await;
            let after = floor.max(newest - OVERLAP);
            shown.retain(|(time, ..)| *time > after);
            lines = read(Some(("after", after.to_string()))).await?;
        }
    }

    fn print(&self, line @ LogLine { time, stream, request_id, text }: &LogLine) -> Result<()> {
        if self.output.is_some() {
            return output::bytes((serde_json::to_string(line)? + "\n").as_bytes());
        }
        let request = if request_id.is_empty() { "loading" } else { request_id };
        let stream = if self.detail { format!(" {stream:?}").to_lowercase() } else { String::new() };
        output::line(format_args!("{time:.3} [{request}]{stream} {text}"))
    }
}
