use crate::support::{Tenant, assert_contains, at_once, guest};

fn deployed(flags: &str) -> Tenant {
    let t = Tenant::new();
    t.publish("f", &format!("--code {} {flags}", guest("keyvalue")));
    t
}

#[track_caller]
fn assert_answers(t: &Tenant, steps: &[(&str, &str)]) {
    for (order, answer) in steps {
        assert_eq!(t.get(&format!("/f?{order}")).ok(), *answer, "{order}");
    }
}

#[test]
fn a_stock_component_opens_only_its_own_keyspace() {
    let t = deployed("");
    assert_answers(&t, &[("get,k", "access-denied")]);
    assert_contains(&t.run("fn log --name f"), "--state");

    t.run("fn update --name f --state-keyspace mine --state-max-value-bytes 5");
    assert_answers(&t, &[("open,", "opened"), ("open,mine", "opened"), ("open,theirs", "no-such-store")]);
    assert_contains(&t.run("fn log --name f"), r#"open "default" or "mine""#);
    assert_answers(&t, &[("get,k", "none"), ("exists,k", "false"), ("set,k,value", "done"), ("exists,k", "true")]);
    assert_contains(&t.get("/f?set,k,longer").ok(), "--state-max-value-bytes");
    assert_contains(&t.get("/f?append,").ok(), "a key must have");
    assert_contains(&t.get("/f?increment,k,1").ok(), "other: ");
    assert_eq!(t.run("fn state get --name f --key k").trim(), "value");
    assert_answers(&t, &[("get,k", "value"), ("delete,k", "done"), ("delete,k", "done"), ("get,k", "none")]);
}

#[test]
fn increments_and_swaps_lose_no_update() {
    let t = deployed("--state");
    let mut sums = at_once(4, |_| [(); 5].map(|()| t.get("/f?increment,n,1").ok().parse::<u32>().unwrap())).concat();
    sums.sort();
    assert_eq!(sums, Vec::from_iter(1..=20));
    assert_answers(&t, &[("increment,n,-25", "-5"), ("get,n", "-5")]);

    at_once(4, |_| [(); 5].map(|()| t.get("/f?append,dots").ok()));
    assert_answers(&t, &[("get,dots", ".".repeat(20).as_str())]);
    // The key is missing at first, and then it is not.
    for _ in 0..2 {
        assert_answers(&t, &[("append-with-a-rival,k", "2"), ("get,k", "rival.")]);
    }
}

#[test]
fn batches_keep_their_order_and_count_against_the_memory_limit() {
    let t = deployed("--state --maxmemory 32");
    assert_answers(
        &t,
        &[
            ("set-many,b,1,a,2,b,3,c,4", "done"),
            ("get-many,b,x,a,b", "b=3 x=none a=2 b=3 "),
            ("delete-many,a,x", "done"),
            ("get-many", ""),
            ("list", "b,c"),
            ("fill,1,1,250000", "done"),
            ("get-often,0,20", "20"),
        ],
    );
    assert_ne!(t.get("/f?get-often,0,100000").status, 200);
    assert_contains(&t.run("fn log --name f"), "memory limit");
    assert_answers(&t, &[("get,c", "4")]);
}

#[test]
fn a_listing_is_whole_unless_it_is_too_large_and_then_it_has_a_cursor() {
    let t = deployed("--state");
    let numbers = Vec::from_iter((0..1100).map(|number| number.to_string().trim_start_matches('0').to_owned()));
    assert_answers(&t, &[("list", ""), ("fill,1100,4,0", "done"), ("list", numbers.join(",").as_str())]);

    t.run("fn update --name f --state-keyspace long");
    assert_answers(&t, &[("fill,1100,1000,0", "done")]);
    let pages = t.get("/f?list").ok();
    assert_eq!(pages.lines().count(), 2);
    assert_eq!(Vec::from_iter(pages.split([',', '\n'])), numbers);
}
