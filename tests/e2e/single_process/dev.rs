use std::fs;

use crate::support::{HELLO, Running, Server, Tenant, answering, eventually, repository, request};

fn url_printed_by(dev: &mut Running) -> String {
    eventually("dev prints its URL", || {
        dev.assert_alive();
        dev.output().contains("Watching")
    });
    dev.output().lines().find(|line| line.starts_with("http://")).unwrap().into()
}

fn get(url: &str) -> String {
    request("GET", url, &[], ()).unwrap().text
}

#[test]
fn dev_serves_the_readmes_example_and_rebuilds_on_save() {
    let directory = Server::warm_directory();
    let file = directory.path().join("hello.js");
    fs::copy(repository().join("examples/hello.js"), &file).unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_scission"));
    command
        .arg("dev")
        .arg(&file)
        .args(["--api-addr", "127.0.0.1:0", "--router-addr", "127.0.0.1:0", "--data-dir"])
        .arg(directory.path().join("data"));
    let mut dev = Running::start(&mut command, &directory.path().join("dev.log"));
    let url = url_printed_by(&mut dev);
    assert_eq!(get(&format!("{url}?name=you")), "Hello, you!\n");

    fs::write(&file, "module.exports = (").unwrap();
    eventually("the error shows", || dev.output().contains("hello.js:1:"));
    assert_eq!(get(&url), "Hello, world!\n");
    fs::write(&file, format!("console.log('from the function'); {}", answering("saved"))).unwrap();
    eventually("the new code serves", || get(&url) == "saved" && dev.output().contains("from the function"));

    dev.terminate();
    assert!(dev.child.wait().unwrap().success());
}

#[test]
fn dev_uses_a_running_server_and_overwrites_nothing_of_its_own() {
    let t = Tenant::on(Server::start(""));
    t.deploy("precious", HELLO, "");
    t.fail("dev precious.js", "was not made by `scission dev`");
    let mut dev = Running::start(&mut t.command("dev precious.js --name trial"), &t.path("dev.log"));
    assert_eq!(get(&url_printed_by(&mut dev)), "hello");
}
