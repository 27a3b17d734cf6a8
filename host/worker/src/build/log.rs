//! A build's output, within its limit: the head and the tail are kept.

use std::{collections::VecDeque, convert::Infallible, sync::Arc, time::Duration};

use parking_lot::Mutex;
use scission_model::{
    Archive, MAX_STATUS_LOG_BYTES, Name, Result,
    text::head_and_tail,
    wire::{BuildOutcome, Compiling},
};
use tokio::sync::watch;

use crate::fetcher::Fetcher;

/// Each report is a write to the store.
const REPORT_INTERVAL: Duration = Duration::from_millis(300);

pub(crate) type SharedLog = Arc<Mutex<BuildLog>>;

/// Runs a build that writes to the log. Reports the log as it grows, and stores it if it is too long for the status.
pub(crate) async fn logged(
    fetcher: &Fetcher,
    namespace: &Name,
    log: &SharedLog,
    progress: watch::Sender<String>,
    build: impl Future<Output = Result<Archive>>,
) -> Result<BuildOutcome> {
    let result = tokio::select! {
        result = build => result,
        never = report_progress(log, progress) => match never {},
    };
    let result = match result {
        Err(error) if error.is_transient() => return Err(error),
        result => result.map_err(|error| error.message),
    };
    let text = log.lock().text();
    let log = head_and_tail(&text, MAX_STATUS_LOG_BYTES).into_owned();
    let full_log = if log == text { None } else { fetcher.keep(namespace, text.into()).await? };
    Ok(BuildOutcome { result, diagnostics: Vec::new(), log, full_log })
}

async fn report_progress(log: &SharedLog, progress: watch::Sender<String>) -> Infallible {
    loop {
        tokio::time::sleep(REPORT_INTERVAL).await;
        let compiling = log.lock().compiling;
        let start = compiling.map_or_else(|| log.lock().start(MAX_STATUS_LOG_BYTES), |compiling| compiling.to_string());
        progress.send_if_modified(|shown| std::mem::replace(shown, start.clone()) != start);
    }
}

pub(crate) struct BuildLog {
    /// Set while the builder itself is being compiled. It is reported in place of the log, which has not begun.
    pub compiling: Option<Compiling>,
    half: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
}

impl BuildLog {
    pub fn shared(limit: u64) -> SharedLog {
        Arc::new(Mutex::new(Self {
            compiling: None,
            half: (limit / 2) as usize,
            head: Vec::new(),
            tail: VecDeque::new(),
            dropped: 0,
        }))
    }

    pub fn write(&mut self, bytes: &[u8]) {
        let (for_head, for_tail) = bytes.split_at(bytes.len().min(self.half - self.head.len()));
        self.head.extend(for_head);
        self.tail.extend(for_tail);
        let excess = self.tail.len().saturating_sub(self.half);
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }

    /// The whole lines among the first bytes. Later calls only ever extend it.
    fn start(&self, bytes: usize) -> String {
        let text = String::from_utf8_lossy(&self.head[..bytes.min(self.head.len())]);
        let text = &text[..text.floor_char_boundary(bytes)];
        text[..text.rfind('\n').map_or(0, |last| last + 1)].into()
    }

    fn text(&self) -> String {
        let mut bytes = self.head.clone();
        if self.dropped > 0 {
            let note = format!(
                "\n[… {} bytes are left out; the operator sets the limit with --build-log-kib …]\n",
                self.dropped
            );
            bytes.extend(note.bytes());
        }
        bytes.extend(&self.tail);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
