//! Prints the table of headline targets, and draws the chart for docs/performance.md.

use std::fmt::Write;

use anyhow::Result;

use super::{Bench, cold, concurrency, density, warm};

const CHART: &str = "docs/performance.svg";
/// The chart's scale is logarithmic, and extends this many times above and below the target.
const CHART_RANGE: f64 = 16.0;

pub struct Row {
    measure: String,
    unit: &'static str,
    ours: f64,
    theirs: f64,
    is_count: bool,
    /// How many times better Scission's figure is than the baseline's.
    ratio: f64,
    target: Option<Target>,
}

#[derive(Clone, Copy)]
enum Target {
    /// The least ratio to the baseline.
    TimesBetter(f64),
    /// A limit on Scission's figure, whatever the baseline's is.
    AtMost(f64),
}

impl Row {
    /// Makes a row for a time or a size, where less is better.
    pub fn less(measure: impl Into<String>, unit: &'static str, ours: f64, theirs: f64, target: Option<f64>) -> Self {
        let target = target.map(Target::TimesBetter);
        Self { measure: measure.into(), unit, ours, theirs, is_count: false, ratio: theirs / ours, target }
    }

    /// Makes a row for a number of things, where fewer is better.
    pub fn count(measure: impl Into<String>, unit: &'static str, ours: usize, theirs: usize) -> Self {
        Self { is_count: true, ..Self::less(measure, unit, ours as f64, theirs as f64, None) }
    }

    /// Makes a row for requests per second, where more is better.
    pub fn rate(measure: impl Into<String>, ours: f64, theirs: f64, target: Option<f64>) -> Self {
        Self { ratio: ours / theirs, ..Self::less(measure, "requests/s", ours, theirs, target) }
    }

    pub fn at_most(self, limit: f64) -> Self {
        Self { target: Some(Target::AtMost(limit)), ..self }
    }

    /// Returns how many times better than its target the row is, so less than 1 is a miss.
    fn margin(&self, target: Target) -> f64 {
        match target {
            Target::TimesBetter(least) => self.ratio / least,
            // Dividing would give no number if both are zero.
            Target::AtMost(limit) if self.ours == limit => 1.0,
            Target::AtMost(limit) => limit / self.ours.max(0.0),
        }
    }

    fn format(&self, value: f64) -> String {
        if self.is_count || value == 0.0 { format!("{value:.0}") } else { figure(value) }
    }
}

/// Formats a value with three significant digits, or as a whole number if it has more digits than that.
fn figure(value: f64) -> String {
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 4.0) as usize)
}

pub fn print(rows: &[Row]) {
    println!(
        "\n| Measure vs baseline | Unit | Scission | Baseline | Times better | Target |\n|---|---|--:|--:|--:|---|"
    );
    for row @ Row { measure, unit, ours, theirs, ratio, target, .. } in rows {
        let verdict = |target| {
            let verdict = if row.margin(target) >= 1.0 { "met" } else { "**missed**" };
            match target {
                Target::TimesBetter(least) => format!("{}, {verdict}", (least * 100.0).round() / 100.0),
                Target::AtMost(limit) => format!("At most {limit}, {verdict}"),
            }
        };
        let [ours, theirs] = [ours, theirs].map(|value| row.format(*value));
        let ratio = if ratio.is_normal() { figure(*ratio) } else { String::new() };
        println!("| {measure} | {unit} | {ours} | {theirs} | {ratio} | {} |", target.map(verdict).unwrap_or_default());
    }
}

pub fn run(bench: &Bench) -> Result<()> {
    let mut rows = Vec::new();
    for part in [cold::rows, warm::rows, density::rows, concurrency::rows] {
        rows.extend(part(bench)?);
    }
    print(&rows);
    Ok(std::fs::write(CHART, chart(&rows)?)?)
}

fn chart(rows: &[Row]) -> Result<String> {
    let rows: Vec<_> = rows.iter().filter_map(|row| Some((row, row.target?))).collect();
    let (middle, half, line) = (640.0, 170.0, 22);
    let (height, bottom) = (rows.len() * line + 50, rows.len() * line + 34);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='860' height='{height}' font-family='sans-serif' font-size='12'>\n\
         <rect width='860' height='{height}' fill='white'/>\n\
         <text x='{middle}' y='18' text-anchor='middle'>short of the target ← → past it (log scale)</text>\n"
    );
    for (index, (row, target)) in rows.into_iter().enumerate() {
        let share = row.margin(target);
        let (y, width) = (30 + index * line, (share.ln() / CHART_RANGE.ln()).clamp(-1.0, 1.0) * half);
        let (colour, anchor, label_x) =
            if share >= 1.0 { ("#2a7f62", "end", middle - 6.0) } else { ("#c8452d", "start", middle + 6.0) };
        writeln!(svg, "<text x='8' y='{}'>{}</text>", y + 13, row.measure.replace('`', ""))?;
        writeln!(
            svg,
            "<rect x='{:.1}' y='{y}' width='{:.1}' height='16' fill='{colour}'/>",
            middle + width.min(0.0),
            width.abs()
        )?;
        let label = match target {
            Target::TimesBetter(least) => format!("{}× (target {}×)", figure(row.ratio), figure(least)),
            Target::AtMost(limit) => format!("{} {} (at most {limit})", row.format(row.ours), row.unit),
        };
        writeln!(svg, "<text x='{label_x}' y='{}' text-anchor='{anchor}'>{label}</text>", y + 13)?;
    }
    Ok(svg + &format!("<line x1='{middle}' y1='26' x2='{middle}' y2='{bottom}' stroke='black'/>\n</svg>\n"))
}
