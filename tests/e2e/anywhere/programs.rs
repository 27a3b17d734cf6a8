//! Which file of a Node project runs, and how `--signature` changes that.

use serde_json::json;

use crate::support::{Tenant, assert_contains};

const SERVER: &str = "require('node:http').createServer((_, response) => {
  response.end([__filename.split('deployarchive/')[1], require.main === module, process.env.MODE, globalThis.preloaded].join());
}).listen(process.env.PORT);";

#[test]
fn the_start_script_finds_the_program_and_a_function_beside_it_still_comes_first() {
    let t = Tenant::new();
    let start = |script: &str| {
        json!({ "main": "missing.js", "scripts": { "start": "npm run serve", "serve": script } }).to_string()
    };
    t.write("app/a-migration.js", "throw new Error('the migration ran')")
        .write("app/bin/www", format!("require('../a-database');{SERVER}"))
        .write("app/setup.js", "globalThis.preloaded = process.env.WORD")
        .write("app/a-database.js", "module.exports = () => 'connected'")
        .write("app/package.json", start("cross-env MODE=live node --env-file app.env -r ./setup.js ./bin/www"))
        .write("app/app.env", "MODE=overridden\nWORD=preloaded")
        .publish("app", "--source-files app");
    assert_eq!(t.get("/app").ok(), "bin/www,true,live,preloaded");

    let update = |flags: &str| {
        t.run(&format!("fn update --name app --source-files app {flags}"));
        t.get("/app").ok()
    };
    t.write("app/src/server.ts", format!("require('../a-database');{SERVER}"))
        .write("app/package.json", start("tsc && node dist/server.js"));
    assert_eq!(update(""), "src/server.ts,true,,");
    t.write("app/index.js", "module.exports = () => ({ status: 200, body: 'the function' })");
    assert_eq!(update(""), "the function");
    assert_eq!(update("--signature server"), "src/server.ts,true,,");
    assert_contains(&t.run("fn describe --name app"), "server");
    assert_eq!(update("--signature="), "the function");
    t.fail(
        "fn update --name app --signature wsgi",
        "the environment has no signature \"wsgi\"; choose from: fission, fetch,",
    );
}
