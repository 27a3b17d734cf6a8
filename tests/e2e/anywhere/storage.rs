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
