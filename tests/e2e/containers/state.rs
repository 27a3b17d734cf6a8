use super::{RUNTIME, pods, tenant};
use crate::support::{Tenant, eventually};

/// Writes a key that is named after the topic of its request, or else `called`.
const RECORDER: &str = "module.exports = async ({ request }) => {
    const key = request.headers['x-fission-mqtrigger-topic'] ?? 'called';
    const stored = await fetch(`${process.env.FISSION_STATE_URL}/v1/state/${key}`, { method: 'PUT', body: 'done' });
    return { status: stored.ok ? 200 : 500, body: 'recorded' };
};";

fn stored(t: &Tenant, function: &str, key: &str) -> String {
    t.attempt(&format!("fn state get --name {function} --key {key}")).stdout
}

#[test]
#[ignore = "needs the cluster"]
fn a_container_uses_state_from_its_start_publishes_and_calls_asynchronously() {
    let t = tenant();
    t.publish("app", "--image localhost/test/app:1 --state-keyspace shared --minscale 1 --maxscale 1");
    assert_eq!(t.get("/app/sidecar?path=/v1/state/starts").ok(), "1");
    assert_eq!(t.send("PUT", "/app/sidecar?path=/v1/state/colour", &[], "green").status, 204);
    assert_eq!(stored(&t, "app", "colour"), "green");

    t.deploy("recorder", RECORDER, "--state-keyspace shared --async");
    t.run("mqt create --name orders --function recorder --topic orders");
    assert_eq!(t.send("POST", "/app/sidecar?path=/fission-topic/orders", &[], "{}").status, 202);
    let accepted = t.send("POST", "/app/sidecar?path=/fission-function/recorder&mode=async", &[], "{}");
    assert_eq!(accepted.status, 202, "{}", accepted.text);
    for key in ["orders", "called"] {
        eventually("the function has run", || t.get(&format!("/app/sidecar?path=/v1/state/{key}")).text == "done");
    }
    let id = accepted.json()["invocationId"].as_str().unwrap().to_owned();
    assert_eq!(t.get(&format!("/app/sidecar?path=/fission-invocation/{id}")).json()["id"], id);
    assert_eq!(t.get("/app/sidecar?path=/v1/state/colour&host=recorder.function.internal").ok(), "recorded");
}

#[test]
#[ignore = "needs the cluster"]
fn in_a_container_environment_only_a_function_with_state_leaves_the_pool() {
    let t = tenant();
    t.run(&format!("env create --name text --image {RUNTIME} --version 1 --file-extensions txt"));
    eventually("the pool is full", || pods(&t, "spare").len() == 1);
    let spare = pods(&t, "spare").remove(0);

    t.write("f.txt", "text").publish("with", "--code f.txt --state");
    assert_eq!(t.get("/with/sidecar?path=/v1/state/starts").ok(), "1");
    assert_eq!(stored(&t, "with", "starts"), "1");

    t.publish("without", "--code f.txt");
    assert_eq!(t.get("/without").header("x-pod"), spare);
    assert_eq!(t.get("/without/sidecar?path=/v1/state/starts").status, 404);
}
