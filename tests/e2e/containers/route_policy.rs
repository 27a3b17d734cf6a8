use super::tenant;

#[test]
#[ignore = "needs the cluster"]
fn a_route_guards_a_container_even_from_its_own_calls() {
    let (t, origin) = (tenant(), "https://app.example");
    t.store("secret", "keys", "web=k1");
    t.run(&format!(
        "fn create --name app --image localhost/test/app:1 --prefix /@/app --method ANY --auth-keys keys --cors-origin {origin}"
    ));
    for (request, status) in [
        ("OPTIONS /@/app | Access-Control-Request-Method: PATCH", 204),
        ("PATCH /@/app", 401),
        ("PATCH /@/app | X-API-Key: k1", 200),
        ("GET /@/app/sidecar?path=/@/app | X-API-Key: k1", 401),
        ("GET /@/app/call?name=app | X-API-Key: k1", 200),
    ] {
        let answer = t.send_raw(&format!("{request} | Origin: {origin}"));
        assert_eq!((answer.status, answer.header("access-control-allow-origin")), (status, origin), "{request}");
    }
}
