//! Reads what a NATS server sends. Streams' messages go to the inbox, and the library gets only small replies.

use std::{convert::Infallible, time::Duration};

use scission_model::{Error, Result};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};

use crate::brokers::{headers::Headers, inbox::Inbox, relay::pass_on, source::Source};

/// A large cluster's greeting lists all its servers.
const MAX_LINE_BYTES: usize = 64 * 1024;
/// JetStream stores no larger block of headers.
const MAX_HEADER_BYTES: usize = 64 * 1024;
/// The largest reply describes one stream.
const MAX_REPLY_BYTES: usize = 256 * 1024;
/// A receipt holds two names and a few numbers.
const MAX_RECEIPT_BYTES: usize = 1024;
/// The library queues an answer to every ping, without limit, so a flood of them is slowed down.
const PING_PAUSE: Duration = Duration::from_millis(10);
/// Tells the function which subject a wildcard matched. NATS uses this name when it republishes.
const SUBJECT_HEADER: &[u8] = b"nats-subject";

fn not_nats() -> Error {
    Error::unavailable("its answer is not in the protocol of NATS; check the port")
}

pub(super) struct Greeting {
    pub(super) requires_tls: bool,
    pub(super) offers_tls: bool,
    max_payload: u64,
}

impl Greeting {
    pub(super) async fn read(broker: &mut Source<impl AsyncRead + Unpin>) -> Result<Self> {
        Self::parse(&broker.line(MAX_LINE_BYTES).await?.ok_or_else(not_nats)?)
    }

    fn parse(line: &[u8]) -> Result<Self> {
        let json = line.strip_prefix(b"INFO ").ok_or_else(not_nats)?;
        let info: Value = serde_json::from_slice(json).map_err(|_| not_nats())?;
        let requires_tls = info["tls_required"] == true;
        let max_payload = info["max_payload"].as_u64().ok_or_else(not_nats)?;
        Ok(Self { requires_tls, offers_tls: requires_tls || info["tls_available"] == true, max_payload })
    }

    /// The library hears nothing of TLS, or of other servers.
    fn for_library(&self) -> Vec<u8> {
        format!("INFO {}\r\n", json!({ "max_payload": self.max_payload, "headers": true })).into_bytes()
    }
}

/// The line that announces a message: `MSG SUBJECT ID [REPLY] SIZE`, or `HMSG SUBJECT ID [REPLY] HEADERS SIZE`.
struct Announcement<'a> {
    subject: &'a [u8],
    reply_to: Option<&'a [u8]>,
    header_bytes: usize,
    body_bytes: usize,
}

impl<'a> Announcement<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let mut words: Vec<_> = line.split(|byte| b" \t\r\n".contains(byte)).filter(|word| !word.is_empty()).collect();
        let mut last_number = || std::str::from_utf8(words.pop()?).ok()?.parse::<usize>().ok();
        let total = last_number()?;
        let header_bytes = if line.starts_with(b"HMSG") { last_number()? } else { 0 };
        let (subject, reply_to) = match words[..] {
            [_, subject, _] => (subject, None),
            [_, subject, _, reply_to] => (subject, Some(reply_to)),
            _ => return None,
        };
        Some(Self { subject, reply_to, header_bytes, body_bytes: total.checked_sub(header_bytes)? })
    }
}

pub(super) async fn run(
    greeting: Greeting,
    mut broker: Source<impl AsyncRead + Unpin>,
    mut library: impl AsyncWrite + Unpin,
    inbox: &Inbox<String>,
) -> Result<Infallible> {
    pass_on(&mut library, &greeting.for_library()).await?;
    loop {
        let line = broker.line(MAX_LINE_BYTES).await?.ok_or_else(not_nats)?;
        match line.split(u8::is_ascii_whitespace).next().unwrap_or_default() {
            b"MSG" | b"HMSG" => {
                let announced = Announcement::parse(&line).ok_or_else(not_nats)?;
                if let Some(reply_to) = announced.reply_to {
                    divert(&announced, reply_to, &mut broker, inbox).await?;
                } else {
                    let reply = read_reply(&announced, &mut broker).await?;
                    pass_on(&mut library, &[&line[..], &reply[..], b"\r\n"].concat()).await?;
                }
            }
            b"PING" => {
                pass_on(&mut library, b"PING\r\n").await?;
                tokio::time::sleep(PING_PAUSE).await;
            }
            b"PONG" => pass_on(&mut library, b"PONG\r\n").await?,
            b"INFO" => pass_on(&mut library, &Greeting::parse(&line)?.for_library()).await?,
            b"+OK" => {}
            // The publication gets no confirmation, and fails alone.
            b"-ERR" if is_about_an_output(&line) => {}
            b"-ERR" => return Err(refusal(&line)),
            _ => return Err(not_nats()),
        }
    }
}

/// Whether the login may not publish to some subject other than JetStream's own.
fn is_about_an_output(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line);
    line.split_once("Permissions Violation for Publish to \"").is_some_and(|(_, subject)| !subject.starts_with("$JS."))
}

