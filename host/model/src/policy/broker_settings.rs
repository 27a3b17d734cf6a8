//! A trigger's settings, from its metadata and its secret, under the names that Fission's KEDA connectors use.
//! Credentials come only from the secret, and no error quotes one.

use std::{collections::BTreeMap, ops::RangeInclusive, time::Duration};

use crate::{
    error::{Error, Result},
    policy::{
        broker::{MAX_NAME_BYTES, QueueType},
        broker_url::BrokerUrl,
    },
    value::period::Period,
};

const CONCURRENCY: RangeInclusive<u16> = 1..=256;
/// Progress is reported three times in each wait, so a shorter one would be mostly reports.
const ACK_WAIT: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_secs(24 * 3600);

/// The keys that one type of queue takes.
struct Keys {
    address: &'static str,
    settings: &'static [&'static str],
    credentials: &'static [&'static str],
    /// Fission's examples pass these, for KEDA's scaling. They are accepted so that those examples work.
    scaling: &'static [&'static str],
}

const BUILT_IN: Keys = Keys { address: "", settings: &["concurrent"], credentials: &[], scaling: &[] };
const NATS: Keys = Keys {
    address: "natsServer",
    settings: &["natsServer", "stream", "consumer", "fissionConsumer", "ackWait", "concurrent", "tls", "ca", "cert"],
    credentials: &["username", "password", "token", "key"],
    scaling: &[
        "account",
        "accountID",
        "activationLagThreshold",
        "errorStream",
        "lagThreshold",
        "natsServerMonitoringEndpoint",
        "responseStream",
        "useHttps",
    ],
};
const RABBITMQ: Keys = Keys {
    address: "host",
    settings: &["host", "vhostName", "queueName", "topic", "concurrent", "tls", "ca", "cert"],
    credentials: &["username", "password", "key"],
    scaling: &["activationValue", "excludeUnacknowledged", "metricName", "mode", "protocol", "queueLength", "value"],
};

fn keys_of(kind: QueueType) -> Keys {
    match kind {
        QueueType::Statestore => BUILT_IN,
        QueueType::NatsJetstream => NATS,
        QueueType::Rabbitmq => RABBITMQ,
    }
}

