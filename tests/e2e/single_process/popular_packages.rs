//! The table in docs/npm-packages.md is true: the cases in tests/popular that it calls passing, and no others, answer as
//! under Node.

use std::fs;

use serde_json::Value;

use crate::support::{NpmProject, Outcome, Server, Tenant, node, repository};

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn popular_packages_pass_as_documented() {
    let page = fs::read_to_string(repository().join("docs/npm-packages.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| Package |")).skip(2);
    let rows: Vec<Vec<&str>> = rows.map(|line| line.split('|').skip(1).map(str::trim).collect()).collect();
    assert_eq!(rows.len(), 100);
    let passes = rows.iter().filter(|row| row[2] == "Passes").count();
    assert!(passes >= 90 && page.contains(&format!("**{passes} answer as")));

    let project = NpmProject::install("tests/popular");
    let lockfile: Value = serde_json::from_slice(&fs::read(project.path("package-lock.json")).unwrap()).unwrap();
    let (_registry, registry) = project.start_registry();
    let (_mocks, ports) = project.start_node(&["mocks/all.js"]);
    let t = Tenant::on(Server::start_with("", vec![("npm_config_registry", format!("http://{registry}"))]));
    let sources = ["cases", "package.json", "package-lock.json"].map(|name| project.path(name).display().to_string());
    t.run(&format!("pkg create --name all --source-files {}", sources.join(" ")));

    let mut surprises = Vec::new();
    for row in rows {
        let (package, version, result) = (row[0], row[1], row[2]);
        assert_eq!(lockfile["packages"][format!("node_modules/{package}")]["version"], version, "{package}");
        let name = package.trim_start_matches('@').replace(['/', '.'], "-");
        let mut outcome = t.attempt(&format!(
            "fn create --name {name} --pkg all --entrypoint cases/{name} --prefix /@/{name} --method GET,POST,OPTIONS \
             --allow-host 127.0.0.1 -e MOCK_PORTS={ports}"
        ));
        if outcome.code == Some(0) {
            let mut compare = node();
            compare.arg(project.path("compare.js")).arg(&name).arg(t.url(&format!("/{name}")));
            outcome = Outcome::of(compare.env("MOCK_PORTS", &ports));
        }
        if (outcome.code == Some(0)) != (result == "Passes") {
            surprises.push(format!("{package} is listed as \"{result}\", but is not so\n{}", outcome.stderr));
        }
        // Each function has its own unpacked copy of the large package.
        t.run(&format!("fn delete --name {name}"));
    }
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}
