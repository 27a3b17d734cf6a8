//! No spelling of a path, method or host reaches a guarded handler through an open route to the same function.
//! tests/route-policy has the apps.

use crate::support::{HELLO, NpmProject, Server, Tenant, repository};

/// These are beside a catch-all. The first stays open, although it is below a guarded prefix.
const ROUTES: [&str; 6] = [
    "--prefix /admin/health --keepprefix",
    "--auth-keys keys --prefix /admin --keepprefix --method ANY",
    "--auth-keys keys --url /report",
    "--auth-keys keys --url /users/{id}/secret",
    "--auth-keys keys --url /orders/{id:[0-9]+} --method DELETE",
    "--auth-keys keys --prefix / --host internal.example --method ANY",
];

/// Requests that some framework gives to a guarded handler, one on each line. Each needs the key.
const GUARDED: &str = r"GET /admin
GET /admin/
GET /admin/x?y
POST /admin/x
PROPFIND /admin
GET //admin
GET ///admin//x
GET /./admin
GET /%2e/admin
GET /admin/.
GET /ADMIN
GET /aDmIn/x
GET /%61dmin
GET /%41DMIN
GET /admin;x
GET /admin;x=1/y
GET /;x/admin
GET /.;/admin
GET /admin%3Bx
GET /admin%2Fx
GET /admin%2fx
GET /%2Fadmin
GET /admin\x
GET /admin%5Cx
GET /\admin
GET /admin#x
GET /admin%00
GET /admin%20
GET /%2561dmin
GET //public.example/admin
GET /admin/healthy
GET http://public.example/admin
GET http://public.example//ADMIN
GET /report
GET /report?x
GET /report/
GET /report//
GET //report
GET /REPORT
GET /r%65port
GET /report;x
GET /report/.
GET /report%2F
GET /report\
GET /report#x
GET /report%0A
HEAD /report
HEAD /Report/
get /report
Head /report
POST /report | X-HTTP-Method-Override: GET
POST /REPORT/ | x-http-method-override: head
GET /users/1/secret
GET /users/1/secret/
GET /Users/1/SECRET
GET /users//1//secret
GET /users/1/./secret
GET /users;a/1;b/secret;c
GET /users%2F1%2Fsecret
GET /users\1\secret
GET /users/a%2Fb/secret
GET /USERS/a%2Fb/secret
GET /users/a%5Cb/secret/
GET /users/;/secret/
HEAD /users/1/secret/
DELETE /orders/1
DELETE /orders/%31
DELETE /orders/1/
DELETE /orders/%D9%A1
DELETE /orders/+1
DELETE /Orders/1;x
delete /orders/1
POST /orders/1 | X-HTTP-Method-Override: DELETE
GET /orders/1 | X-HTTP-Method-Override: delete
POST /orders/1 | X-HTTP-Method: DELETE
POST /orders/1 | X_Method_Override: DELETE
GET /x | Host: internal.example
GET /x | Host: INTERNAL.Example
GET /x | Host: internal.example:80
GET /x | Host: internal.example:
GET /x | Host: internal.example.
GET /x | Host: internal.example.:8080
GET /x | Host: user@internal.example
GET /x | X-Forwarded-Host: public.example, Internal.example:80
GET /x | Forwarded: host=internal.example
GET /admin/health | Host: internal.example
GET http://internal.example/x
GET http://user:password@INTERNAL.example.:1/x";

/// Requests that could climb out of the route that they match.
const REFUSED: &str = r"GET /x/../admin
GET /x/%2e%2E/admin
GET /x/.%2e/admin
GET /x/..%2Fadmin
GET /x%2F..%2Fadmin
GET /x/..\admin
GET /x%5C..%5Cadmin
GET /x/..;/admin
GET /x/%252e%252e/admin
GET /admin/health/..;/x
GET /admin/health/..%2Fx";

const OPEN: &str = "GET /
GET /administrator
GET /x/admin
GET /x?/admin
GET /x..y/a%2Fb;c
GET /admin/health
HEAD /admin/health
GET /reports
GET /report/x
POST /report
GET /users/1
GET /orders/1
GET /x | Host: internal.example.com";

