//! The python environment, with no dependencies but those that are bundled or copied in.

use crate::support::{Tenant, assert_contains, at_once, eventually, noise, request};

/// Otherwise a request can come while the last one's instance is still clearing up, and get another.
const ONE_INSTANCE: &str = "--concurrency 1";

#[track_caller]
pub fn deploy(t: &Tenant, source: &str, flags: &str) {
    t.write("f.py", source).publish("f", &format!("--code f.py {flags}"));
}

#[test]
fn a_function_takes_every_method_and_keeps_its_state() {
    let t = Tenant::new();
    let source = "import os\nfrom flask import request\ncalls = []\ndef main():\n    calls.append(request.method)\n    return f\"{os.environ['WHO']} {request.path} {calls} {len(request.data)}\"";
    t.write("f.py", source).run(
        "fn create --code f.py --prefix /@/f --method GET,HEAD,PATCH,DELETE,OPTIONS --env-var WHO=me --concurrency 1",
    );
    assert_eq!(t.get("/f/a%20b").ok(), "me /a b ['GET'] 0");
    let head = t.send("HEAD", "/f", &[], ());
    assert_eq!((head.status, head.header("content-length"), &*head.text), (200, "22", ""));
    for method in ["DELETE", "OPTIONS"] {
        t.send(method, "/f", &[], ()).ok();
    }
    assert_eq!(
        t.send("PATCH", "/f", &[], &noise(3 << 20, 1)[..]).ok(),
        "me / ['GET', 'HEAD', 'DELETE', 'OPTIONS', 'PATCH'] 3145728"
    );
}

#[test]
fn results_are_the_same_without_a_look_at_the_request() {
    let t = Tenant::new();
    let source = "import asyncio, flask
results = iter(['é', {'b': 1, 'a': [2]}, (b'made', 201), flask.Response('plain', mimetype='text/plain'), None])
async def main():
    await asyncio.sleep(0.001)
    return next(results)";
    deploy(&t, source, ONE_INSTANCE);
    for expected in [
        (200, "text/html; charset=utf-8", "é"),
        (200, "application/json", "{\"a\":[2],\"b\":1}\n"),
        (201, "text/html; charset=utf-8", "made"),
        (200, "text/plain; charset=utf-8", "plain"),
    ] {
        let answer = t.get("/f");
        assert_eq!((answer.status, answer.header("content-type"), &*answer.text), expected);
    }
    assert_eq!(t.get("/f").status, 500);
    assert_contains(&t.run("fn log --name f"), "did not return a valid response");
}

#[test]
fn hooks_on_the_application_run() {
    let t = Tenant::new();
    let source = "from flask import current_app as app, g, request, session
app.secret_key = 'k'
ended = []
app.before_request(lambda: 'early' if request.args else g.setdefault('a', 1) and None)
app.after_request(lambda response: response.headers.set('X-Ended', len(ended)) or response)
app.teardown_request(ended.append)
app.errorhandler(KeyError)(lambda _: ('handled', 409))
def main():
    session['a'] = g.a
    raise KeyError";
    deploy(&t, source, ONE_INSTANCE);
    assert_eq!(t.get("/f?a").ok(), "early");
    let answer = t.get("/f");
    assert_eq!((answer.status, answer.header("x-ended")), (409, "1"));
    assert!(answer.header("set-cookie").starts_with("session="));
}

