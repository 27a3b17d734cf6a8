use crate::support::{HELLO, Running, Tenant, assert_contains, at_once, eventually, guest, noise, zips};

#[test]
fn fault_6_dotfiles_survive_the_round_trip() {
    let t = Tenant::new();
    t.write("app/index.js", HELLO).write("app/.babelrc", "{}").write("app/.git/HEAD", "ref");
    t.run("pkg create --name p --src 'app/*'");
    t.run("pkg getsrc --name p -o source.zip");
    let source = std::fs::read(t.path("source.zip")).unwrap();
    assert_eq!(zips::read(&source, ".babelrc"), b"{}");
    assert_eq!(zips::read(&t.attempt("pkg getdeploy --name p").succeeded().bytes, ".babelrc"), b"{}");
    assert!(!String::from_utf8_lossy(&source).contains(".git"));
}

#[test]
fn fault_9_source_without_a_builder_is_refused_before_anything_is_made() {
    let t = Tenant::new();
    t.run(&format!("env create --name bare --runtime {}", guest("loader")));
    t.write("a.toy", "a").fail("fn create --env bare --src a.toy", "environment bare has no builder");
    assert!(t.names("fn").is_empty() && t.names("pkg").is_empty());
}

#[test]
fn fault_10_an_environment_and_a_function_can_be_created_back_to_back() {
    let t = Tenant::new();
    t.write("a.toy", "back to back");
    for _ in 0..20 {
        t.add_toy_environment("--no-wait");
        t.run("fn create --code a.toy");
        assert_eq!(t.run("fn test --name a"), "BACK TO BACK");
        for line in ["fn delete --name a", "pkg delete --orphan", "env delete --name toy"] {
            t.run(line);
        }
    }
}

#[test]
fn fault_12_a_builder_that_writes_nothing_is_told_about_deploy_pkg() {
    let t = Tenant::new();
    t.add_toy_environment("--buildcmd nothing");
    t.write("a.toy", "a").fail("fn create --code a.toy", "wrote no file into $DEPLOY_PKG");
}

#[test]
fn fault_13_concurrent_rebuilds_end_in_one_valid_artifact() {
    let t = Tenant::new();
    t.deploy("f", HELLO, "");
    let (package, before) = (t.package_of("f"), t.archives());
    at_once(10, |_| t.run(&format!("pkg rebuild --name {package}")));
    assert_eq!(t.json(&format!("pkg info --name {package}"))["status"]["buildstatus"], "succeeded");
    assert_eq!((t.archives(), before.len()), (before, 1));
    assert_eq!(t.get("/f").ok(), "hello");
}

#[test]
fn unchanged_input_is_built_again_only_on_request() {
    let t = Tenant::new();
    t.add_toy_environment("");
    t.write("a.toy", "a");
    for line in [
        "fn create --code a.toy --pkg p",
        "fn update --code a.toy",
        "fn update --name a --ft 9",
        "pkg create --name twin --code a.toy",
    ] {
        t.run(line);
    }
    assert_contains(&t.run("pkg info --name p"), "run 1 of build");
    assert_contains(&t.run("pkg info --name twin"), "run 1 of build");
    assert_contains(&t.attempt("pkg rebuild --name p").succeeded().stderr, "run 2 of build");
    assert_contains(
        &t.attempt("fn update --name a --buildcmd 'other words'").succeeded().stderr,
        "run 3 of other words",
    );
}

#[test]
fn the_same_source_gives_the_same_bytes_in_any_namespace() {
    let t = Tenant::new();
    let [one, other] = [t.neighbour(), t].map(|t| {
        t.write("app/index.ts", "import { n } from './lib/n'; export default () => n as number;")
            .write("app/lib/n.js", "exports.n = 1");
        t.run("pkg create --name p --source-files app");
        t.attempt("pkg getdeploy --name p").succeeded().bytes
    });
    assert_eq!(one, other);
}

