use scission_model::Digest;

use crate::support::{HELLO, Tenant, answering, assert_contains, eventually, noise, request};

#[test]
fn archives_are_addressed_by_content_within_a_namespace() {
    archives_round_trip(&Tenant::new());
}

pub fn archives_round_trip(t: &Tenant) {
    // Large enough for S3 to take it in parts.
    let content = noise(25 << 20, 3);
    let id = Digest::of(&content).to_string();
    let path = format!("/v1/archive?namespace=@&id={id}");
    assert_eq!(t.api("POST", "/v1/archive?namespace=@", &content[..]).json()["id"], id);
    assert!(t.api("GET", &path, ()).bytes == content);
    assert_eq!(t.api("HEAD", &path, ()).header("content-length"), content.len().to_string());
    assert_eq!(t.archives(), [id]);
    for method in ["GET", "HEAD", "DELETE"] {
        assert_eq!(t.neighbour().api(method, &path, ()).status, 404, "{method}");
    }
    assert_eq!((t.api("DELETE", &path, ()).status, t.api("GET", &path, ()).status), (200, 404));

    let form =
        "--b\r\nContent-Disposition: form-data; name=\"uploadfile\"; filename=\"a\"\r\n\r\nin a form\r\n--b--\r\n";
    let headers = [("authorization", &*t.authorization()), ("content-type", "multipart/form-data; boundary=b")];
    let uploaded = request("POST", &t.api_url("/v1/archive?namespace=@"), &headers, form).unwrap();
    assert_eq!(uploaded.json()["id"], Digest::of("in a form").to_string());
}

#[test]
fn fault_21_collection_removes_a_deleted_functions_package_and_keeps_a_shared_one() {
    let t = Tenant::new();
    t.deploy("alone", &answering("alone"), "");
    t.deploy("first", &answering("shared"), "");
    let shared = t.package_of("first");
    t.publish("second", &format!("--pkg {shared}"));
    t.write("named.js", HELLO).run("pkg create --name named --code named.js");
    for name in ["alone", "first"] {
        t.run(&format!("fn delete --name {name}"));
    }
    eventually("the package is collected", || {
        t.run("storage gc");
        t.names("pkg") == [&shared, "named"]
    });
    assert_eq!(t.archives().len(), 3, "its archive is within its grace period");
    assert_contains(&t.run("storage gc --grace 0"), "0 packages and 1 archives");
    assert_eq!(t.get("/second").ok(), "shared");
}

#[test]
fn fault_19_collection_spares_what_is_referred_to_or_on_its_way() {
    collection_spares_what_is_needed(&Tenant::new());
}

pub fn collection_spares_what_is_needed(t: &Tenant) {
    let padded =
        [std::fs::read(crate::support::guest("loader")).unwrap(), vec![0, 0x81, 0x80, 0x40, 0], vec![0; 1 << 20]]
            .concat();
    t.write("large.wasm", padded).run("env create --name large --runtime large.wasm");
    t.deploy("f", &answering("0"), "");
    for version in 1..5 {
        t.write("f.js", answering(&version.to_string())).run("fn update --code f.js");
    }
    t.write("f.js", "(").fail("fn update --code f.js", "SyntaxError");
    let fresh =
        t.api("POST", "/v1/archive?namespace=@", "not yet referred to").json()["id"].as_str().unwrap().to_owned();

    t.run("storage gc");
    assert!(t.archives().contains(&fresh));
    t.run("storage gc --grace 0");
    assert_eq!(t.archives().len(), 4, "the environment's, and three revisions'");
    assert_eq!(t.get("/f").ok(), "4");
}

#[test]
fn collection_spares_a_package_that_is_building() {
    let t = Tenant::new();
    t.add_toy_environment("--buildcmd 'slow 500'");
    t.write("a.toy", noise(600_000, 4)).run("fn create --code a.toy --no-wait");
    t.run("fn delete --name a");
    t.run("storage gc --grace 0");
    assert_eq!((t.names("pkg").len(), t.archives().len()), (1, 1));
}

#[test]
fn superseded_archives_are_removed_without_a_command_and_no_others_are() {
    let t = Tenant::new();
    let source = |version: u64| format!("{version} {}", ".".repeat(600_000));
    let [first, second, third] = [0, 1, 2].map(|version| Digest::of(source(version)).to_string());
    t.add_toy_environment("");
    t.write("deleted.toy", source(99)).run("fn create --code deleted.toy");
    t.run(&format!("pkg delete --force --name {}", t.package_of("deleted")));
    t.run("fn delete --name deleted");
    t.api("POST", "/v1/archive?namespace=@", "not yet referred to").ok();
    t.write("f.toy", source(0)).publish("f", "--code f.toy");
    t.run("pkg create --name sharer --code f.toy");
    let before = t.archives();
    assert!(before.contains(&first));

    // Another client has uploaded the second version, and has yet to create its package.
    t.api("POST", "/v1/archive?namespace=@", source(1)).ok();
    for version in 1..7 {
        t.write("f.toy", source(version)).run("fn update --code f.toy");
    }
    // The additions are that upload, the latest source, and the outputs of three revisions.
    eventually("the superseded archives are gone", || t.archives().len() <= before.len() + 5);
    let after = t.archives();
    assert!(before.iter().chain([&second]).all(|id| after.contains(id)) && !after.contains(&third), "{after:?}");
    assert_eq!(after.len(), before.len() + 5);
    t.run("fn rollback --name f");
    assert!(t.get("/f").ok() == source(5));
}

#[test]
fn check_fails_for_a_missing_archive_and_the_same_code_mends_it() {
    let t = Tenant::new();
    t.deploy("f", HELLO, "");
    for mend in ["fn update --code f.js", "fn create --name twin --code f.js"] {
        let id = t.archives().remove(0);
        t.api("DELETE", &format!("/v1/archive?namespace=@&id={id}"), ()).ok();
        let found = t.attempt("check").failed_with("does not work").stdout;
        assert_contains(&found, &format!("storage has no archive {id}"));
        t.run(mend);
        assert_contains(&t.run("check"), "all 1 archives in use are intact");
        // A rebuild that is still under way would hide the next loss.
        eventually("all is built", || t.run("pkg list").matches("succeeded").count() == t.names("pkg").len());
    }
}
