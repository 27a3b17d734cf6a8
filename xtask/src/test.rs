//! `cargo xtask test`

use anyhow::Result;

use crate::{
    shell::{Run, cargo_on_host},
    tools,
};

/// Most tests wait more than they compute.
const TEST_THREADS: &str = "--test-threads=4";

pub fn run(filter: Option<&str>) -> Result<()> {
    let path = tools::path_with(&[tools::MINIO])?;
    cargo_on_host("test").args(["--lib", "--test=e2e", "--", TEST_THREADS]).args(filter).env("PATH", path).run()
}