#[test]
fn the_settings_of_tsconfig_are_applied_or_named() {
    let t = Tenant::new();
    let source = "import { unused } from './effect';
class Model { constructor(data: object) { Object.assign(this, data); } }
class User extends Model { id!: number; }
export default () => ({ status: 200, body: `${new User({ id: 7 }).id} ${globalThis.effect}` });";
    t.write("app/index.ts", source)
        .write("app/effect.ts", "globalThis.effect = 'ran'; export const unused = 1;")
        .write("app/base.json", r#"{ "compilerOptions": { "target": "ES2020" } }"#)
        .publish("app", "--source-files app");
    assert_eq!(t.get("/app").ok(), "undefined undefined");
    let update = |tsconfig: &str, expected: &str| {
        let updated = t.write("app/tsconfig.json", tsconfig).attempt("fn update --source-files app").succeeded();
        assert_eq!(t.get("/app").ok(), expected, "{tsconfig}");
        updated.stderr
    };
    update(r#"{ "compilerOptions": { "target": "ES2022", "useDefineForClassFields": false } }"#, "7 undefined");
    let settings = r#"{ "verbatimModuleSyntax": true, /* Aliases. */ "paths": { "@/*": ["./*"] }, }"#;
    let printed =
        update(&format!(r#"{{ "extends": ["./base.json", "./gone"], "compilerOptions": {settings} }}"#), "7 ran");
    assert_contains(&printed, "inherited settings are ignored");
    t.write("app/index.ts", source.replace("./effect", "@/effect"));
    update(&format!(r#"{{ "compilerOptions": {settings} }}"#), "undefined ran");
    t.write("app/effect.ts", "class A { run(@check x: number) {} }")
        .fail("fn update --source-files app", "effect.ts:1:15: error: a parameter can have only legacy decorators");
}

#[test]
fn jsx_calls_the_factory_that_tsconfig_names() {
    let t = Tenant::new();
    let library = "export const Fragment = 'all';
export const h = (tag, props, ...children) => `classic ${tag} ${props?.id} (${children})`;
export const jsx = (tag, { id, children }) => `automatic ${tag} ${id} (${children})`;";
    let source = "import { Fragment, h } from './ui/jsx-runtime';
export default () => ({ status: 200, body: <><b id={7 as number}>x</b></> });";
    t.write("app/ui/jsx-runtime.js", library).write("app/index.tsx", source);
    for (verb, settings, expected) in [
        (
            "create --url /@/app",
            r#""jsx": "react", "jsxFactory": "h", "jsxFragmentFactory": "Fragment""#,
            "classic all undefined (classic b 7 (x))",
        ),
        (
            "update",
            r#""jsx": "react-jsx", "jsxImportSource": "~ui", "paths": { "~ui/*": ["./ui/*"] }"#,
            "automatic all undefined (automatic b 7 (x))",
        ),
    ] {
        t.write("app/tsconfig.json", format!(r#"{{ "compilerOptions": {{ {settings} }} }}"#));
        t.run(&format!("fn {verb} --name app --source-files app"));
        assert_eq!(t.get("/app").ok(), expected);
    }
}

#[test]
fn a_builders_diagnostics_and_exit_code_reach_the_user() {
    let t = Tenant::new();
    t.add_toy_environment("");
    t.write("a.toy", "fine\nso oops\n")
        .fail("fn create --code a.toy", "a.toy:2:4: error: no oops, please\n    2 | so oops\n      |    ^\n");
    t.fail("fn update --name a --buildcmd fail", "the builder failed: the program exited with code 1");
}

#[test]
fn a_long_log_keeps_its_head_and_tail() {
    let t = Tenant::new();
    t.add_toy_environment("--buildcmd flood");
    t.write("a.toy", "a").run("pkg create --name p --code a.toy");
    assert!(t.json("pkg info --name p")["status"]["buildlog"].as_str().unwrap().len() <= 32 * 1024);
    let log = t.run("pkg info --name p");
    assert!((1_000_000..1_100_000).contains(&log.len()), "{}", log.len());
    ["run 1 of flood", "bytes are left out", "line 00000000000000059999"]
        .iter()
        .for_each(|part| assert!(log.contains(part), "{part}"));
}

#[test]
fn a_build_is_shown_as_it_goes_and_gives_way_to_newer_source() {
    let t = Tenant::new();
    t.add_toy_environment("");
    t.write("a.toy", "a");
    let mut creating =
        Running::start(&mut t.command("fn create --code a.toy --buildcmd 'slow 500'"), &t.path("create.log"));
    eventually("the build shows", || {
        ["Building", "run 1 of slow 500"].iter().all(|part| creating.output().contains(part))
    });
    creating.assert_alive();

    t.run("fn update --name a --buildcmd build");
    assert_eq!(t.run("fn test --name a"), "A");
    assert!(creating.child.wait().unwrap().success());
}

#[test]
fn large_source_goes_through_storage_with_progress() {
    let t = Tenant::new();
    t.write("app/index.js", HELLO).write("app/blob.bin", noise(12 << 20, 1));
    assert_contains(&t.attempt("fn create --source-files app").succeeded().stderr, "Uploading 1");
    let package = t.package_of("app");
    assert_eq!(t.json(&format!("pkg info --name {package}"))["spec"]["source"]["type"], "url");
    assert!(
        zips::read(&t.attempt(&format!("pkg getdeploy --name {package}")).succeeded().bytes, "blob.bin")
            == noise(12 << 20, 1)
    );
    assert_eq!(t.run("fn test --name app"), "hello");
}
