//! Everything that the CLI prints goes through here. Data goes to stdout, and progress and errors go to stderr. Control
//! characters in a user's text never reach a terminal.

use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
    process::ExitCode,
    sync::atomic::{AtomicU8, Ordering::Relaxed},
    time::Duration,
};

use anyhow::Result;
use clap::{Args, ValueEnum};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use scission_model::{Diagnostic, Metadata, Readiness, Truth, text::printable, wire::List};
use serde::Serialize;

const SPINNER: &str = "{spinner} {msg} {elapsed}";

static VERBOSITY: AtomicU8 = AtomicU8::new(1);

pub fn set_verbosity(level: u8) {
    VERBOSITY.store(level, Relaxed);
}

pub fn verbosity() -> u8 {
    VERBOSITY.load(Relaxed)
}

/// A mistake in the command line that clap cannot detect. The process exits with status 2.
#[derive(Debug)]
pub struct Usage(pub &'static str);

impl Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Usage {}

/// The one place where errors become messages and exit codes.
pub fn report(error: &anyhow::Error) -> ExitCode {
    // A broken pipe is no failure: the reader of our output, such as `head`, has seen enough.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    self::error(error);
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}

pub fn error(error: &anyhow::Error) {
    to_stderr(format_args!("error: {error:#}"));
}

pub fn to_stderr(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(text.to_string().trim_end_matches('\n')));
}

pub fn note(text: impl Display) {
    if verbosity() > 0 {
        to_stderr(text);
    }
}

pub fn diagnostics(diagnostics: &[Diagnostic]) {
    diagnostics.iter().for_each(to_stderr);
}

pub fn line(text: impl Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", printable(&text.to_string()))?)
}

/// Writes the bytes to stdout unchanged, unless stdout is a terminal, which gets only printable text.
pub fn bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout();
    match stdout.is_terminal() {
        true => stdout.write_all(printable(&String::from_utf8_lossy(bytes)).as_bytes())?,
        false => stdout.write_all(bytes)?,
    }
    Ok(stdout.flush()?)
}

/// Ends the line after output that ended with `last`, so that a shell's prompt does not follow on it.
pub fn end_line_on_terminal(last: &[u8]) -> Result<()> {
    let is_open = last.last().is_some_and(|byte| *byte != b'\n');
    if is_open && io::stdout().is_terminal() { line("") } else { Ok(()) }
}

/// Returns a stored body as text, or else says what it is.
pub fn body_as_text(body: &[u8]) -> String {
    match str::from_utf8(body) {
        Ok(text) => text.into(),
        Err(_) => format!("({}, not text; -o json shows it in base64)", counted(body.len() as u64, "byte")),
    }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Prints each heading with its lines beside it. Empty lines are left out, and so is a heading that has no others.
pub fn sections(sections: Vec<(&str, Vec<String>)>) -> Result<()> {
    let rows = sections.into_iter().flat_map(|(heading, lines)| {
        let lines = lines.into_iter().filter(|line| !line.is_empty()).enumerate();
        lines.map(move |(index, line)| vec![if index == 0 { format!("{heading}:") } else { String::new() }, line])
    });
    table(&rows.collect::<Vec<_>>())
}

pub fn table(rows: &[Vec<String>]) -> Result<()> {
    let cell = |text: &String| printable(text).replace(['\n', '\t'], " ");
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(cell).collect()).collect();
    let width = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|text: &String| text.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    rows.iter().try_for_each(|row| {
        // A width in a format string may not pass 65,535, and a user's text may be longer.
        let pad = |(text, width): (&String, &usize)| format!("{text}{}", " ".repeat(width - text.chars().count()));
        let padded: Vec<_> = row.iter().zip(&widths).map(pad).collect();
        line(padded.join("  ").trim_end())
    })
}

/// Returns an object's state as one word, for a table.
pub fn state(readiness: &Readiness, metadata: &Metadata) -> String {
    match readiness.current(metadata) {
        Some(ready) if ready.status == Truth::True => "Ready".into(),
        Some(ready) => ready.reason.clone(),
        None => "Pending".into(),
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Wide,
    Json,
    Yaml,
}

#[derive(Args)]
pub struct FormatFlag {
    /// Print whole objects, or a table with more columns
    #[arg(long, short, value_name = "FORMAT")]
    pub output: Option<Format>,
}

impl FormatFlag {
    /// Prints the value if JSON or YAML was asked for. Otherwise returns false, and the caller prints it for people.
    pub fn print(&self, value: &impl Serialize) -> Result<bool> {
        let text = match self.output {
            Some(Format::Json) => serde_json::to_string_pretty(value)? + "\n",
            Some(Format::Yaml) => serde_saphyr::to_string(value)?,
            _ => return Ok(false),
        };
        bytes(text.as_bytes()).map(|()| true)
    }

    /// Prints a list of things that are not resources. Without `-o wide`, a table has only `narrow` columns.
    pub fn print_list<T: Serialize>(
        &self,
        list: &List<T>,
        headings: &[&str],
        narrow: usize,
        row: impl Fn(&T) -> Vec<String>,
    ) -> Result<()> {
        if !self.print(list)? {
            let columns = if self.output == Some(Format::Wide) { headings.len() } else { narrow };
            let headings: Vec<_> = headings.iter().map(ToString::to_string).collect();
            let rows = [headings].into_iter().chain(list.items.iter().map(row));
            table(&rows.map(|row| row.into_iter().take(columns).collect()).collect::<Vec<Vec<_>>>())?;
        }
        if list.next.is_some() {
            note("There are more; raise --limit to see them.");
        }
        Ok(())
    }
}

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    match ProgressStyle::with_template(template) {
        Ok(style) if verbosity() > 0 => bar.with_style(style).with_finish(indicatif::ProgressFinish::AndClear),
        _ => ProgressBar::hidden(),
    }
}

/// Shows an upload or download: as a progress bar on a terminal, and as one line anywhere else.
pub fn transfer(verb: &'static str, bytes: u64) -> ProgressBar {
    if !io::stderr().is_terminal() {
        note(format_args!("{verb} {}", HumanBytes(bytes)));
    }
    styled(ProgressBar::new(bytes), "{msg} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec}").with_message(verb)
}

/// Turns the spinner of `while_working` into a progress bar, for a step whose percentage is known.
pub fn turn_into_bar(spinner: &ProgressBar, activity: &'static str) {
    if !io::stderr().is_terminal() {
        note(activity);
    }
    styled(spinner.clone(), "{msg} {wide_bar} {pos}% {elapsed}").with_message(activity).set_length(100);
}

pub fn turn_into_spinner(bar: &ProgressBar, activity: String) {
    styled(bar.clone(), SPINNER).set_message(activity);
}

/// Runs `work`, and shows a spinner if it takes over half a second. `work` gets the spinner, so that it can suspend the
/// spinner while it prints.
pub async fn while_working<T>(activity: String, work: impl AsyncFnOnce(&ProgressBar) -> T) -> T {
    let spinner = styled(ProgressBar::new_spinner(), SPINNER).with_message(activity.clone());
    let show = async {
        tokio::time::sleep(Duration::from_millis(500)).await;
        match io::stderr().is_terminal() {
            true => spinner.enable_steady_tick(Duration::from_millis(100)),
            false => note(activity),
        }
        std::future::pending().await
    };
    let result = tokio::select! {
        result = work(&spinner) => result,
        never = show => never,
    };
    spinner.finish_and_clear();
    result
}
