//! Where the Web APIs take more than the standards allow, because released functions rely on it.

use serde_json::json;

use crate::support::Tenant;

#[test]
fn web_apis_take_what_released_functions_give_them() {
    let t = Tenant::new();
    t.write("f.js", include_str!("../../fixtures/lenient-web-apis.js")).run("fn create --code f.js --url /@/f");
    let expected = json!({
        "fetched": "1",
        "redirect": ["a=1"],
        "chunks": "éA",
        "statusText": "成功",
        "settings": "hello",
        "mapped": [200, [[1]]],
        "timeout": ["abort", "abort"],
        "event": ["b", 1, 2],
        "padded": "a",
    });
    assert_eq!(t.get("/f").json(), expected);
}
