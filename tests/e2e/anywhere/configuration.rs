use crate::support::{FILES, Tenant, assert_contains, eventually};

const READS_AT_LOAD: &str = "const password = require('fs').readFileSync('/secrets/db/password', 'utf8');
console.log('loaded with', password);
if (password.startsWith('bad')) throw new Error(`cannot use ${password}`);
module.exports = ({ request }) => {
    if (request.query.fail) throw new Error(`refused ${password}`);
    return { status: 200, body: password };
};";

#[test]
fn fault_35_a_function_reads_only_what_it_declared() {
    let t = Tenant::new();
    let neighbour = t.neighbour();
    for (kind, name) in [("secret", "mine"), ("secret", "other"), ("configmap", "settings")] {
        t.store(kind, name, &format!("key=of-{name}"));
    }
    t.deploy("f", FILES, "--secret mine --configmap settings:app/a");
    t.deploy("bare", FILES, "");
    let own = format!("/secrets/{}", t.namespace);
    assert_eq!(t.get(&format!("/f?path={own}")).ok(), "mine");
    assert_eq!(t.get(&format!("/f?path={own}/mine/key")).ok(), "of-mine");
    assert_eq!(t.get("/f?path=/configs/app/a/key").ok(), "of-settings");
    for path in [
        format!("/f?path={own}/other/key"),
        format!("/bare?path={own}/mine/key"),
        format!("/f?path={own}/mine/key&text=x"),
    ] {
        assert_eq!(t.get(&path).status, 404, "{path}");
    }
    t.write("at-load.js", format!("require('fs').readFileSync('{own}/other/key')"))
        .fail("fn create --code at-load.js --secret mine", "ENOENT");
    neighbour.write("f.js", FILES).fail("fn create --code f.js --secret mine", "there is no secret \"mine\"");
}

#[test]
fn a_missing_secret_is_named_and_the_load_is_retried_when_it_comes_and_when_it_changes() {
    let t = Tenant::new();
    t.write("f.js", READS_AT_LOAD).fail("fn create --code f.js --secret db:db --url /@/f", "there is no secret \"db\"");
    t.store("secret", "db", "password=bad-hunter1");
    eventually("its load fails", || t.run("fn get --name f").contains("cannot use ***"));
    assert!(!t.run("fn get --name f -o json").contains("hunter"));
    t.store("secret", "db", "password=hunter2");
    t.expect_answer("/f", "hunter2");
}

#[test]
fn a_change_retires_warm_instances_with_no_new_revision_and_no_secret_shows() {
    let t = Tenant::new();
    t.store("secret", "db", "password=hunter2");
    t.deploy("f", READS_AT_LOAD, "--secret db:db");
    assert_eq!(t.get("/f").ok(), "hunter2");
    t.store("secret", "db", "password=hunter3");
    t.expect_answer("/f", "hunter3");
    assert_eq!(t.json("fn versions --name f")["items"].as_array().unwrap().len(), 1);

    // The revision that serves goes on getting changes, though the function no longer names the secret.
    t.write("f.js", "(").fail("fn update --code f.js --secret ''", "did not build");
    t.store("secret", "db", "password=hunter4");
    eventually("the old revision has it", || t.get("/f").text == "hunter4");

    assert_eq!(t.get("/f?fail=1").status, 500);
    let package = format!("pkg info --name {} -o json", t.package_of("f"));
    let lines =
        ["fn log --name f", "fn describe --name f", "fn list -o yaml", "fn versions --name f -o json", &package];
    let shown = lines.map(|line| t.run(line)).concat();
    ["loaded with ***", "refused ***"].iter().for_each(|masked| assert_contains(&shown, masked));
    assert!(!shown.contains("hunter"), "{shown}");
}

#[test]
fn python_and_go_read_their_files_and_their_environments_variables() {
    let t = Tenant::new();
    t.store("secret", "db", "password=hunter2");
    let python =
        "import os\ndef main(): return open('/secrets/db/password').read() + os.environ['A'] + os.environ['B']";
    let go = r#"package main
import ("fmt"; "net/http"; "os")
func Handler(w http.ResponseWriter, _ *http.Request) {
	text, _ := os.ReadFile("/secrets/db/password")
	fmt.Fprint(w, string(text), os.Getenv("A"), os.Getenv("B"))
}"#;
    for (language, file, source) in [("python", "f.py", python), ("go", "f.go", go)] {
        t.run(&format!("env create --name {language} --image {language} --runtime-env A=1 --runtime-env B=2"));
        t.write(file, source).publish(language, &format!("--code {file} --secret db:db -e B=3"));
        assert_eq!(t.get(&format!("/{language}")).ok(), "hunter213");
    }
}
