use crate::support::{Tenant, assert_contains, at_once, repository};

#[test]
fn the_binding_behaves_as_workers_kv_with_counters_and_versions() {
    let t = Tenant::new();
    t.write("f.mjs", std::fs::read(repository().join("tests/state/binding.mjs")).unwrap());
    t.publish("f", "--code f.mjs --state-ttl 1h --state-max-value-bytes 100000");
    let checks: Vec<String> = serde_json::from_value(t.get("/f/checks").json()).unwrap();
    assert!(!checks.is_empty());
    for check in checks {
        assert_eq!(t.get(&format!("/f/{check}")).ok(), "passed", "{check}");
    }
}

#[test]
fn env_has_the_binding_only_with_state_and_never_in_place_of_a_variable() {
    let t = Tenant::new();
    let source = "import state from 'scission:state';
export default { fetch: async (_, env) =>
  new Response(`${typeof env.STATE} ${await state.get('k').catch((error) => `${error.code}: ${error.message}`)}`) };";
    t.deploy("f", source, "");
    let answer = t.get("/f").ok();
    assert!(answer.starts_with("undefined forbidden: ") && answer.contains("--state"), "{answer}");
    t.run("fn update --name f --state");
    assert_eq!(t.get("/f").ok(), "object null");
    t.run("fn update --name f -e STATE=Ohio");
    assert_eq!(t.get("/f").ok(), "string null");

    t.deploy("g", "export default { fetch: async (_, env) => new Response(await env.STATE.get('k')) };", "");
    assert_eq!(t.get("/g").status, 500);
    assert_contains(&t.run("fn log --name g"), "add --state");
}

#[test]
fn a_handler_and_a_server_import_one_keyspace_and_lose_no_update() {
    let t = Tenant::new();
    let handler = "const state = require('scission:state');
module.exports = async () => ({ status: 200, body: `${await state.increment('n')}` });";
    t.deploy("handler", handler, "--state-keyspace shared");
    let server = "import { createServer } from 'node:http';
import state, { StateError } from 'scission:state';
async function add(): Promise<void> {
  const { value, version } = await state.getWithMetadata('n');
  await state.put('n', `${Number(value) + 1}`, { ifVersion: version }).catch((error: unknown) => {
    if (error instanceof StateError && error.code === 'version_conflict') return add();
    throw error;
  });
}
createServer((_, response) => void add().then(() => response.end())).listen(3000);";
    t.write("server.ts", server).publish("server", "--code server.ts --state-keyspace shared");
    at_once(6, |index| (0..5).for_each(|_| drop(t.get(["/handler", "/server"][index % 2]).ok())));
    assert_eq!(t.get("/handler").ok(), "31");
}

#[test]
fn what_was_read_while_loading_is_in_no_snapshot() {
    let t = Tenant::new();
    let source = "import state from 'scission:state';
const atLoad = await state.get('n');
export default { fetch: async () => new Response(`${atLoad} ${await state.increment('n')}`) };";
    t.deploy("f", source, "--state --onceonly");
    assert_eq!([(); 3].map(|()| t.get("/f").ok()), ["null 1", "1 2", "2 3"]);
    assert_contains(&t.run("fn log --name f"), "snapshot");

    let source = "import state from 'scission:state';
const atLoad = Math.random();
export default { fetch: async () => new Response(`${atLoad} ${await state.get('n')}`) };";
    t.deploy("g", source, "--state-keyspace f --onceonly");
    let [first, second] = [(); 2].map(|()| t.get("/g").ok());
    assert!(first == second && first.ends_with(" 3"), "importing it must leave the snapshot: {first}, {second}");
}
