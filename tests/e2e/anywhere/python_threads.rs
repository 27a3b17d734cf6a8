//! What becomes of Python's threads that outlive a request, or cannot work. Those that can are compared with real
//! threads, in `single_process::under_python`.

use super::python::deploy;
use crate::support::{Tenant, assert_contains, eventually};

#[test]
fn threads_finish_after_the_response_or_are_named() {
    let t = Tenant::new();
    deploy(&t, include_str!("../../python/cases/stuck_threads.py"), "--concurrency 1");
    let ask = |case: &str| t.get(&format!("/f?case={case}")).ok();
    assert_eq!(ask("forget"), "answered");
    // No request may come meanwhile, or the threads could have run during that one.
    eventually("the last thread ends", || t.run("fn log --name f").contains("all done"));
    assert_eq!(ask("look"), "forget thread timer");
    assert_contains(&ask("interleave"), "the thread 'pong' waits for 'ping'");
    assert_contains(&ask("deadlock"), "would never end, because every other thread is waiting too");
    for (case, line) in [("pin", "'summer' was stopped"), ("repeat", "'heartbeat' has not ended, and is paused")] {
        assert_eq!(ask(case), "answered");
        eventually(line, || t.run("fn log --name f").contains(line));
    }
}

#[test]
fn an_instance_is_free_once_its_threads_and_its_request_have_ended() {
    let t = Tenant::new();
    let source = "import threading, time
names = []
def main():
    thread = threading.Thread(target=lambda: time.sleep(0.01) or names.append('a'))
    thread.start()
    thread.join()
    return ''.join(names)";
    t.write("f.py", source).publish("f", "--code f.py --concurrency 1");
    assert_eq!([(); 3].map(|()| t.get("/f").ok()), ["a", "aa", "aaa"]);
}
