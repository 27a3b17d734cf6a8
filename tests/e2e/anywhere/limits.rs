use crate::support::{GATED, Gate, HELLO, Tenant, assert_contains, at_once, eventually};

const COUNTER: &str = "let count = 0; module.exports = () => ({ status: 200, body: String(++count) });";

/// Uses an instance of `f`, which counts its requests and has `--idletimeout 1`, and waits until a new one answers.
fn await_eviction(t: &Tenant) {
    t.get("/f").ok();
    eventually("a fresh instance answers", || {
        // Each request restarts the idle timeout, so the polls must be further apart than that.
        std::thread::sleep(std::time::Duration::from_secs(2));
        t.get("/f").ok() == "1"
    });
}

#[test]
fn fault_23_fifty_clients_at_once_get_no_error() {
    let (t, gate) = (Tenant::new(), Gate::start());
    t.deploy("f", HELLO, "");
    t.deploy("slow", GATED, &gate.flags());
    let client = |_| {
        assert_eq!(t.get("/slow?hold=1").ok(), "1");
        (0..20).for_each(|_| assert_eq!(t.get("/f").ok(), "hello"));
    };
    gate.hold(50, client, || {});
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
    let (t, gate) = (Tenant::new(), Gate::start());
    t.deploy("f", GATED, &format!("--idletimeout 1 {}", gate.flags()));
    assert_eq!(gate.hold(1, |_| t.get("/f?hold=1").ok(), || await_eviction(&t)), ["1"]);
}

#[test]
fn an_idle_instance_is_evicted() {
    let t = Tenant::new();
    t.deploy("f", COUNTER, "--idletimeout 1");
    await_eviction(&t);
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
    let (t, gate) = (Tenant::new(), Gate::start());
    // A test cannot see that a request has joined the queue, so a short timer makes these two overlap.
    t.deploy("brief", "module.exports = (_, callback) => setTimeout(callback, 20, 200)", "--concurrency 1");
    assert_eq!(at_once(2, |_| t.get("/brief").status), [200, 200]);

    t.deploy("f", GATED, &format!("--concurrency 1 {}", gate.flags()));
    let one_more = || {
        let answer = t.get("/f");
        assert_eq!((answer.status, answer.header("retry-after")), (429, "1"));
        assert_contains(&answer.text, "--concurrency");
    };
    assert_eq!(gate.hold(1, |_| t.get("/f?hold=1").status, one_more), [200]);
}

#[test]
fn a_throttled_function_still_finishes() {
    let t = Tenant::new();
    t.deploy("f", "module.exports = () => { let n = 0; for (let i = 0; i < 2e6; i++) n += i; return { status: 200, body: String(n) }; }", "--maxcpu 200");
    assert_eq!(t.get("/f").ok(), "1999999000000");
}

#[test]
fn a_throttled_function_gets_less_cpu_than_it_does_once_the_limit_is_lifted() {
    let t = Tenant::new();
    // It counts the milliseconds in which it ran, so it needs half a second of CPU however fast the machine is.
    let source = "module.exports = () => {
        for (let ran = 0, last = 0, now; ran < 500; last = now) if ((now = Date.now()) !== last) ran++;
        return { status: 200 };
    }";
    // This share allows a tenth of a second before the timeout. A loaded machine can only give it less.
    t.deploy("f", source, "--maxcpu 25 --fntimeout 4");
    assert_eq!(t.get("/f").status, 504);
    t.run("fn update --name f --maxcpu 0");
    eventually("the same work fits in the same timeout", || t.get("/f").status == 200);
}
