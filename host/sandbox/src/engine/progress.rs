//! How far a compile has got. The child prints each whole percentage on a line, and its parent reads them.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::ChildStdout,
};
use wasmparser::{Parser, Payload};

/// Is called with the fraction that is done, from 0 to 1.
pub type Progress = Arc<dyn Fn(f64) + Send + Sync>;

/// Cranelift has no callback, but wasmtime logs each function twice: translated, and then compiled.
struct Counter {
    expected: usize,
    seen: AtomicUsize,
}

impl log::Log for Counter {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().ends_with("cranelift::compiler")
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            let seen = self.seen.fetch_add(1, Relaxed);
            let [before, after] = [seen, seen + 1].map(|count| count * 100 / self.expected);
            if before < after && after < 100 {
                println!("{after}");
            }
        }
    }

    fn flush(&self) {}
}

pub(crate) fn print_while_compiling(wasm: &[u8]) {
    let functions =
        Parser::new(0).parse_all(wasm).flatten().filter(|part| matches!(part, Payload::CodeSectionEntry(_)));
    let counter = Counter { expected: 2 * functions.count().max(1), seen: AtomicUsize::new(0) };
    if log::set_logger(Box::leak(Box::new(counter))).is_ok() {
        log::set_max_level(log::LevelFilter::Debug);
    }
}

pub(crate) async fn follow(child: Option<ChildStdout>, progress: Option<&Progress>) {
    let Some((child, progress)) = child.zip(progress) else { return };
    let mut lines = BufReader::new(child).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        progress(line.parse().unwrap_or(0.0) / 100.0);
    }
}
