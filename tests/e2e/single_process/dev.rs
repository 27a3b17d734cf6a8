use std::fs;

use serde_json::json;

use crate::support::{
    HELLO, Running, Server, Tenant, answering, assert_contains, eventually,
    puppet::{self, Puppet},
    repository, request, scission,
};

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

#[test]
fn dev_loads_a_dotenv_and_uploads_only_what_the_build_needs() {
    let t = Tenant::on(Server::start(""));
    let handler =
        "module.exports = () => ({ status: 200, body: ['A', 'B', 'C'].map((name) => process.env[name]).join() })";
    t.write("app/index.js", handler)
        .write("app/package.json", r#"{ "devDependencies": { "linter": "1" } }"#)
        .write("app/node_modules/linter/index.js", "")
        .write("app/.scissionignore", "*.log\n")
        .write("app/.env", "\u{feff}# local\r\nexport A=\"one two\"\r\nB=file\r\nC = 3 # three\r\n");
    let mut dev = Running::start(&mut t.command("dev app -e B=flag"), &t.path("dev.log"));
    let url = url_printed_by(&mut dev);
    let uploaded = || {
        let source = t.attempt(&format!("pkg getsrc --name {}", t.package_of("app"))).bytes;
        scission_archive::list(std::io::Cursor::new(source)).unwrap()
    };
    assert_eq!(get(&url), "one two,flag,3");
    assert_eq!(uploaded(), ["index.js", "package.json"]);
    assert_contains(&dev.output(), "Leaving out node_modules");

    // A rename changes the file in one step, so that it is loaded once.
    t.write("app/debug.log", "").write("app/node_modules/linter/cache", "").write("next", "A=new\nB=file\n");
    fs::rename(t.path("next"), t.path("app/.env")).unwrap();
    eventually("the variables change", || get(&url) == "new,flag," && dev.output().contains("Updated"));
    assert_eq!(dev.output().matches("Updated").count(), 1);

    t.write("app/package.json", "{}");
    eventually("unlisted dependencies are uploaded", || uploaded().contains(&"node_modules/linter/index.js".into()));
}

#[test]
fn dev_has_state_and_asynchronous_calls_with_no_set_up_and_keeps_them_between_runs() {
    let directory = Server::warm_directory();
    fs::write(directory.path().join("f.js"), puppet::SOURCE).unwrap();
    for run in 1..=2 {
        let mut command = scission();
        command.args(
            "dev f.js --state --async --api-addr 127.0.0.1:0 --router-addr 127.0.0.1:0 --data-dir data".split(' '),
        );
        let mut dev = Running::start(command.current_dir(&directory), &directory.path().join(format!("{run}.log")));
        let f = Puppet { url: url_printed_by(&mut dev) };
        f.await_state(&f.queue(json!({})), "succeeded");
        assert_eq!(f.jobs().len(), run);
        dev.terminate();
        assert!(dev.child.wait().unwrap().success());
    }
}

#[test]
fn dev_queues_calls_and_reports_dead_letters_until_a_run_without_the_flag() {
    let directory = Server::warm_directory();
    fs::write(directory.path().join("job.js"), "module.exports = () => ({ status: 400, body: 'refused' });").unwrap();
    let start = |mode: &str| {
        let mut command = scission();
        command.args("dev job.js --api-addr 127.0.0.1:0 --router-addr 127.0.0.1:0 --data-dir data".split(' '));
        command.args((mode == "async").then_some("--invocation-mode=async"));
        Running::start(command.current_dir(&directory), &directory.path().join(format!("{mode}.log")))
    };
    let mut dev = start("async");
    assert_eq!(request("GET", &url_printed_by(&mut dev), &[], ()).unwrap().status, 202);
    eventually("the dead letter is reported", || dev.output().contains("dead letter"));
    assert_contains(&dev.output(), "http_4xx");
    dev.kill();

    let mut dev = start("sync");
    assert_eq!(get(&url_printed_by(&mut dev)), "refused");
}
