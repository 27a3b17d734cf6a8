//! Work that a JavaScript function's request leaves behind.

use std::time::Duration;

use crate::support::{Answer, Tenant, assert_contains};

#[test]
fn timers_that_are_due_run_before_the_next_request() {
    let t = Tenant::new();
    let source = "const sessions = new Map();
    module.exports = async ({ request: { query } }) => {
        if (query.login) {
            sessions.set('k', 'valid');
            setTimeout(() => sessions.delete('k'), 1).unref();
        }
        const held = new Uint8Array(4 << 20);
        setImmediate(() => held.length);
        return { status: 200, body: sessions.get('k') ?? 'expired' };
    }";
    t.deploy("f", source, "--maxmemory 32 --concurrency 1");
    assert_eq!(t.get("/f?login=1").ok(), "valid");
    std::thread::sleep(Duration::from_millis(5));
    // Together these hold several times the memory limit.
    (0..30).for_each(|_| assert_eq!(t.get("/f").ok(), "expired"));
}

#[test]
fn leftover_work_logs_under_its_own_request_and_cannot_fail_another() {
    let t = Tenant::new();
    let source = "const storage = new (require('async_hooks').AsyncLocalStorage)();
    const nap = () => new Promise((resolve) => setTimeout(resolve, 1));
    let release;
    const released = new Promise((resolve) => (release = resolve));
    released.then(() => console.log('from loading'));
    module.exports = async ({ request: { query } }) => {
        if (query.leave) {
            storage.run('alice', () => released.then(() => console.log('promise of', storage.getStore())));
            released.then(() => setImmediate(() => { throw new Error('thrown late'); }));
            released.then(() => setImmediate(process.exit));
        } else {
            release();
            await nap();
            await nap();
            console.log('second');
        }
        return { status: 200, body: 'done' };
    }";
    t.deploy("f", source, "--concurrency 1");
    let log_of = |answer: &Answer| {
        assert_eq!(answer.text, "done");
        t.run(&format!("fn log --name f --request-id {}", answer.header("x-fission-request-id")))
    };
    let [first, second] = [t.get("/f?leave=1"), t.get("/f")].each_ref().map(log_of);
    assert_contains(&first, "promise of alice");
    assert_contains(&first, "thrown late");
    assert_contains(&first, "process.exit was refused");
    assert!(second.lines().count() == 1 && second.contains("second"), "{second}");
    assert_contains(&t.run("fn log --name f"), "from loading");
}

#[test]
fn listeners_on_process_hear_what_nothing_caught() {
    let t = Tenant::new();
    let source = "const heard = [];
    process.on('uncaughtException', (error) => heard.push(`uncaught ${error.message}`));
    process.on('unhandledRejection', (reason, promise) => heard.push(`unhandled ${reason} ${promise instanceof Promise}`));
    module.exports = async () => {
        Promise.reject('rejection');
        setImmediate(() => { throw new Error('throw'); });
        await new Promise((resolve) => setImmediate(resolve));
        return { status: 200, body: heard.join() };
    }";
    t.deploy("f", source, "");
    assert_eq!(t.get("/f").ok(), "unhandled rejection true,uncaught throw");
}
