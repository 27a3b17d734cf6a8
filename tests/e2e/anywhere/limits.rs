use crate::support::{HELLO, Tenant, assert_contains, at_once, eventually};

const COUNTER: &str = "let count = 0; module.exports = () => ({ status: 200, body: String(++count) });";
const SLEEPER: &str = "module.exports = async ({ request }) => {
    console.log('sleeping');
    await new Promise((done) => setTimeout(done, Number(request.query.ms)));
    return { status: 200, body: 'woke' };
}";

#[test]
fn fault_23_fifty_clients_at_once_get_no_error() {
    let t = Tenant::new();
    t.deploy("f", HELLO, "");
    t.deploy("slow", SLEEPER, "");
    at_once(50, |_| {
        assert_eq!(t.get("/slow?ms=50").ok(), "woke");
        (0..20).for_each(|_| assert_eq!(t.get("/f").ok(), "hello"));
    });
}

#[test]
fn fault_24_state_lasts_unless_every_request_is_to_have_a_fresh_instance() {
    let t = Tenant::new();
    t.deploy("reused", COUNTER, "");
    t.deploy("fresh", COUNTER, "--onceonly");
    assert_eq!([(); 3].map(|()| t.get("/reused").ok()), ["1", "2", "3"]);
    assert_eq!([(); 3].map(|()| t.get("/fresh").ok()), ["1", "1", "1"]);
}

#[test]
fn fault_25_idle_eviction_spares_a_request_in_flight() {
    let t = Tenant::new();
    t.deploy("f", SLEEPER, "--idletimeout 1 --fntimeout 10");
    assert_eq!(t.get("/f?ms=3000").ok(), "woke");
}

#[test]
fn an_idle_instance_is_evicted() {
    let t = Tenant::new();
    t.deploy("f", COUNTER, "--idletimeout 1");
    t.get("/f");
    eventually("a fresh instance answers", || {
        std::thread::sleep(std::time::Duration::from_secs(2));
        t.get("/f").ok() == "1"
    });
}

#[test]
fn fault_26_an_endless_loop_gets_504_and_the_next_call_works() {
    let t = Tenant::new();
    t.deploy(
        "f",
        "module.exports = ({ request }) => { while (request.query.spin); return { status: 200, body: 'done' }; }",
        "--fntimeout 1",
    );
    for answer in at_once(4, |_| t.get("/f?spin=1")) {
        assert_eq!(answer.status, 504);
        assert_contains(&answer.text, "--fntimeout");
    }
    assert_eq!(t.get("/f").ok(), "done");
    t.write("f.js", "for (;;);").fail("fn update --code f.js", "--fntimeout");
}

#[test]
fn passing_the_memory_limit_gets_500_and_names_the_limit() {
    let t = Tenant::new();
    t.deploy("f", "module.exports = ({ request }) => ({ status: 200, body: String(new Uint8Array(request.query.mib << 20).length >> 20) })", "--maxmemory 32");
    assert_eq!(t.get("/f?mib=64").status, 500);
    assert_contains(&t.run("fn log --name f"), "memory limit of 32 MiB; raise it with --maxmemory");
    assert_eq!(t.get("/f?mib=8").ok(), "8");
    t.run("fn update --name f --maxmemory 100");
    assert_eq!(t.get("/f?mib=64").ok(), "64");
}

#[test]
fn past_its_concurrency_a_function_queues_briefly_and_then_gets_429() {
    let t = Tenant::new();
    t.deploy("f", SLEEPER, "--concurrency 1");
    assert_eq!(at_once(2, |_| t.get("/f?ms=20").status), [200, 200]);
    let mut answers = at_once(2, |_| t.get("/f?ms=4000"));
    answers.sort_by_key(|answer| answer.status);
    assert_eq!((answers[0].status, answers[1].status, answers[1].header("retry-after")), (200, 429, "1"));
    assert_contains(&answers[1].text, "--concurrency");
}

#[test]
fn a_throttled_function_still_finishes() {
    let t = Tenant::new();
    t.deploy("f", "module.exports = () => { let n = 0; for (let i = 0; i < 2e6; i++) n += i; return { status: 200, body: String(n) }; }", "--maxcpu 200");
    assert_eq!(t.get("/f").ok(), "1999999000000");
}
