//! The bytes of the headers that JavaScript sends and receives. The function calls itself through the router.

use std::process::Command;

use serde_json::json;

use crate::support::{Outcome, Tenant};

const SOURCE: &str = "export default { async fetch({ url, headers }, env) {
  const { searchParams } = new URL(url);
  if (!searchParams.has('call')) {
    const seen = ['host', 'x-text', 'x-fission-params-name'].map((name) => headers.get(name));
    return Response.json(seen, { headers: { 'x-text': 'é', 'x-wide': '日é' } });
  }
  const sent = { ...Object.fromEntries(headers), 'x-text': 'é', host: searchParams.get('host') ?? headers.get('host') };
  const answer = await fetch(env.SELF, { headers: sent });
  return Response.json([...await answer.json(), answer.headers.get('x-text')]);
} }";

#[test]
fn headers_are_latin_1_and_a_host_is_sent_as_given() {
    let t = Tenant::new();
    let router = t.router().replace("http://", "");
    let flags = format!("--url /@/f/{{name}} --allow-host {router} -e SELF={}", t.url("/f/%E6%97%A5"));
    t.write("f.js", SOURCE).run(&format!("fn create --code f.js {flags}"));

    // The tests' client sends only ASCII.
    let sent = Outcome::of(Command::new("curl").args(["-sS", "-H", "x-text: é", &t.url("/f/%C3%A9")])).succeeded();
    assert_eq!(sent.stdout, json!([router, "Ã©", "é"]).to_string());
    let answer = t.get("/f/a");
    assert_eq!(answer.headers["x-text"].as_bytes(), b"\xe9");
    assert_eq!(answer.headers["x-wide"].as_bytes(), "日é".as_bytes());

    let call =
        |query: &str| t.send("GET", &format!("/f/%E6%97%A5?call{query}"), &[("host", "front.example")], ()).json();
    assert_eq!(call(""), json!([router, "é", "日", "é"]));
    assert_eq!(call("&host=back.example"), json!(["back.example", "é", "日", "é"]));
}
