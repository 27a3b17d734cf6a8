//! `TZ` in JavaScript. Python's and Go's cases are among those that are compared with the native language.

use serde_json::json;

use crate::support::Tenant;

/// The expected values are Node 22's.
#[test]
fn date_follows_tz() {
    let t = Tenant::new();
    let source = "const iso = (...parts) => new Date(...parts).toISOString();
    const atLoad = iso(2024, 0, 1);
    module.exports = ({ request: { query } }) => {
        if (query.tz) process.env.TZ = query.tz;
        const summer = new Date('2024-07-01T00:00:00Z');
        const [skipped, repeated] = [iso(2024, 2, 10, 2, 30), iso(2024, 10, 3, 1, 30)];
        const old = new Date('1800-01-01T00:00:00Z').getSeconds();
        const body = [atLoad, summer.getHours(), summer.getTimezoneOffset(), skipped, repeated, iso('2024-03-10T03:30'), old];
        return { status: 200, body };
    }";
    t.deploy("f", source, "-e TZ=America/New_York --onceonly");
    let at_load = "2024-01-01T05:00:00.000Z";
    assert_eq!(
        t.get("/f").json(),
        json!([
            at_load,
            20,
            240,
            "2024-03-10T07:30:00.000Z",
            "2024-11-03T05:30:00.000Z",
            "2024-03-10T07:30:00.000Z",
            58
        ])
    );
    assert_eq!(
        t.get("/f?tz=Asia/Kolkata").json(),
        json!([
            at_load,
            5,
            -330,
            "2024-03-09T21:00:00.000Z",
            "2024-11-02T20:00:00.000Z",
            "2024-03-09T22:00:00.000Z",
            28
        ])
    );
}
