//! Apps of Node's frameworks, and handlers written for other platforms, answer as they do there. tests/backends has the
//! apps, their requests and the comparison.

use crate::support::{NpmProject, Outcome, Server, Tenant, node};

#[test]
fn backends_answer_as_under_node() {
    let project = NpmProject::install("tests/backends");
    let (_registry, registry) = project.start_registry();
    let compare =
        |argument: &str| Outcome::of(node().args(["compare.js", argument]).current_dir(project.path(""))).succeeded();

    let t = Tenant::on(Server::start_with("", vec![("npm_config_registry", format!("http://{registry}"))]));
    let sources = ["apps", "package.json", "package-lock.json", "tsconfig.json"]
        .map(|name| project.path(name).display().to_string());
    t.run(&format!("pkg create --name all --source-files {}", sources.join(" ")));
    // With one instance, a request sees what the earlier ones left in memory.
    let settings = "--pkg all --concurrency 1 --method GET,HEAD,POST,DELETE,OPTIONS";
    for (name, flags) in compare("--list").stdout.lines().filter_map(|line| line.split_once(' ')) {
        t.run(&format!("fn create --name {name} --prefix /@/{name} {settings} {flags}"));
    }
    compare(&t.url("/"));
}