/// Finds a key that is spelled in camelCase or UPPER_SNAKE.
fn find(known: &[&'static str], key: &str) -> Option<&'static str> {
    let joined = key.replace('_', "");
    known.iter().copied().find(|name| name.eq_ignore_ascii_case(&joined))
}

/// Where a broker is, and how to log in to it.
pub struct BrokerEndpoint {
    /// A name, or an address without brackets.
    pub host: String,
    pub port: u16,
    pub requires_tls: bool,
    /// The authorities to trust instead of the system's, in PEM.
    pub ca: Option<String>,
    /// A client certificate and its key, in PEM.
    pub identity: Option<(String, String)>,
    pub login: BrokerLogin,
    /// Only RabbitMQ has these.
    pub virtual_host: String,
}

#[derive(PartialEq)]
pub enum BrokerLogin {
    Anonymous,
    Password { username: String, password: String },
    Token(String),
}

pub struct BrokerSettings {
    kind: QueueType,
    values: BTreeMap<&'static str, String>,
}

impl BrokerSettings {
    pub fn from_metadata(kind: QueueType, metadata: &BTreeMap<String, String>) -> Result<Self> {
        let keys = keys_of(kind);
        let mut values = BTreeMap::new();
        for (key, value) in metadata.iter().filter(|(key, _)| find(keys.scaling, key).is_none()) {
            let known = find(keys.settings, key);
            if find(keys.credentials, key).is_some() || (known.is_some() && holds_credential(&keys, key, value)) {
                return Err(Error::invalid(format_args!(
                    "metadata {key} holds a credential, which anyone who lists triggers could read; put it in a \
                     secret under the same key, and name that with --secret"
                )));
            }
            let Some(name) = known else {
                return Err(Error::invalid(format_args!(
                    "metadata {key:?} is not a setting of this type of queue (--mqtype), which takes: {}",
                    keys.settings.join(", ")
                )));
            };
            insert(kind, &mut values, name, value).map_err(|error| error.about(format_args!("metadata {key}")))?;
        }
        Ok(Self { kind, values })
    }

    /// Adds a secret's keys, which override the metadata. Unknown keys are skipped, as functions may share the secret.
    pub fn with_secret(mut self, files: &[(&str, Vec<u8>)]) -> Result<Self> {
        let keys = keys_of(self.kind);
        let mut values = BTreeMap::new();
        for (key, bytes) in files {
            let Some(name) = find(keys.settings, key).or_else(|| find(keys.credentials, key)) else { continue };
            let inserted = match std::str::from_utf8(bytes) {
                _ if name == "concurrent" => Err(Error::invalid("this setting belongs in --metadata; move it there")),
                Ok(value) => insert(self.kind, &mut values, name, value),
                Err(_) => Err(Error::invalid("the value is not text; store it as UTF-8, and certificates as PEM")),
            };
            inserted.map_err(|error| error.about(format_args!("the secret's key {key}")))?;
        }
        self.values.append(&mut values);
        Ok(self)
    }

    pub fn concurrency(&self) -> u16 {
        self.get("concurrent").and_then(|text| text.parse().ok()).unwrap_or(1)
    }

    pub fn stream(&self) -> Option<&str> {
        self.get("stream")
    }

    /// Older connectors read from `fissionConsumer`, and left `consumer` to KEDA.
    pub fn consumer(&self) -> Option<&str> {
        self.get("fissionConsumer").or_else(|| self.get("consumer"))
    }

    pub fn ack_wait(&self) -> Option<Duration> {
        self.get("ackWait")?.parse::<Period>().ok().map(Period::duration)
    }

    pub fn endpoint(&self) -> Result<BrokerEndpoint> {
        let address = keys_of(self.kind).address;
        let text = self.get(address).ok_or_else(|| {
            Error::invalid(format_args!(
                "the broker has no address; pass --metadata {address}=URL, or name a --secret with the key {address}"
            ))
        })?;
        let url = BrokerUrl::parse(self.kind, text)?;
        let owned = |name: &str| self.get(name).map(str::to_owned);
        let identity = match (owned("cert"), owned("key")) {
            (Some(cert), Some(key)) => Some((cert, key)),
            (None, None) => None,
            _ => return Err(Error::invalid("a client certificate needs both cert and key; put them in the secret")),
        };
        let implies_tls = url.is_tls || identity.is_some() || self.get("ca").is_some();
        if implies_tls && self.get("tls") == Some("disable") {
            return Err(Error::invalid("tls is disable, but the URL, ca or cert asks for TLS; remove one of them"));
        }
        let requires_tls = implies_tls || self.get("tls") == Some("enable");
        let is_nats = self.kind == QueueType::NatsJetstream;
        let login = match (owned("username").or(url.username), owned("password").or(url.password), owned("token")) {
            (None, None, None) => BrokerLogin::Anonymous,
            (Some(username), Some(password), None) => BrokerLogin::Password { username, password },
            (None, None, Some(token)) => BrokerLogin::Token(token),
            // NATS's clients read nats://TOKEN@HOST this way.
            (Some(token), None, None) if is_nats && self.get("username").is_none() => BrokerLogin::Token(token),
            (_, _, Some(_)) => return Err(Error::invalid("the secret has both a token and a login; remove one")),
            _ => return Err(Error::invalid("a login needs both username and password; put them in the secret")),
        };
        let virtual_host = owned("vhostName").or(url.virtual_host).unwrap_or_else(|| "/".into());
        if virtual_host.len() > MAX_NAME_BYTES {
            return Err(Error::invalid(format_args!("a virtual host's name has at most {MAX_NAME_BYTES} bytes")));
        }
        let default_port = match (is_nats, requires_tls) {
            (true, _) => 4222,
            (false, true) => 5671,
            (false, false) => 5672,
        };
        let port = url.port.unwrap_or(default_port);
        Ok(BrokerEndpoint { host: url.host, port, requires_tls, ca: owned("ca"), identity, login, virtual_host })
    }

    /// Checks that these settings are enough to connect with.
    pub(crate) fn require_address(&self) -> Result<()> {
        self.endpoint().map(drop)
    }

    /// Fission's examples repeat the topic in the metadata. One that differs is a mistake.
    pub(crate) fn check_topic(&self, topic: &str) -> Result<()> {
        match ["queueName", "topic"].into_iter().find(|name| self.get(name).is_some_and(|own| own != topic)) {
            Some(name) => Err(Error::invalid(format_args!(
                "metadata {name} differs from the topic (--topic), which names the queue; remove it, or make them agree"
            ))),
            None => Ok(()),
        }
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }
}

fn holds_credential(keys: &Keys, key: &str, value: &str) -> bool {
    (find(&[keys.address], key).is_some() && value.contains('@')) || value.contains("PRIVATE KEY-----")
}

fn insert(kind: QueueType, values: &mut BTreeMap<&'static str, String>, name: &'static str, value: &str) -> Result<()> {
    // A value that came from a file often ends in a line break. A password may end in a space.
    let value = if name == "password" { value.trim_end_matches(['\r', '\n']) } else { value.trim() };
    check_value(kind, name, value)?;
    match values.insert(name, value.to_owned()) {
        Some(_) => Err(Error::invalid(format_args!("{name} is given twice, in different spellings; keep one"))),
        None => Ok(()),
    }
}

fn check_value(kind: QueueType, name: &str, value: &str) -> Result<()> {
    let is_in_name = |byte: u8| byte.is_ascii_graphic() && !b".*>/\\".contains(&byte);
    let (is_valid, advice) = match name {
        "natsServer" | "host" => return BrokerUrl::parse(kind, value).map(drop),
        "concurrent" => {
            (value.parse::<u16>().is_ok_and(|count| CONCURRENCY.contains(&count)), "use a whole number from 1 to 256")
        }
        "ackWait" => (
            value.parse::<Period>().is_ok_and(|wait| ACK_WAIT.contains(&wait.duration())),
            "use a length of time from 1s to 24h, such as 30s",
        ),
        "stream" | "consumer" | "fissionConsumer" => (
            (1..=MAX_NAME_BYTES).contains(&value.len()) && value.bytes().all(is_in_name),
            "use a name of 1 to 255 ASCII characters, with no space, dot, slash, * or >",
        ),
        "tls" => (matches!(value, "enable" | "disable"), "use enable or disable"),
        "ca" | "cert" | "key" => (value.contains("-----BEGIN "), "give the PEM text itself, not a file's path"),
        _ => (!value.is_empty(), "give a value, or remove the key"),
    };
    if is_valid { Ok(()) } else { Err(Error::invalid(advice)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Pairs<'a> = &'a [(&'a str, &'a str)];

    fn settings(kind: QueueType, metadata: Pairs<'_>, secret: Pairs<'_>) -> Result<BrokerSettings> {
        let metadata = metadata.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        let files: Vec<_> = secret.iter().map(|(key, value)| (*key, value.as_bytes().to_vec())).collect();
        BrokerSettings::from_metadata(kind, &metadata)?.with_secret(&files)
    }

    fn refusal(kind: QueueType, metadata: Pairs<'_>, secret: Pairs<'_>) -> String {
        settings(kind, metadata, secret).and_then(|settings| settings.require_address()).unwrap_err().message
    }

    #[test]
    fn both_spellings_are_read_and_the_secret_overrides_the_metadata() {
        let metadata = [("natsServer", "a.example"), ("ACKWAIT", "1m"), ("concurrent", "8"), ("account", "$G")];
        let secret = [("NATS_SERVER", "tls://s3cret@[::1]\n"), ("unrelated", "")];
        let nats = settings(QueueType::NatsJetstream, &metadata, &secret).unwrap();
        assert_eq!((nats.concurrency(), nats.ack_wait()), (8, Some(Duration::from_secs(60))));
        let endpoint = nats.endpoint().unwrap();
        assert_eq!((endpoint.host.as_str(), endpoint.port, endpoint.requires_tls), ("::1", 4222, true));
        assert!(endpoint.login == BrokerLogin::Token("s3cret".into()));

        let secret = [("host", "amqps://me:a%2Fb@b.example/my%20host")];
        let endpoint = settings(QueueType::Rabbitmq, &[], &secret).unwrap().endpoint().unwrap();
        assert_eq!((endpoint.port, endpoint.virtual_host.as_str()), (5671, "my host"));
        assert!(endpoint.login == BrokerLogin::Password { username: "me".into(), password: "a/b".into() });
    }

    #[test]
    fn bad_metadata_is_refused_by_name() {
        for (kind, key, value) in [
            (QueueType::Statestore, "stream", "a"),
            (QueueType::Statestore, "concurrent", "0"),
            (QueueType::Statestore, "concurrent", "257"),
            (QueueType::NatsJetstream, "ackWait", "5"),
            (QueueType::NatsJetstream, "consumer", "a.b"),
            (QueueType::NatsJetstream, "natsServer", "nats://a.example,b.example"),
            (QueueType::NatsJetstream, "ca", "ca.pem"),
            (QueueType::Rabbitmq, "host", "http://a.example"),
            (QueueType::Rabbitmq, "host", "amqps://a.example?cacertfile=ca.pem"),
            (QueueType::Rabbitmq, "unsafeSsl", "true"),
        ] {
            assert!(refusal(kind, &[(key, value)], &[]).contains(key), "{key}={value}");
        }
        assert!(refusal(QueueType::Rabbitmq, &[], &[]).contains("--metadata host=URL"));
        assert!(refusal(QueueType::Rabbitmq, &[("host", "a"), ("HOST", "b")], &[]).contains("twice"));
        assert!(settings(QueueType::Rabbitmq, &[("queueName", "a")], &[]).unwrap().check_topic("b").is_err());
    }

    #[test]
    fn credentials_belong_in_a_secret_and_are_never_quoted() {
        for pair in [("password", "hunter2"), ("HOST", "amqp://me:hunter2@a.example")] {
            let message = refusal(QueueType::Rabbitmq, &[pair], &[]);
            assert!(message.contains("--secret") && !message.contains("hunter2"), "{message}");
        }
        for url in ["amqp://me:12/hunter2@a.example", "amqp://me:1#hunter2@a.example", "amqp://hunter2@a.example"] {
            assert!(!refusal(QueueType::Rabbitmq, &[], &[("host", url)]).contains("hunter2"));
        }
    }
}
