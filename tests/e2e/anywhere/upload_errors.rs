use crate::support::{Tenant, assert_contains, repository};

/// Compares what `function create` prints with a file in tests/golden. Set BLESS=1 to rewrite them.
#[track_caller]
fn assert_refused(case: &str, flags: &str, files: &[(&str, &str)]) {
    let t = Tenant::new();
    files.iter().for_each(|(name, source)| _ = t.write(&format!("app/{name}"), source));
    let printed = t.fail(&format!("-v 0 fn create {flags} app"), "");
    let golden = repository().join(format!("tests/golden/{case}.txt"));
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(&golden, &printed).unwrap();
    }
    assert_eq!(printed, std::fs::read_to_string(golden).unwrap());
    assert_eq!(t.json("fn get --name app")["status"]["conditions"][0]["status"], "False");
}

#[test]
fn a_syntax_error() {
    assert_refused(
        "syntax",
        "--code",
        &[("index.js", "module.exports = () => {\n  return { status: 200 body: 'é' };\n};\n")],
    );
}

#[test]
fn a_syntax_error_with_a_byte_order_mark_and_crlf() {
    assert_refused(
        "syntax",
        "--code",
        &[("index.js", "\u{feff}module.exports = () => {\r\n  return { status: 200 body: 'é' };\r\n};\r\n")],
    );
}

#[test]
fn syntax_errors_in_several_files() {
    let files = [("package.json", "{\n  \"a\": 1,\n}"), ("lib/b.ts", "let a: number;\nlet a: string;")];
    assert_refused("several", "--code", &files);
}

#[test]
fn a_file_that_does_not_compile_fails_only_a_function_that_imports_it() {
    let t = Tenant::new();
    t.write("js/index.js", "exports.ok = () => ({ status: 200, body: 'ok' });")
        .write("js/lazy.js", "module.exports = () => require('./public/view');")
        .write("js/data.js", "module.exports = () => require('./a.json');")
        .write("js/a.json", "{\n  \"a\": 1,\n}")
        .write("js/public/view.js", "\nmodule.exports = 1 +;")
        .write("py/main.py", "import json\ndef main(): return 'ok'")
        .write("py/lazy.py", "def main():\n    from tools import helper")
        .write("py/tools/helper.py", "from . import old")
        .write("py/tools/old.py", "\nprint 'old'")
        .write("py/json.py", "(");
    for (name, entry, invalid) in [("js", "index.ok", "public/view.js:2:"), ("py", "main", "tools/old.py:2:")] {
        let created = t.attempt(&format!("fn create --source-files {name} --entrypoint {entry}")).succeeded();
        assert_contains(&created.stderr, "warning: SyntaxError");
        assert_eq!(t.run(&format!("fn test --name {name}")), "ok");
        let printed = t.fail(&format!("fn update --name {name} --entrypoint lazy"), invalid);
        let is_error = |line: &str| line.starts_with(invalid) && line.contains("error: SyntaxError");
        assert!(printed.lines().any(is_error), "{printed}");
    }
    t.fail("fn update --name js --entrypoint data", "a.json:3:1: error: SyntaxError: key must be a string");
}

#[test]
fn a_syntax_error_in_a_package_that_is_not_built() {
    assert_refused(
        "unbuilt",
        "--deployment-package",
        &[("index.js", "const a = 1;\nmodule.exports = () => { a b };\n")],
    );
}

#[test]
fn a_missing_file_that_only_a_request_would_reach() {
    assert_refused(
        "missing-file",
        "--code",
        &[("index.js", "try { require('./optional') } catch {}\nmodule.exports = () => require('./lib/helper');\n")],
    );
}

#[test]
fn a_missing_named_import() {
    assert_refused(
        "missing-import",
        "--code",
        &[("index.js", "// First.\nimport { b } from './a.js';\nexport default b;\n"), ("a.js", "export const a = 1;")],
    );
}

#[test]
fn a_missing_export() {
    assert_refused(
        "missing-export",
        "--entrypoint index.handler --code",
        &[("index.js", "const a = 1;\nexport function handle() {}\n")],
    );
}

#[test]
fn a_missing_entry_file() {
    assert_refused("missing-entry-file", "--entrypoint main.handler --code", &[("index.js", ""), ("other.js", "")]);
}

#[test]
fn a_throw_while_loading() {
    let config = "function read(name) {\n  if ('é') throw new Error(`${name} is not set`);\n}\nmodule.exports = read('TOKEN');\n";
    assert_refused("throw", "--code", &[("index.js", "import config from './config.cjs';\n"), ("config.cjs", config)]);
}

#[test]
fn a_rejected_top_level_await_in_typescript() {
    assert_refused(
        "await",
        "--code",
        &[(
            "index.ts",
            "type A = 1;\n\nconsole.log('starting');\nawait new Promise((done) => setTimeout(done, 1));\n(null as any).x;\n",
        )],
    );
}

#[test]
fn fault_1_a_function_of_many_files_runs_and_a_missing_one_is_named() {
    let t = Tenant::new();
    t.write("app/index.js", "const words = [require('./sibling'), require('dependency')];\nmodule.exports = () => ({ status: 200, body: words.join(' ') });")
        .write("app/sibling.js", "module.exports = 'sibling'")
        .write("app/node_modules/dependency/package.json", r#"{ "name": "dependency", "exports": { "require": "./lib/main.js" } }"#)
        .write("app/node_modules/dependency/lib/main.js", "module.exports = 'dependency'");
    t.publish("whole", "--source-files app");
    assert_eq!(t.get("/whole").ok(), "sibling dependency");
    std::fs::remove_file(t.path("app/sibling.js")).unwrap();
    t.fail("fn create --source-files app", "index.js:1:24: error: Cannot find module './sibling'");
}
