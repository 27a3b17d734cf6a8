use std::fs;

use crate::{
    anywhere::storage::{archives_round_trip, collection_spares_what_is_needed},
    support::{Minio, Outcome, Server, Tenant, assert_contains, noise},
};

fn tenant_on(minio: &Minio) -> Tenant {
    Tenant::on(Server::start_with(&format!("--storage s3://{}/some/prefix", Minio::BUCKET), minio.variables()))
}

#[test]
fn archives_round_trip_through_s3() {
    let minio = Minio::start("127.0.0.1");
    let t = tenant_on(&minio);
    archives_round_trip(&t);
    assert!(!t.server().data_dir().join("storage").exists());

    let mut wrong =
        t.command("serve --data-dir other --api-addr 127.0.0.1:0 --router-addr 127.0.0.1:0 --storage s3://missing");
    Outcome::of(wrong.envs(minio.variables())).failed_with("cannot open storage");
}

#[test]
fn fault_19_collection_in_a_bucket_spares_foreign_files() {
    let minio = Minio::start("127.0.0.1");
    let t = tenant_on(&minio);
    let ours = format!("some/prefix/scission-archives-v1/{}", t.namespace);
    let foreign = [
        "photo.jpg".into(),
        format!("some/prefix/{}", "a".repeat(64)),
        format!("{ours}/notes.txt"),
        format!("{ours}/deep/{}", "a".repeat(64)),
    ];
    foreign.iter().for_each(|key| minio.put(key));

    collection_spares_what_is_needed(&t);
    let keys = minio.keys();
    assert!(foreign.iter().all(|key| keys.contains(key)) && keys.len() == foreign.len() + 4, "{keys:?}");
    t.server_mut().restart(|data| fs::remove_dir_all(data.join("cache/packages")).unwrap());
    assert_eq!(t.get("/f").ok(), "4");
}

fn transfer_and_collect_through_proxy(bytes: usize, bytes_per_second: u32, silence: &str) {
    let minio = Minio::start("127.0.0.1");
    let mut variables = minio.variables_through_proxy(bytes_per_second);
    variables.push(("AWS_READ_TIMEOUT", silence.into()));
    let t = Tenant::on(Server::start_with(&format!("--storage s3://{}", Minio::BUCKET), variables));
    let content = noise(bytes, 5);
    let id = t.api("POST", "/v1/archive?namespace=@", &content[..]).json()["id"].as_str().unwrap().to_owned();
    assert!(t.api("GET", &format!("/v1/archive?namespace=@&id={id}"), ()).bytes == content);
    assert_contains(&t.run("storage gc --grace 0"), "1 archives");
    assert!(minio.keys().is_empty());
}

/// Each transfer lasts longer than the bucket may be silent.
#[test]
fn a_bucket_may_be_slow_and_lack_bulk_delete() {
    transfer_and_collect_through_proxy(3 << 20, 1 << 20, "2s");
}

#[test]
#[ignore = "slow: each transfer takes most of a minute"]
fn twelve_mebibytes_cross_a_link_of_two_megabits() {
    transfer_and_collect_through_proxy(12 << 20, 250_000, "30s");
}