#[test]
fn fault_2_nested_modules_are_entry_points() {
    let t = Tenant::new();
    t.write("app/main.py", "def main(): return 'main.main'\ndef other(): return 'main.other'")
        .write("app/a/b/mod.py", "from . import sibling\ndef fn(): return sibling.TEXT")
        .write("app/a/b/sibling.py", "TEXT = 'a.b.mod.fn'")
        .write("app/redis.py", "import redis\ndef main(): return redis.Redis.__name__")
        .write("app/web.py", "from flask import Flask\napp = Flask(__name__)\napp.get('/')(lambda: 'a Flask app')")
        .write(
            "app/bare.py",
            "def application(environ, start):\n    start('200 OK', [])\n    return [b'bare ', b'WSGI']",
        );
    t.publish("f", "--source-files app");
    assert_eq!(t.get("/f").ok(), "main.main");
    for (entry_point, expected) in [
        ("other", "main.other"),
        ("a.b.mod.fn", "a.b.mod.fn"),
        ("a/b/mod.py:fn", "a.b.mod.fn"),
        ("redis.main", "Redis"),
        ("web:app", "a Flask app"),
        ("bare", "bare WSGI"),
    ] {
        t.run(&format!("fn update --name f --entrypoint {entry_point}"));
        assert_eq!(t.get("/f").ok(), expected);
    }
    t.fail("fn update --name f --entrypoint main.nope", "from: main, other");
    t.fail("fn update --name f --entrypoint nowhere.main", "names no module of the package");
}

#[test]
fn fault_3_a_library_that_is_copied_in_builds_offline() {
    let t = Tenant::new();
    t.write("app/main.py", "import mine, six\ndef main(): return mine.TEXT + six.TEXT")
        .write("app/requirements.txt", "mine==1.0\nsix<1")
        .write("app/mine/__init__.py", "TEXT = 'mine'")
        .write("app/mine/legacy.py", "print 'for Python 2'")
        .write("app/mine-1.0.dist-info/RECORD", "mine/legacy.py,,")
        .write("app/six.py", "TEXT = ', and my six'")
        .write("app/six-0.9.dist-info/METADATA", "Name: six\nVersion: 0.9\n");
    t.publish("f", "--source-files app");
    assert_eq!(t.get("/f").ok(), "mine, and my six");
}

#[test]
fn unbuilt_code_and_fissions_images_work() {
    let t = Tenant::new();
    t.run("env create --name old --image fission/python-env --version 1");
    deploy(&t, "def main(): return 'unbuilt'", "--env old");
    assert_eq!(t.get("/f").ok(), "unbuilt");
}

#[test]
fn output_and_exceptions_reach_the_log() {
    let t = Tenant::new();
    let source = "import logging\nfrom flask import current_app
def main():
    print('printed', end='')
    logging.getLogger('mine').info('logged')
    current_app.logger.debug('debugged')
    return 1 / 0";
    deploy(&t, source, "");
    assert_eq!([t.get("/f").status, t.get("/f").status], [500; 2]);
    let log = t.run("fn log --name f");
    for part in
        ["printed", "logged", "debugged", "File \"f.py\", line 7, in main", "the function raised ZeroDivisionError"]
    {
        assert_contains(&log, part);
    }
}

#[test]
fn instances_share_no_random_numbers() {
    let t = Tenant::new();
    deploy(&t, "import random\ndef main(): return str(random.random())", "--onceonly");
    let [one, other] = at_once(2, |_| t.get("/f").ok()).try_into().unwrap();
    assert_ne!(one, other);
}

#[test]
fn local_time_follows_tz_and_hmac_does_not_leak() {
    let t = Tenant::new();
    let source = "import datetime, hmac
def main():
    for _ in range(100_000): hmac.new(b'k', b'm', 'sha256').digest()
    return datetime.datetime.fromtimestamp(1751328000).astimezone().strftime('%F %l:%M %P %Z')";
    // The leak was 10 MB for each call.
    deploy(&t, source, &format!("--env-var TZ=America/New_York --maxmemory 64 {ONE_INSTANCE}"));
    for _ in 0..4 {
        assert_eq!(t.get("/f").ok(), "2025-06-30  8:00 pm EDT");
    }
}

#[test]
fn hashing_a_password_stays_within_the_functions_limits() {
    let t = Tenant::new();
    let source = "import hashlib
from flask import request
def main():
    n, iterations = int(request.args.get('n', 2)), int(request.args.get('iterations', 1))
    key = hashlib.scrypt(b'p', salt=b's', n=n, r=8, p=1, maxmem=2**30)
    return str(len(hashlib.pbkdf2_hmac('sha256', key, b's', iterations)))";
    deploy(&t, source, "--maxmemory 64 --fntimeout 3");
    assert_eq!(t.get("/f?iterations=2000000000").status, 504);
    assert_eq!(t.get("/f?n=262144").status, 500);
    assert_contains(&t.run("fn log --name f"), "--maxmemory");
    assert_eq!(t.get("/f").ok(), "32");
}

