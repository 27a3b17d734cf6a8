use crate::support::{Tenant, assert_contains, guest, noise, request, zips};

#[test]
fn a_stock_component_runs_unchanged() {
    let t = Tenant::new();
    t.publish("f", &format!("--code {}", guest("component")));
    assert_eq!(t.get("/f").ok(), "hello from a component");
    assert_eq!(t.get("/f?silent").status, 500);
    assert!(
        request("GET", &t.url("/f?crash-midway"), &[], ()).is_err(),
        "a body that was cut short must not look whole"
    );
    assert_eq!(t.get("/f").ok(), "hello from a component");
}

#[test]
fn a_wrong_content_length_fails_with_its_cause_in_the_log() {
    let t = Tenant::new();
    t.publish("f", &format!("--code {}", guest("component")));
    assert_eq!(t.get("/f?length=22").ok(), "hello from a component");
    assert_eq!(t.send("HEAD", "/f?length=1000", &[], ()).header("content-length"), "1000");
    // The head has gone by the time that this body turns out short.
    assert!(request("GET", &t.url("/f?length-later=1000"), &[], ()).is_err());
    assert_contains(&t.run("fn log --name f"), "Content-Length is 1000, but its body");

    let source = "export default { fetch: (request) => new Response(ReadableStream.from([Buffer.from('hello')]), {
        headers: { 'content-length': new URL(request.url).search.slice(1) } }) }";
    t.deploy("g", source, "");
    assert_eq!(t.get("/g?5").ok(), "hello");
    for (length, cause) in
        [("4", "is 4, but its body is longer"), ("6", "is 6, but its body has 5 bytes"), ("x", "is not one number")]
    {
        // A guest that pauses after its head leaves the host no choice but to cut the response.
        let answer = request("GET", &t.url(&format!("/g?{length}")), &[], ());
        assert!(answer.as_ref().map_or(true, |answer| answer.status == 500), "{answer:?}");
        assert_contains(&t.run("fn log --name g"), cause);
    }
}

#[test]
fn a_stock_command_runs_as_cgi() {
    let t = Tenant::new();
    t.publish("f", &format!("--code {} -e GREETING=hi", guest("cgi")));
    let answer = t.send("GET", "/f/a%20b", &[("x-note", "noted"), ("x_note", "posing")], ());
    assert_eq!((answer.header("content-type"), &*answer.text), ("text/plain", "GET|/a b|noted|hi"));
    assert_contains(&t.run("fn log --name f"), "a line for the log");

    let sent = noise(50_000, 5);
    for echoed in
        [t.post("/f?echo", "a/b", &sent[..]), t.post("/f?echo", "a/b", ureq::SendBody::from_reader(&mut &sent[..]))]
    {
        assert_eq!((echoed.status, echoed.header("x-length")), (201, "50000"));
        assert!(echoed.bytes == sent);
    }
    t.fail("fn test --name f --subpath ?garbage", "the program's output is not CGI");
    t.fail("fn test --name f --subpath ?crash", "asked to crash");
}

#[test]
fn a_deployment_package_holds_modules_and_their_data() {
    let t = Tenant::new();
    let [cgi, component] = ["cgi", "component"].map(|name| std::fs::read(guest(name)).unwrap());
    t.write("app.zip", zips::plain(&[("cgi.wasm", &cgi), ("component.wasm", &component), ("data.txt", b"some data")]));
    t.fail("fn create --deployment-package app.zip", "name the one to run with --entrypoint");
    t.fail("fn update --name app --entrypoint ../../signing-key", "cannot read the module");
    t.run("fn update --name app --entrypoint cgi");
    assert_eq!(t.run("fn test --name app --subpath ?data"), "some data");
}

#[test]
fn what_cannot_run_is_refused_at_create() {
    let t = Tenant::new();
    let whole = std::fs::read(guest("cgi")).unwrap();
    // One import, `env.f`, which is not WASI's.
    let foreign = b"\0asm\x01\0\0\0\x01\x04\x01\x60\0\0\x02\x09\x01\x03env\x01f\0\0";
    t.write("text.wasm", "not wasm").write("cut.wasm", &whole[..whole.len() / 2]).write("foreign.wasm", foreign);
    t.fail("fn create --code text.wasm", "text.wasm: the file is not WebAssembly");
    t.fail("fn create --code cut.wasm", "not a valid module");
    t.fail("fn create --code foreign.wasm", "env");
}
