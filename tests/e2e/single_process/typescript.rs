//! TypeScript gives the answers that tsc's output gives under Node. Each directory of tests/typescript has its own settings.

use std::process::Command;

use serde_json::Value;

use crate::support::{NpmProject, Outcome, Server, Tenant, node};

#[test]
fn decorators_and_modules_mean_what_they_do_to_tsc() {
    let project = NpmProject::install("tests/typescript");
    let (_registry, registry) = project.start_registry();
    let t = Tenant::on(Server::start_with("", vec![("npm_config_registry", format!("http://{registry}"))]));
    let directories = ["assigned", "legacy", "standard"];
    let sources = directories.iter().chain(&["package.json", "package-lock.json", "tsconfig.json"]);
    let sources: Vec<_> = sources.map(|name| project.path(name).display().to_string()).collect();
    t.run(&format!("pkg create --name all --source-files {}", sources.join(" ")));
    let run = |command: &mut Command| Outcome::of(command.current_dir(project.path(""))).succeeded().stdout;
    for name in directories {
        run(node().args(["node_modules/typescript/bin/tsc", "--project", name]));
        let nodes = run(node().args(["--print", &format!("JSON.stringify(require('./dist/{name}').default().body)")]));
        t.publish(name, &format!("--pkg all --entrypoint {name}/index"));
        assert_eq!(t.get(&format!("/{name}")).json(), serde_json::from_str::<Value>(&nodes).unwrap(), "{name}");
    }
}
