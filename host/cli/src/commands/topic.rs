//! `scission topic`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use reqwest::{
    Method, RequestBuilder,
    header::{CONTENT_TYPE, HeaderValue},
};
use scission_model::{
    QueueType, Topic,
    text::truncate,
    wire::{
        List,
        queues::{MAX_MESSAGE_BYTES, Published, TOPIC_HISTORY, TopicMessage},
    },
};
use serde::de::IgnoredAny;

use super::common::text_or_file;
use crate::{
    api::Api,
    lacking,
    output::{self, Format, FormatFlag, Usage},
};

const JSON: &str = "application/json";
/// How much of a body a table shows without `-o wide`.
const SHOWN_BYTES: usize = 120;

#[derive(Subcommand)]
pub enum Command {
    /// Publish a message; each trigger of the topic gets a copy
    Publish {
        #[command(flatten)]
        topic: TopicFlags,
        /// The message's body
        #[arg(long, allow_hyphen_values = true, required_unless_present = "file", conflicts_with = "file")]
        data: Option<String>,
        /// A file that holds the body, or - for stdin
        #[arg(long, value_name = "PATH")]
        file: Option<PathBuf>,
        /// The message's media type
        #[arg(long, default_value = JSON, value_parser = media_type, value_name = "TYPE")]
        content_type: HeaderValue,
        #[command(flatten)]
        format: FormatFlag,
    },
    /// Show a topic's latest messages, oldest first, without consuming them
    Peek {
        #[command(flatten)]
        topic: TopicFlags,
        /// How many to show; a topic keeps its latest 100
        #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..), value_name = "COUNT")]
        limit: u32,
        #[command(flatten)]
        format: FormatFlag,
    },
}

fn media_type(text: &str) -> Result<HeaderValue, &'static str> {
    text.parse().ok().filter(|_| text.is_ascii() && text.contains('/')).ok_or("write a media type such as text/plain")
}

#[derive(Args)]
pub struct TopicFlags {
    /// The topic's name
    #[arg(long)]
    topic: Topic,
    /// Accepted as in Fission, but only for built-in topics
    #[arg(long, hide = true, value_parser = lacking::queue_type)]
    mqtype: Option<QueueType>,
}

impl TopicFlags {
    fn request(&self, api: &Api, method: Method) -> Result<RequestBuilder> {
        ensure!(
            self.mqtype.unwrap_or_default() == QueueType::Statestore,
            Usage("`topic` reaches only built-in topics; use the broker's own client")
        );
        Ok(api.client.request(method, &api.path_to(format_args!("topics/{}/messages", self.topic))))
    }
}

impl Command {
    pub async fn run(self, api: &Api) -> Result<()> {
        match self {
            Self::Publish { topic, data, file, content_type, format } => {
                let request = topic.request(api, Method::POST)?.header(CONTENT_TYPE, &content_type);
                let body = text_or_file(data, file.as_deref(), MAX_MESSAGE_BYTES, "a message")?;
                if content_type == JSON && serde_json::from_slice::<IgnoredAny>(&body).is_err() {
                    output::note("warning: the body is not JSON, so a function may refuse it; set --content-type");
                }
                let published: Published = api.client.json(request.body(body)).await?;
                if format.print(&published)? {
                    return Ok(());
                }
                let ids: Vec<_> = published.invocations.iter().map(ToString::to_string).collect();
                let fate = match ids.len() {
                    0 => "which has no trigger".into(),
                    count => format!("and queued for {}: {}", output::counted(count as u64, "trigger"), ids.join(", ")),
                };
                output::line(format_args!("message published to topic '{}', {fate}", topic.topic))
            }
            Self::Peek { topic, limit, format } => {
                let request = topic.request(api, Method::GET)?.query(&[("limit", limit.min(TOPIC_HISTORY))]);
                let messages: List<TopicMessage> = api.client.json(request).await?;
                let shown_bytes = if format.output == Some(Format::Wide) { usize::MAX } else { SHOWN_BYTES };
                let headings = ["PUBLISHED", "CONTENT-TYPE", "BODY", "HEADERS"];
                format.print_list(&messages, &headings, 3, |message| row(message, shown_bytes))
            }
        }
    }
}

fn row(TopicMessage { published, message }: &TopicMessage, shown_bytes: usize) -> Vec<String> {
    let mut body = output::body_as_text(&message.body);
    truncate(&mut body, shown_bytes);
    let others = message.headers.iter().filter(|(name, _)| name != CONTENT_TYPE.as_str());
    vec![
        format!("{published:.3}"),
        message.header(CONTENT_TYPE.as_str()).unwrap_or("-").into(),
        body,
        others.map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>().join(", "),
    ]
}
