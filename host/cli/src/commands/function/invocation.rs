//! `scission function invocation`, and how a stored call is shown.

use anyhow::Result;
use clap::Args;
use scission_model::wire::queues::{Attempt, InvocationId, InvocationState, InvocationStatus};

use crate::{
    api::Api,
    commands::common::spelling,
    output::{self, FormatFlag},
};

#[derive(Args)]
pub struct Inquiry {
    /// The id that the call or the message was given
    #[arg(long)]
    id: InvocationId,
    #[command(flatten)]
    format: FormatFlag,
}

impl Inquiry {
    pub async fn run(self, api: &Api) -> Result<()> {
        let status: InvocationStatus = api.client.get(&api.path_to(format_args!("invocations/{}", self.id))).await?;
        if self.format.print(&status)? {
            return Ok(());
        }
        output::sections(sections(&status))
    }
}

pub(super) fn sections(status: &InvocationStatus) -> Vec<(&'static str, Vec<String>)> {
    let time = |heading, time: jiff::Timestamp| (heading, vec![format!("{time:.0}")]);
    let latest = match status.state {
        InvocationState::Queued => Some(time("Due", status.at)),
        InvocationState::Running => None,
        _ => Some(time("Ended", status.at)),
    };
    let mut sections = vec![
        ("Id", vec![status.id.to_string()]),
        ("Queue", vec![status.queue.to_string()]),
        ("State", vec![spelling(&status.state)]),
        ("Reason", status.reason.iter().cloned().collect()),
        time("Accepted", status.accepted),
    ];
    sections.extend(latest);
    sections.extend([
        ("Attempts", vec![format!("{}, of which {} failed", status.attempts, status.failures)]),
        ("Last attempt", status.last_attempt.iter().map(describe_attempt).collect()),
        ("Dedup key", status.dedup_key.iter().cloned().collect()),
    ]);
    sections
}

pub(super) fn describe_attempt(Attempt { status, detail }: &Attempt) -> String {
    let status = status.map_or("no answer".into(), |status| status.to_string());
    if detail.is_empty() { status } else { format!("{status}: {}", detail.trim_end()) }
}
