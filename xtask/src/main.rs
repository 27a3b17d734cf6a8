//! The project's chores: `cargo xtask test | lint | bench`.

mod bench;
mod lint;
mod shell;
mod test;
mod tools;

use anyhow::{Result, bail};

const USAGE: &str = "usage: cargo xtask COMMAND
  test [FILTER]    run the tests, or those whose names hold FILTER
  lint             run the formatters, linters and type checkers
  bench [PART]     measure Scission beside its peers";

fn main() -> Result<()> {
    std::env::set_current_dir(shell::repository())?;
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test"] => test::run(None),
        ["test", filter] => test::run(Some(filter)),
        ["lint"] => lint::run(),
        ["bench"] => bench::run(None),
        ["bench", part] => bench::run(Some(part)),
        _ => bail!(USAGE),
    }
}
