//! `cargo xtask fuzz`: libFuzzer, on stable Rust. Corpora and findings stay in the target directory.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
    process::Command,
};

use anyhow::{Context, Result, ensure};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::shell::{Run, command, target};

const TARGETS: [&str; 5] = ["zip", "route", "words", "resource", "snapshot"];
const INSTRUMENTED: &str = "--cfg fuzzing -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares -Cdebug-assertions -Copt-level=1";

pub fn run(seconds: &str, only: Option<&str>) -> Result<()> {
    ensure!(only.is_none_or(|only| TARGETS.contains(&only)), "the targets are: {}", TARGETS.join(", "));
    let (directory, host) = (target()?.join("fuzz"), command("rustc --print host-tuple").read()?);
    // Naming the target keeps the flags off build scripts.
    let mut build =
        command(&format!("cargo build --locked --release --package=scission-fuzz --target={host} --target-dir"));
    build.arg(&directory).env("RUSTFLAGS", INSTRUMENTED).run()?;
    for name in TARGETS.into_iter().filter(|name| only.is_none_or(|only| only == *name)) {
        let corpus = directory.join("corpus").join(name);
        seed(name, &corpus)?;
        let mut fuzzer = Command::new(directory.join(&host).join("release").join(name));
        fuzzer.args([&format!("-max_total_time={seconds}"), "-timeout=10", "-verbosity=0", "-print_final_stats=1"]);
        fuzzer
            .arg(corpus)
            .current_dir(&directory)
            .run()
            .with_context(|| format!("the input is in {}", directory.display()))?;
    }
    Ok(())
}

fn seed(name: &str, corpus: &Path) -> Result<()> {
    fs::create_dir_all(corpus)?;
    let seeds = include_str!("../../tests/fuzz/seeds.txt")
        .lines()
        .filter_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
    for (index, seed) in seeds.enumerate() {
        fs::write(corpus.join(format!("seed-{index}")), seed.replace("\\n", "\n"))?;
    }
    if name == "snapshot" {
        fs::write(corpus.join("seed"), wat::parse_file("tests/fuzz/loader.wat")?)?;
    }
    if name == "zip" {
        let (mut zip, options) = (ZipWriter::new(File::create(corpus.join("seed"))?), SimpleFileOptions::default());
        for (file, method) in [("app/a/b.js", CompressionMethod::Deflated), ("app/c", CompressionMethod::Stored)] {
            zip.start_file(file, options.compression_method(method))?;
            zip.write_all(b"text text text")?;
        }
        zip.add_symlink("app/a/link", "../c", options)?;
        zip.finish()?;
    }
    Ok(())
}
