//! `cargo xtask lint`

use anyhow::Result;

use crate::{
    phase::phase,
    python,
    shell::{GUESTS, Run, cargo_on_host, command, target},
    tools,
};

const DENY_WARNINGS: [&str; 4] = ["--all-targets", "--", "-D", "warnings"];

pub fn run() -> Result<()> {
    phase("formatting, shell, JavaScript and licences", check_text)?;
    phase("lint Python", check_python)?;
    phase("lint Go", crate::go::check)?;
    phase("clippy", check_rust)
}

fn check_text() -> Result<()> {
    command("cargo fmt --all --check").run()?;
    command("rustfmt --check --edition=2024 examples/words.rs").run()?;

    let scripts = command("git ls-files *.sh .ci/run").read()?;
    command("shellcheck").args(scripts.lines()).env("PATH", tools::path_with(&[tools::SHELLCHECK])?).run()?;

    let library = tools::npm_project("runtimes/js")?;
    let tool = |name: &str| std::process::Command::new(library.join("node_modules/.bin").join(name));
    tool("oxlint").args(["--deny-warnings", "."]).run()?;
    tool("tsc").arg("--project").arg(&library).run()?;
    let example = ["examples/shortener.ts", "runtimes/js/scission-state.d.ts"];
    tool("tsc").args(["--noEmit", "--strict", "--module", "preserve", "--lib", "esnext,dom"]).args(example).run()?;

    command("cargo-deny --locked --log-level=error check licenses bans")
        .env("PATH", tools::path_with(&[tools::CARGO_DENY])?)
        .run()
}

fn check_rust() -> Result<()> {
    command("cargo clippy --locked --package=xtask --package=scission-fuzz").args(DENY_WARNINGS).run()?;
    cargo_on_host("clippy").args(DENY_WARNINGS).run()?;
    let example = "clippy-driver --edition=2024 --emit=metadata --deny=warnings examples/words.rs --out-dir";
    command(example).arg(target()?).run()?;
    let mut guests =
        command("bash bundles/with-wasi.sh cargo clippy --locked --profile=guest --target=wasm32-wasip1 --target-dir");
    guests
        .arg(target()?.join("guests"))
        .args(GUESTS.map(|guest| format!("--package={guest}")))
        .args(DENY_WARNINGS)
        .run()
}

fn check_python() -> Result<()> {
    let (programs, work) = (python::environment("xtask/python-linters.txt")?.join("bin"), target()?.join("python"));
    let tool = |name: &str| std::process::Command::new(programs.join(name));
    tool("ruff").args(["format", "--check", "--no-cache", "--quiet", "--exclude=*.md"]).run()?;
    tool("ruff").args(["check", "--no-cache", "--quiet"]).run()?;

    let bindings = work.join("bindings");
    let _ = std::fs::remove_dir_all(&bindings);
    tool("componentize-py")
        .arg("--wit-path")
        .arg(crate::bundle::wit(python::WORLD)?)
        .args(["--world=python", "bindings"])
        .arg(&bindings)
        .run()?;
    tool("mypy").arg("--cache-dir").arg(work.join("mypy")).env("MYPYPATH", bindings).run()
}