fn refusal(line: &[u8]) -> Error {
    let line = String::from_utf8_lossy(line);
    let reason = line.trim_start_matches("-ERR").trim();
    let advice = if reason.contains("Auth") { "; check the secret's username and password, or its token" } else { "" };
    Error::unavailable(format_args!("the server said {reason}{advice}"))
}

async fn read_reply(announced: &Announcement<'_>, broker: &mut Source<impl AsyncRead + Unpin>) -> Result<Vec<u8>> {
    let bytes = announced.header_bytes + announced.body_bytes;
    if bytes > MAX_REPLY_BYTES {
        return Err(Error::unavailable(format_args!("a reply is larger than {} KiB", MAX_REPLY_BYTES / 1024)));
    }
    let reply = broker.start_of(bytes, bytes).await?;
    broker.skip(b"\r\n".len()).await?;
    Ok(reply)
}

async fn divert(
    announced: &Announcement<'_>,
    reply_to: &[u8],
    broker: &mut Source<impl AsyncRead + Unpin>,
    inbox: &Inbox<String>,
) -> Result<()> {
    let receipt = std::str::from_utf8(reply_to).ok().filter(|receipt| receipt.len() <= MAX_RECEIPT_BYTES);
    let receipt = receipt.ok_or_else(not_nats)?.to_owned();
    let mut headers = Headers::default();
    headers.add(SUBJECT_HEADER, announced.subject);
    let block = broker.start_of(announced.header_bytes, MAX_HEADER_BYTES).await?;
    // The first line is the version.
    for line in block.split(|&byte| byte == b'\n').skip(1) {
        if let Some(colon) = line.iter().position(|&byte| byte == b':')
            && !line[..colon].eq_ignore_ascii_case(SUBJECT_HEADER)
        {
            headers.add(&line[..colon], &line[colon + 1..]);
        }
    }
    let mut content = inbox.begin(headers, announced.body_bytes);
    broker.pour(announced.body_bytes, |piece| content.extend(piece)).await?;
    broker.skip(b"\r\n".len()).await?;
    inbox.deliver(receipt, content)
}

#[cfg(test)]
mod tests {
    use scission_model::Name;

    use super::*;
    use crate::brokers::inbox::{Content, Deliveries, MAX_BODY_BYTES};

    async fn screen(input: &[u8]) -> (String, String, Deliveries<String>) {
        let (inbox, deliveries) = Inbox::new(&Name::default_namespace(), 4);
        let greeting =
            Greeting::parse(br#"INFO {"max_payload":9,"tls_required":true,"connect_urls":["a:1"]}"#).unwrap();
        let mut passed = Vec::new();
        let Err(error) = run(greeting, Source::new(input), &mut passed, &inbox).await;
        (String::from_utf8(passed).unwrap(), error.message, deliveries)
    }

    #[tokio::test]
    async fn odd_headers_are_dropped_and_only_replies_reach_the_library() {
        let block = b"NATS/1.0 408 Fake\r\nA: \xff\r\nno colon\r\nContent-Length: 9\r\nX-Kept: yes\r\n\r\n";
        let head = format!("HMSG a.b 1 ack {} {}\r\n", block.len(), block.len() + 2);
        let (passed, _, mut deliveries) =
            screen(&[head.as_bytes(), block, b"hi\r\nMSG r 2 2\r\n{}\r\n"].concat()).await;
        assert_eq!(passed, "INFO {\"max_payload\":9,\"headers\":true}\r\nMSG r 2 2\r\n{}\r\n");
        let (message, _) = deliveries.try_recv().unwrap().content.into_message().unwrap();
        assert_eq!(message.headers, [("nats-subject".into(), "a.b".into()), ("x-kept".into(), "yes".into())]);
        assert_eq!(message.body, "hi");
    }

    #[tokio::test]
    async fn a_forbidden_output_leaves_the_connection_open() {
        let refusal = |subject| format!("-ERR 'Permissions Violation for Publish to \"{subject}\"'\r\nPONG\r\n");
        assert!(screen(refusal("replies").as_bytes()).await.0.ends_with("PONG\r\n"));
        assert!(screen(refusal("$JS.API.STREAM.NAMES").as_bytes()).await.1.contains("Permissions Violation"));
    }

    #[tokio::test]
    async fn nothing_large_is_buffered() {
        let large = format!("MSG a 1 ack {}\r\n{}\r\n", MAX_BODY_BYTES + 1, "x".repeat(MAX_BODY_BYTES + 1));
        assert!(matches!(screen(large.as_bytes()).await.2.try_recv().unwrap().content, Content::TooLarge));
        assert!(screen(b"MSG r 2 9999999999\r\n").await.1.contains("larger than"));
        assert_eq!(screen(&vec![b'x'; 2 * MAX_LINE_BYTES]).await.1, not_nats().message);
    }
}