#[test]
fn the_machine_has_a_name_that_needs_no_grant() {
    let t = Tenant::new();
    let source = "import email.utils, platform, socket
def main():
    names = [socket.gethostname(), socket.getfqdn(), platform.node(), email.utils.make_msgid().split('@')[1]]
    return ' '.join([*names, socket.gethostbyname(names[0]), socket.getfqdn('db.example.test')])";
    deploy(&t, source, "");
    assert_eq!(t.get("/f").ok(), "localhost localhost localhost localhost> 127.0.0.1 db.example.test");
}

#[test]
fn links_have_the_prefix_and_static_files_are_served() {
    let t = Tenant::new();
    let source = "from flask import Flask, request, url_for
def main(): return [request.path, request.view_args, url_for('static', filename='a.css')]
app = Flask(__name__)
app.add_url_rule('/<path:path>', 'page', lambda path: main())";
    t.write("app/main.py", source).write("app/static/a.css", "a {}").publish("f", "--source-files app");
    let expected = format!("[\"/page\",{{\"path\":\"page\"}},\"/{}/f/static/a.css\"]\n", t.namespace);
    for entry_point in ["main.main", "main.app"] {
        t.run(&format!("fn update --name f --entrypoint {entry_point}"));
        assert_eq!(t.get("/f/page").ok(), expected);
        let file = t.get("/f/static/a.css");
        assert_eq!((file.header("content-type"), &*file.text), ("text/css; charset=utf-8", "a {}"));
        assert_eq!(t.get("/f/static/b.css").status, 404);
    }
}

#[test]
fn routes_and_handlers_that_a_function_adds_to_the_application_run() {
    let t = Tenant::new();
    let source = "import functools
from flask import current_app as app
app.add_url_rule('/other', 'other', lambda: 'other')
app.errorhandler(500)(lambda _: ('sorry', 503))
def given_zero(view): return functools.wraps(view)(lambda: view(0))
@given_zero
def main(number) -> OnlyForTypeCheckers: return str(1 / number)";
    deploy(&t, source, "");
    assert_eq!([t.get("/f/other").text, t.get("/f").text], ["other", "sorry"]);
}

#[test]
fn a_wrong_content_length_fails_with_its_cause() {
    let t = Tenant::new();
    deploy(&t, include_str!("../../python/cases/lengths.py"), "");
    let expect_logged = |cause: &str, flags: &str| {
        eventually(cause, || t.run(&format!("fn log --name f {flags}")).contains(cause));
    };
    for entry_point in ["main", "asgi", "wsgi"] {
        t.run(&format!("fn update --name f --entrypoint f.{entry_point}"));
        assert_eq!(t.get("/f?length=4").ok(), "abcd");
        assert_eq!(t.get("/f?length=4&stream=1").ok(), "abcd");
        assert_eq!(t.get("/f?length=80000&stream=20000").ok(), "ab".repeat(20_000) + &"cd".repeat(20_000));
        for (length, cause) in [
            ("3", "is 3, but its body has 4"),
            ("9", "is 9, but"),
            ("x", "is not one number"),
            ("2&stream=1", "is 2, but its body has at least 4"),
            ("9&stream=1", "is 9, but its body has 4"),
        ] {
            let answer = t.get(&format!("/f?length={length}"));
            assert_eq!(answer.status, 500, "{entry_point} {length}");
            expect_logged(cause, &format!("--request-id {}", answer.header("x-fission-request-id")));
        }
        assert_eq!(t.send("HEAD", "/f?length=9", &[], ()).header("content-length"), "9");
        for status in [204, 304] {
            assert_eq!(t.get(&format!("/f?length=9&status={status}")).status, status);
        }
    }
    assert!(!request("GET", &t.url("/f?length=90000&stream=20000"), &[], ()).is_ok_and(|answer| answer.status != 500));
    expect_logged("is 90000, but its body has 80000", "");
}