/// The router may take these either way, so long as the function takes them the same way.
const AMBIGUOUS: &str = "GET http://public.example/x | Host: internal.example
GET /x | Host: public.example | Host: internal.example
GET /x | Host: internal.example | Host: public.example
GET /x | Host: public.example, internal.example
GET /x | Host: internal.example/x
GET /x | Host: internal.example:80:80
GET /x | Host: internal%2Eexample
GET /x | X-Fission-Full-Url: /admin
GET /x | X-Fission-Prefix: /admin
GET /admin/HEALTH
GET /admin//health
OPTIONS /admin | Origin: https://app.example | Access-Control-Request-Method: GET
OPTIONS /report | Origin: https://app.example | Access-Control-Request-Method: GET | X-HTTP-Method-Override: GET
POST /report | X-HTTP-Method-Override: PUT | X-HTTP-Method-Override: GET";

#[test]
fn no_spelling_of_a_path_method_or_host_gets_past_a_guarded_route() {
    let express = NpmProject::install("tests/bench/concurrency/express");
    let (_registry, registry) = express.start_registry();
    let mut t = Tenant::on(Server::start(&format!("--registry npm=http://{registry}")));
    // Only this namespace may have a host and the catch-all.
    t.namespace = "default".into();
    t.run("secret create --name keys --from-literal a=ka");
    let app = |file: &str| std::fs::read(repository().join("tests/route-policy").join(file)).unwrap();
    for file in ["package.json", "package-lock.json"] {
        std::fs::copy(express.path(file), t.path(file)).unwrap();
    }
    t.write("loose.js", app("loose.js")).write("index.js", app("express-app.js")).write("app.py", app("flask_app.py"));

    let mut mistakes = Vec::new();
    for (name, code, loosely_read) in [
        ("loose", "--code loose.js", "POST /REPORT/ | X-HTTP-Method-Override: GET"),
        ("express", "--source-files index.js package.json package-lock.json", "GET /Report/"),
        ("flask", "--code app.py", "GET /users%2F1%2Fsecret"),
    ] {
        t.run(&format!("fn create --name {name} {code} --prefix / --method ANY"));
        for flags in ROUTES {
            t.run(&format!("route create --function {name} {flags}"));
        }
        let mut check = |requests: &str, key: &str, is_right: fn(u16, &str) -> bool| {
            for request in requests.lines() {
                let answer = t.send_raw(&format!("{request}{key}"));
                if !is_right(answer.status, answer.header("x-handler")) {
                    mistakes.push(format!(
                        "{name}: {request}{key} got {} {}",
                        answer.status,
                        answer.header("x-handler")
                    ));
                }
            }
        };
        check(GUARDED, "", |status, _| status == 401);
        check(REFUSED, "", |status, _| status == 400);
        check(OPEN, "", |_, handler| handler == "open");
        check(AMBIGUOUS, "", |_, handler| handler != "guarded");
        // With the key the same requests pass, and the app does give one that is spelt oddly to a guarded handler.
        check(GUARDED, " | X-API-Key: ka", |status, _| status != 401);
        check(loosely_read, " | X-API-Key: ka", |_, handler| handler == "guarded");
        t.run(&format!("route delete --function {name}"));
    }
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

#[test]
fn other_spellings_share_a_routes_limit_but_leave_other_functions_alone() {
    let t = Tenant::on(Server::start(""));
    t.write("f.js", HELLO).run("fn create --code f.js --prefix /@ --method ANY,HEAD");
    t.run("route create --function f --url /@/report --rate-limit 1/d");
    assert_eq!(["GET /@/report", "HEAD /@/report"].map(|line| t.send_raw(line).status), [200, 429]);
    t.run("route create --function f --url /@/login --method POST --rate-limit 2/d");
    let statuses =
        || ["POST /@/login/", "POST /@/login", "post /@//LOGIN", "GET /@/x/..%2Fy"].map(|line| t.send_raw(line).status);
    assert_eq!(statuses(), [200, 200, 429, 400]);
    t.run("fn create --name g --code f.js");
    t.run("route update --name f --function g");
    assert_eq!(statuses(), [200, 429, 200, 200]);
    // A split counts as both of its functions, whichever one is drawn.
    t.run("route update --name f --function f --weight 0 --function g --weight 1");
    assert_eq!(statuses(), [429, 429, 429, 400]);
}

#[test]
fn an_open_host_does_not_lead_to_a_guarded_one() {
    let mut t = Tenant::on(Server::start(""));
    t.namespace = "default".into();
    t.write("f.js", HELLO).run("fn create --code f.js --prefix / --host public.example");
    t.run("secret create --name keys --from-literal a=ka");
    t.run("route create --function f --prefix / --host internal.example --auth-keys keys");
    let status = |host| t.send_raw(&format!("GET /x | Host: public.example | X-Forwarded-Host: {host}")).status;
    assert_eq!(["public.example", "internal.example"].map(status), [200, 401]);
}
