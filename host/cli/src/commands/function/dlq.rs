//! `scission function dlq`: the calls and messages that were given up.

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use reqwest::Method;
use scission_model::{
    Error, Name,
    wire::{
        List,
        queues::{Affected, Invocation, InvocationId, InvocationStatus, QueueName, Selection},
    },
};

use super::invocation::{describe_attempt, sections};
use crate::{
    api::Api,
    output::{self, FormatFlag},
};

/// A summary counts no further, so that it takes one small request.
const COUNTED: u32 = 100;

#[derive(Subcommand)]
pub enum Command {
    /// List dead letters, oldest first
    List {
        #[command(flatten)]
        queue: QueueFlags,
        /// How many to list
        #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..), value_name = "COUNT")]
        limit: u32,
        #[command(flatten)]
        format: FormatFlag,
    },
    /// Show one dead letter, with its request
    Show {
        /// The dead letter's id
        #[arg(long)]
        id: InvocationId,
        #[command(flatten)]
        queue: QueueFlags,
        #[command(flatten)]
        format: FormatFlag,
    },
    /// Queue dead letters again, with all their attempts ahead of them
    Redrive(Choice),
    /// Delete dead letters for good
    Purge(Choice),
}

#[derive(Args)]
#[group(multiple = false)]
pub struct QueueFlags {
    /// Only this function's calls [default: the whole namespace's calls and messages]
    #[arg(long, value_name = "FUNCTION")]
    name: Option<Name>,
    /// Only this trigger's messages
    #[arg(long, value_name = "NAME")]
    mqtrigger: Option<Name>,
    /// Only this queue: function/NAME or mqtrigger/NAME
    #[arg(long)]
    queue: Option<QueueName>,
}

impl QueueFlags {
    fn chosen(self) -> Option<QueueName> {
        self.name.map(QueueName::Function).or(self.mqtrigger.map(QueueName::Mqtrigger)).or(self.queue)
    }
}

#[derive(Args)]
pub struct Choice {
    #[command(flatten)]
    extent: Extent,
    #[command(flatten)]
    queue: QueueFlags,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Extent {
    /// One dead letter's id
    #[arg(long)]
    id: Option<InvocationId>,
    /// Every dead letter of the namespace, or of the queue that is named
    #[arg(long)]
    all: bool,
}

impl Choice {
    async fn act(self, api: &Api, verb: &str, outcome: &str) -> Result<()> {
        let selection = Selection { queue: self.queue.chosen(), id: self.extent.id };
        let request = api.client.request(Method::POST, &api.path_to(format_args!("deadletters/{verb}")));
        let Affected { count } = api.client.json(request.json(&selection)).await?;
        ensure!(
            count > 0 || self.extent.all,
            "{} has no dead letter with this id; `scission function dlq list` shows what there is",
            selection.queue.map_or(format!("namespace {}", api.namespace), |queue| format!("queue {queue}"))
        );
        output::line(format_args!("{} {outcome}", output::counted(count, "dead letter")))
    }
}

impl Command {
    pub async fn run(self, api: &Api) -> Result<()> {
        match self {
            Self::List { queue, limit, format } => {
                let headings = ["ID", "QUEUE", "REASON", "ATTEMPTS", "ENDED", "LAST-ATTEMPT"];
                format.print_list(&list(api, queue.chosen(), limit).await?, &headings, 5, |status| {
                    vec![
                        status.id.to_string(),
                        status.queue.to_string(),
                        status.reason.clone().unwrap_or_default(),
                        status.attempts.to_string(),
                        format!("{:.0}", status.at),
                        status.last_attempt.as_ref().map(describe_attempt).unwrap_or_default(),
                    ]
                })
            }
            Self::Show { id, queue, format } => show(api, id, queue.chosen(), &format).await,
            Self::Redrive(choice) => choice.act(api, "redrive", "queued again").await,
            Self::Purge(choice) => choice.act(api, "purge", "deleted").await,
        }
    }
}

async fn list(api: &Api, queue: Option<QueueName>, limit: u32) -> Result<List<InvocationStatus>, Error> {
    api.pages(&api.path_to("deadletters"), ("queue", queue.map(|queue| queue.to_string())), limit).await
}

/// Says how many dead letters a queue or the namespace has, and how to list them. Returns `None` if it has none.
pub async fn summary(api: &Api, queue: Option<QueueName>) -> Result<Option<String>, Error> {
    let flag = queue.as_ref().map(|queue| format!(" --queue {queue}")).unwrap_or_default();
    let List { items, next } = list(api, queue, COUNTED).await?;
    let more = if next.is_some() { " or more" } else { "" };
    Ok((!items.is_empty()).then(|| format!("{}{more}; see `scission function dlq list{flag}`", items.len())))
}

async fn show(api: &Api, id: InvocationId, queue: Option<QueueName>, format: &FormatFlag) -> Result<()> {
    let letter: Invocation = api.client.get(&api.path_to(format_args!("deadletters/{id}"))).await?;
    ensure!(
        queue.is_none_or(|queue| queue == letter.status.queue),
        "this dead letter is in another queue, {}; give only its --id",
        letter.status.queue
    );
    if format.print(&letter)? {
        return Ok(());
    }
    let mut sections = sections(&letter.status);
    if let Some(message) = &letter.message {
        sections.extend([
            ("Request", vec![format!("{} {}", message.method, message.uri)]),
            ("Headers", message.headers.iter().map(|(name, value)| format!("{name}: {value}")).collect()),
            ("Body", output::body_as_text(&message.body).lines().map(Into::into).collect()),
        ]);
    }
    output::sections(sections)
}