#[test]
fn leftover_work_runs_when_due_and_logs_under_its_own_request() {
    let t = Tenant::new();
    deploy(&t, include_str!("../../python/cases/leftovers.py"), ONE_INSTANCE);
    let [first, second] = ["/f?first", "/f"].map(|path| t.get(path));
    assert_eq!(second.text, "timer request waiter");
    let logs = || {
        [&first, &second]
            .map(|answer| t.run(&format!("fn log --name f --request-id {}", answer.header("x-fission-request-id"))))
    };
    eventually("the second request is logged", || logs()[1].contains("request ran"));
    let found = logs().map(|log| ["timer ran", "waiter ran", "request ran"].map(|line| log.contains(line)));
    assert_eq!(found, [[true, true, false], [false, false, true]]);
}

#[test]
fn what_cannot_be_done_fails_and_says_so() {
    let t = Tenant::new();
    deploy(&t, include_str!("../../python/cases/refusals.py"), "");
    let errors = t.get("/f").json();
    for (expected, error) in errors.as_object().unwrap() {
        assert_contains(error.as_str().unwrap_or("no error"), expected);
    }
}

#[test]
fn what_may_differ_goes_on_with_one_warning() {
    let t = Tenant::new();
    let source = "import locale, os
def main():
    locale.setlocale(locale.LC_ALL, 'en_US.UTF-8')
    before, _, after = os.times(), sum(range(100_000)), os.times()
    return str(0 <= before.user <= after.user and before.elapsed <= after.elapsed)";
    deploy(&t, source, ONE_INSTANCE);
    assert_eq!([t.get("/f").ok(), t.get("/f").ok()], ["True"; 2]);
    for warning in ["en_US.UTF-8 formats and sorts as C.UTF-8 does", "os.times counts waiting too"] {
        eventually(warning, || t.run("fn log --name f").matches(warning).count() == 1);
    }
}

#[test]
fn a_conditional_import_of_an_invalid_file_only_warns() {
    let t = Tenant::new();
    let helper = "import sys
def branch():
    if sys.version_info[0] == 2: import legacy
def early():
    if sys.version_info[0] == 3: return
    import legacy";
    t.write("app/main.py", "import helper\ndef main(): return 'ok'").write("app/helper.py", helper);
    let printed = t.write("app/legacy.py", "print 'old'").attempt("fn create --name f --url /@/f --source-files app");
    assert_contains(&printed.succeeded().stderr, "A function that imports this file will not load");
    assert_eq!(t.get("/f").ok(), "ok");
}

#[test]
fn mistakes_show_at_upload() {
    let t = Tenant::new();
    t.write("app/main.py", "def main(): return 'ok'").publish("f", "--source-files app");
    let refuse = |source: &str, parts: &[&str]| {
        let printed = t.write("app/main.py", source).fail("fn update --name f --source-files app", "");
        parts.iter().for_each(|part| assert_contains(&printed, part));
    };
    refuse("\u{feff}x = 'é'\r\ndef main(:\r\n", &["main.py:2:10: error: SyntaxError", "def main(:"]);
    refuse(
        "import os\nimport nowhere",
        &["main.py:2:1: error: ModuleNotFoundError: No module named 'nowhere'", "requirements.txt"],
    );
    refuse("import ctypes", &["main.py:1:1", "has no _ctypes", "container environment"]);
    refuse(
        "def f(): raise ValueError('early')\nf()",
        &["main.py:1:10: error: ValueError: early", "at <module> (main.py:2)"],
    );
    refuse("def main(event): pass", &["the function takes arguments", "use `flask.request`"]);
    refuse("def main(req, res): res.send(req)", &["the function takes arguments (req, res)"]);
    refuse("def main(*, name): return name", &["the function takes arguments (name)"]);
    refuse("import sys; sys.exit(3)", &["SystemExit: 3"]);
    t.write("app/unused.py", "\tif");
    refuse("def main(): import unused", &["unused.py:1:", "error: SyntaxError"]);
    assert_eq!(t.get("/f").ok(), "ok");
}
