//! Packages from PyPI, with and without native code, answer as under native Python. The cases are in
//! tests/python/compared, whose compare.py deploys them and runs both sides.

use std::process::Command;

use crate::support::{Outcome, Server, provided, python::Index, repository};

/// Runs compare.py with these arguments. Its functions are in the default namespace, which may claim hosts.
fn compare(arguments: &[&str]) {
    let native = provided("SCISSION_TEST_PYTHON_PACKAGES");
    let index = Index::of_wheels_in(&native.join("wheels"), "127.0.0.1");
    let server = Server::start(&format!("--registry pypi={}", index.server.url));
    let cli = server.command();
    let mut python = Command::new(native.join("bin/python"));
    for (name, value) in cli.get_envs() {
        match value {
            Some(value) => python.env(name, value),
            None => python.env_remove(name),
        };
    }
    python.args(["-B", "compare.py", "--router", server.router.as_str(), "--cli"]).arg(cli.get_program());
    Outcome::of(python.args(arguments).current_dir(repository().join("tests/python/compared"))).succeeded();
}

#[test]
fn fastapi_and_regex_answer_as_under_native_python() {
    compare(&["quick"]);
}

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn large_python_packages_answer_as_under_native_python() {
    compare(&["slow"]);
}

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn popular_python_packages_pass_as_documented() {
    compare(&["popular", "--table", "../../../docs/pypi-packages.md"]);
}
