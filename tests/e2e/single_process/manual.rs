use std::{fs, path::Path, process::Command};

use crate::support::{
    Backend, Backends, NpmProject, Outcome, Page, Running, Server, Tenant, assert_contains, eventually, free_address,
    provided, repository, scission,
};

#[test]
fn the_quick_start_works() {
    let (directory, address) = (Server::warm_directory(), free_address());
    let page = Page::of("README.md", "## Quick start", Some("## Figures"));
    let page = page.replacing("scission serve", "scission serve --api-addr 127.0.0.1:0 --router-addr 127.0.0.1:8888");
    page.replacing("127.0.0.1:8888", &address)
        .follow(directory.path(), &[("SCISSION_DATA_DIR", &directory.path().join("data"))]);
}

#[test]
fn the_pages_on_state_calls_and_topics_open_with_commands_that_work() {
    let t = Tenant::on(Server::start(""));
    let opening = |path| Page::of(path, "# ", Some("\n## "));
    let at_router = |path| opening(path).replacing("http://127.0.0.1:8888", &t.router());
    for page in [at_router("docs/state.md"), at_router("docs/async.md"), opening("docs/topics.md")] {
        page.follow(&t.path(""), &[("SCISSION_DATA_DIR", &t.server().data_dir())]);
    }
}

#[test]
fn the_page_on_route_policy_opens_with_commands_that_work() {
    let t = Tenant::on(Server::start(""));
    let page = Page::of("docs/route-policy.md", "# ", Some("\n## ")).replacing("http://127.0.0.1:8888", &t.router());
    page.follow(&t.path(""), &[("SCISSION_DATA_DIR", &t.server().data_dir())]);
}

#[test]
fn the_page_on_canaries_opens_with_commands_that_work() {
    let t = Tenant::on(Server::start(""));
    let page = Page::of("docs/canaries.md", "# ", Some("\n## ")).replacing("http://127.0.0.1:8888", &t.router());
    page.follow(&t.path(""), &[("SCISSION_DATA_DIR", &t.server().data_dir())]);
}

#[test]
fn the_page_on_tools_opens_with_commands_that_work() {
    let t = Tenant::on(Server::start(""));
    let page = Page::of("docs/mcp.md", "# ", Some("\n## ")).replacing("http://127.0.0.1:8880", &t.api_url(""));
    page.follow(&t.path(""), &[("SCISSION_DATA_DIR", &t.server().data_dir())]);
}

#[test]
fn every_example_after_the_chat_works() {
    let (guestbook, backends) = (NpmProject::install("examples/guestbook"), Backends::start(&[Backend::Postgres]));
    let (_registry, registry) = guestbook.start_registry();
    let t = Tenant::on(Server::start(&format!("--registry npm=http://{registry}")));
    fs::copy(backends.file("ca.pem"), t.path("ca.pem")).unwrap();
    let page = Page::of("examples/README.md", "## JavaScript: a signed webhook", None)
        .replacing("http://127.0.0.1:8888", &t.router())
        .replacing("db.example.com:5432", &format!("localhost:{}", backends.port("postgres")))
        .replacing("USER:PASSWORD", &format!("{}:{}", Backends::USER, Backends::PASSWORD));
    page.follow(&t.path(""), &[("SCISSION_DATA_DIR", &t.server().data_dir())]);
}

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn a_release_runs_every_language_wherever_it_is_unpacked_with_no_toolchain() {
    let (tarball, directory) = (provided("SCISSION_TEST_RELEASE"), Server::warm_directory());
    let sums = tarball.with_added_extension("sha256");
    Outcome::of(Command::new("sha256sum").arg("--check").arg(sums).current_dir(tarball.parent().unwrap())).succeeded();
    let root = directory.path().join("any where");
    fs::create_dir(&root).unwrap();
    Outcome::of(Command::new("tar").args(["-xz", "--strip-components=1", "-f"]).arg(&tarball).current_dir(&root))
        .succeeded();

    let released = |line: &str| {
        let mut command = Command::new(root.join("bin/scission"));
        command.args(line.split(' ')).env_clear().env("PATH", "").env("HOME", &root).current_dir(&root);
        command.env("SCISSION_DATA_DIR", directory.path().join("data"));
        command
    };
    let _server =
        Running::start(&mut released("serve --api-addr 127.0.0.1:0 --router-addr 127.0.0.1:0"), &root.join("log"));
    eventually("it listens", || directory.path().join("data/server.json").exists());
    for language in ["js", "py", "go"] {
        Outcome::of(&mut released(&format!("fn create --name {language} --code examples/hello.{language}")))
            .succeeded();
        assert_eq!(Outcome::of(&mut released(&format!("fn test --name {language}"))).stdout, "Hello, world!\n");
    }
    let read = |file: &str| fs::read_to_string(root.join(file)).unwrap();
    assert_contains(&read("share/bash-completion/completions/scission"), "--no-snapshot");
    let licences = read("THIRD-PARTY-LICENSES");
    [
        "- wasmtime ",
        "Fabrice Bellard",
        "- readable-stream ",
        "Python Software Foundation",
        "- flask-",
        "The Go Authors",
    ]
    .iter()
    .for_each(|name| assert!(licences.contains(name), "{name}"));
}

/// Returns a tenant of a server that started with nothing compiled.
fn serve_javascript_on_a_new_machine() -> Tenant {
    let t = Tenant::on(Server::start(""));
    t.server_mut().restart(|data| fs::remove_dir_all(data.join("cache")).unwrap());
    t.deploy("js", crate::support::HELLO, "");
    assert_eq!(t.get("/js").ok(), "hello");
    t
}

#[test]
fn a_new_machine_serves_its_first_javascript_function() {
    serve_javascript_on_a_new_machine();
}

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn a_new_machine_serves_javascript_and_shows_the_compiling_of_a_larger_environment() {
    let t = serve_javascript_on_a_new_machine();
    let created = t.write("a.py", "def main(): return 'a'").attempt("fn create --code a.py").succeeded();
    assert_contains(&created.stderr, "Compiling the environment for this machine, once");
}

#[test]
fn the_command_lines_reference_is_that_of_the_binary() {
    let generated = Outcome::of(scission().args(["internal", "reference"])).succeeded().stdout;
    let committed = fs::read_to_string(repository().join("docs/cli.md")).unwrap();
    assert!(generated == committed, "run `scission internal reference > docs/cli.md`");
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let anchor = |heading: &str| {
        heading
            .trim()
            .to_lowercase()
            .replace(|letter: char| !letter.is_alphanumeric() && !" -".contains(letter), "")
            .replace(' ', "-")
    };
    let has = |page: &Path, wanted: &str| {
        let text = fs::read_to_string(page).unwrap();
        text.lines().filter(|line| line.starts_with('#')).any(|line| anchor(line.trim_start_matches('#')) == wanted)
    };
    let patterns =
        ["*.md", "docs/*.md", "examples/*.md"].map(|pattern| format!("{}/{pattern}", repository().display()));
    for page in patterns.iter().flat_map(|pattern| glob::glob(pattern).unwrap().flatten()) {
        let text = fs::read_to_string(&page).unwrap();
        for link in
            text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()).filter(|link| !link.contains("://"))
        {
            let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists() && (fragment.is_empty() || has(&target, fragment)), "{}: {link}", page.display());
        }
    }
}
