//! The lockfiles and workspaces of pnpm and Yarn. The registry always has later versions that the ranges would allow.

use serde_json::{Value, json};

use super::npm::{CREATE, UPDATE, assert_answers, start, write_app};
use crate::support::{Tenant, assert_contains, registry::Registry};

/// The workspace has its own version of `host`, and its `plugin` must get that as its peer.
const LOCKED: &str =
    "@s/a@1.0.0[host@1.0.0] host@2.0.0 host@1.0.0 plugin@1.0.0[host@2.0.0] lib[host@1.0.0,plugin@1.0.0[host@1.0.0]]";

/// Returns a function that fills each `<NAME@VERSION>` of a text with that package's integrity.
fn publish(registry: &Registry) -> impl Fn(&str) -> String + use<> {
    let packages = [
        ("host@1.0.0", json!({})),
        ("host@2.0.0", json!({})),
        ("@s/a@1.0.0", json!({ "dependencies": { "host": "^1.0.0" } })),
        ("plugin@1.0.0", json!({ "peerDependencies": { "host": "*" } })),
    ];
    let entries: Vec<(_, Value)> =
        packages.map(|(label, manifest)| (label, registry.publish(label, manifest, &[]))).into();
    registry.publish_all(&["host@1.1.0", "host@2.1.0", "@s/a@1.1.0", "plugin@1.1.0"].map(|label| (label, json!({}))));
    move |text| {
        let fill = |text: String, (label, entry): &(&str, Value)| {
            text.replace(&format!("<{label}>"), entry["integrity"].as_str().unwrap())
        };
        entries.iter().fold(text.into(), fill)
    }
}

fn write_project(t: &Tenant, lib: &str, workspaces: Value) {
    let dependencies =
        json!({ "@s/a": "^1.0.0", "host": "^2.0.0", "old": "npm:host@^1.0.0", "plugin": "^1.0.0", "lib": lib });
    write_app(
        t,
        json!({ "dependencies": dependencies, "devDependencies": { "unpublished": "1" }, "workspaces": workspaces }),
    )
    .write(
        "app/packages/group/lib/package.json",
        r#"{ "name": "lib", "version": "0.1.0", "dependencies": { "host": "^1.0.0", "plugin": "^1.0.0" } }"#,
    )
    .write("app/packages/group/lib/index.js", "module.exports = `lib[${require('host')},${require('plugin')}]`");
}

#[test]
fn pnpm_is_followed_exactly() {
    let (registry, t) = start();
    let fill = publish(&registry);
    write_project(&t, "workspace:*", Value::Null);
    t.write("app/pnpm-workspace.yaml", "packages:\n  - 'packages/**'\n  - '!**/test/**'\n");
    for (line, lockfile) in
        [(CREATE, include_str!("../../lockfiles/pnpm-9.yaml")), (UPDATE, include_str!("../../lockfiles/pnpm-6.yaml"))]
    {
        let printed = assert_answers(t.write("app/pnpm-lock.yaml", fill(lockfile).replace('\n', "\r\n")), line, LOCKED);
        assert!(!printed.contains("warning"), "{printed}");
    }
    let tampered = fill(&include_str!("../../lockfiles/pnpm-9.yaml").replace("<plugin@1.0.0>", "sha512-AAAA"));
    t.write("app/pnpm-lock.yaml", tampered).fail(UPDATE, "fails its integrity check");
}

#[test]
fn yarn_is_followed_exactly() {
    let (registry, t) = start();
    let fill = publish(&registry);
    for (line, lib, lockfile) in [
        (CREATE, "^0.1.0", include_str!("../../lockfiles/yarn-1.lock")),
        (UPDATE, "workspace:^", include_str!("../../lockfiles/yarn-4.lock")),
    ] {
        write_project(&t, lib, json!(["packages/*/*"]));
        let printed = assert_answers(t.write("app/yarn.lock", fill(lockfile)), line, LOCKED);
        assert!(!printed.contains("warning"), "{printed}");
    }
}

#[test]
fn a_lockfile_that_is_out_of_date_is_named_and_not_followed() {
    let (registry, t) = start();
    let fill = publish(&registry);
    write_app(&t, json!({ "dependencies": { "host": "^2.1.0" } }))
        .write("app/yarn.lock", fill(include_str!("../../lockfiles/yarn-1.lock")));
    let printed = assert_answers(&t, CREATE, "host@2.1.0");
    assert_contains(
        &printed,
        "yarn.lock: warning: this lockfile is not followed, because it lacks host@^2.1.0, which package.json asks for",
    );
}
