//! Real NATS and RabbitMQ servers, and a client of each that is not ours. They listen on loopback or, when a cluster is
//! being tested, where pods reach this machine.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
    sync::{LazyLock, Mutex},
};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    Backends, Outcome, Running, Tenant,
    backends::unused_port,
    cluster::{CLUSTER, host_address},
    eventually, provided,
};

/// RabbitMQ takes seconds to start, so tests share one. The other process stops it when they have all ended.
static RABBITMQ: LazyLock<(Broker, Child)> = LazyLock::new(|| {
    let mut broker = Broker::start("rabbitmq");
    let children = broker.process.children();
    // A static is never dropped, but this pipe closes when the tests' process exits.
    let mut janitor = Command::new("sh");
    janitor.args(["-c", r#"read -r line; kill -s KILL "$@"; sleep 1; rm -rf "$0""#]).arg(broker.directory.path());
    janitor.arg(broker.process.child.id().to_string()).args(children);
    (broker, janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
});

pub struct Broker {
    name: &'static str,
    address: String,
    /// RabbitMQ's second port takes TLS.
    pub ports: [u16; 4],
    /// It starts at its first use, and exits when its input closes.
    client: Mutex<Option<(Child, BufReader<ChildStdout>)>>,
    pub process: Running,
    directory: TempDir,
}

impl Broker {
    /// Starts a broker that tests/servers/broker.sh names.
    pub fn start(name: &'static str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        Outcome::of(&mut script("bash", "certificates.sh", &directory)).succeeded();
        let address = if CLUSTER.is_some() { host_address() } else { "127.0.0.1".into() };
        let ports = [(); 4].map(|()| unused_port());
        let process = launch(name, &address, ports, &directory);
        Self { name, address, ports, client: Mutex::default(), process, directory }
    }

    pub fn shared_rabbitmq() -> &'static Self {
        &RABBITMQ.0
    }

    /// Kills a NATS server, does something, and starts it again with the same data.
    pub fn restart(&mut self, meanwhile: impl FnOnce()) {
        self.client = Mutex::default();
        self.process.kill();
        meanwhile();
        self.process = launch(self.name, &self.address, self.ports, &self.directory);
    }

    pub fn is_rabbitmq(&self) -> bool {
        self.name == "rabbitmq"
    }

    pub fn authority(&self) -> String {
        format!("{}:{}", self.address, self.ports[0])
    }

    /// Returns a file that tests/servers/certificates.sh wrote, such as `ca.pem`.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.directory.path().join(name)).unwrap()
    }

    /// Stores the secret `broker`, with a URL that holds this password, and returns the flags of a trigger that uses it.
    pub fn store_login(&self, t: &Tenant, password: &str) -> String {
        let (kind, key, scheme) =
            if self.is_rabbitmq() { ("rabbitmq", "host", "amqp") } else { ("nats-jetstream", "NATS_SERVER", "nats") };
        t.store("secret", "broker", &format!("{key}={scheme}://{}:{password}@{}", Backends::USER, self.authority()));
        format!("--mqtype {kind} --secret broker")
    }

    /// Creates a queue or a stream with a new name. The stream also takes the subjects below that name.
    pub fn topic(&self) -> String {
        let topic = format!("t{:08x}", fastrand::u32(..));
        self.call(json!(["create", topic]));
        topic
    }

    pub fn publish(&self, topic: &str, body: &str) {
        self.call(json!(["publish", topic, { "body": body }]));
    }

    /// Waits for a message, and removes it. It has a `body`, a `contentType` and `headers`.
    #[track_caller]
    pub fn take(&self, topic: &str) -> Value {
        let mut message = Value::Null;
        eventually("a message arrives", || {
            message = self.call(json!(["take", topic]));
            !message.is_null()
        });
        message
    }

    #[track_caller]
    pub fn await_backlog(&self, topic: &str, count: u64) {
        eventually(&format!("{count} messages are left"), || self.call(json!(["backlog", topic])) == count);
    }

    /// Calls a method of tests/servers/broker-client.mjs.
    pub fn call(&self, request: Value) -> Value {
        let mut client = self.client.lock().unwrap();
        let (child, answers) = client.get_or_insert_with(|| {
            let mut node = script("node", "broker-client.mjs", &self.directory);
            node.args([self.name, &self.address, &self.ports[0].to_string(), Backends::USER, Backends::PASSWORD]);
            let mut child = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            let answers = BufReader::new(child.stdout.take().unwrap());
            (child, answers)
        });
        child.stdin.as_ref().unwrap().write_all(format!("{request}\n").as_bytes()).unwrap();
        serde_json::from_str(&answers.lines().next().expect("the client has failed").unwrap()).unwrap()
    }
}

fn script(interpreter: &str, name: &str, directory: &TempDir) -> Command {
    let mut command = Command::new(interpreter);
    command.arg(provided("SCISSION_TEST_SERVERS").join(name)).current_dir(directory);
    command
}

fn launch(name: &str, address: &str, ports: [u16; 4], directory: &TempDir) -> Running {
    let (mut start, log) = (script("bash", "broker.sh", directory), directory.path().join("broker.log"));
    let _ = fs::remove_file(&log);
    let mut process = Running::start(start.args([name, address]).args(ports.map(|port| port.to_string())), &log);
    let greeting = if name == "rabbitmq" { "Server startup complete" } else { "Server is ready" };
    eventually(&format!("{name} is ready"), || {
        process.assert_alive();
        process.output().contains(greeting)
    });
    process
}

/// Waits until a trigger's condition has this reason and a message that holds `part`, and returns the message.
#[track_caller]
pub fn await_trigger(t: &Tenant, name: &str, reason: &str, part: &str) -> String {
    let mut message = String::new();
    eventually(&format!("{name} is {reason}, saying {part:?}"), || {
        let condition = t.json(&format!("mqt get --name {name}"))["status"]["conditions"][0].take();
        message = condition["message"].as_str().unwrap_or_default().into();
        condition["reason"] == reason && message.contains(part)
    });
    message
}

/// A function that answers with the body that it gets, and then its headers as JSON on a line of their own. It fails
/// at `fail` unless MENDED is set, waits at the gate at `hold`, and answers `large` with more than the brokers take.
pub const ECHO: &str = "module.exports = {
    async fetch(request) {
        const body = await request.text();
        if (body === 'hold') await fetch(process.env.GATE);
        const status = body === 'fail' && !process.env.MENDED ? 500 : 200;
        const reply = body === 'large' ? 'x'.repeat(600_000) : `${body}\\n${JSON.stringify(Object.fromEntries(request.headers))}`;
        return new Response(reply, { status, headers: { 'content-type': 'text/x-echo' } });
    },
};";

/// Returns the body and the headers that [`ECHO`] got, from its response.
#[track_caller]
pub fn echoed(response: &Value) -> (String, Value) {
    let (body, headers) = response["body"].as_str().unwrap().rsplit_once('\n').unwrap();
    (body.into(), serde_json::from_str(headers).unwrap())
}
