//! `cargo xtask lint`

use anyhow::Result;

use crate::{
    shell::{GUESTS, Run, cargo_on_host, command, target},
    tools,
};

const DENY_WARNINGS: [&str; 4] = ["--all-targets", "--", "-D", "warnings"];

pub fn run() -> Result<()> {
    command("cargo fmt --all --check").run()?;

    let scripts = command("git ls-files *.sh .ci/run").read()?;
    command("shellcheck").args(scripts.lines()).env("PATH", tools::path_with(&[tools::SHELLCHECK])?).run()?;

    let library = tools::npm_project("runtimes/js")?;
    let tool = |name: &str| std::process::Command::new(library.join("node_modules/.bin").join(name));
    tool("oxlint").args(["--deny-warnings", "."]).run()?;
    tool("tsc").arg("--project").arg(&library).run()?;

    command("cargo clippy --locked --package=xtask").args(DENY_WARNINGS).run()?;
    cargo_on_host("clippy").args(DENY_WARNINGS).run()?;
    let mut guests =
        command("bash bundles/with-wasi.sh cargo clippy --locked --profile=guest --target=wasm32-wasip1 --target-dir");
    guests
        .arg(target()?.join("guests"))
        .args(GUESTS.map(|guest| format!("--package={guest}")))
        .args(DENY_WARNINGS)
        .run()
}
