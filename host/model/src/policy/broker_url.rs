//! A broker's URL. Errors never quote it, because it may hold a password.

use percent_encoding::percent_decode_str;
use url::{Host, Url};

use crate::{
    error::{Error, Result},
    policy::broker::QueueType,
};

pub(crate) struct BrokerUrl {
    pub(crate) is_tls: bool,
    /// A name, or an address without brackets.
    pub(crate) host: String,
    pub(crate) port: Option<u16>,
    pub(crate) username: Option<String>,
    pub(crate) password: Option<String>,
    pub(crate) virtual_host: Option<String>,
}

impl BrokerUrl {
    pub(crate) fn parse(kind: QueueType, text: &str) -> Result<Self> {
        let is_nats = kind == QueueType::NatsJetstream;
        let (plain, secure, advice) = if is_nats {
            ("nats", "tls", "nats://HOST:4222 or tls://HOST:4222")
        } else {
            ("amqp", "amqps", "amqp://HOST:5672/VHOST or amqps://HOST:5671/VHOST")
        };
        let bad = || {
            Error::invalid(format_args!(
                "this is not the URL of one server; write {advice}, with no query, and percent-encode any password"
            ))
        };
        let whole = if text.contains("://") { text.to_owned() } else { format!("{plain}://{text}") };
        let url = Url::parse(&whole).map_err(|_| bad())?;
        let path = url.path().trim_start_matches('/');
        // An @ in the path is left by a password with a slash, whose start would be taken for the host and port.
        let has_odd_path = path.contains('@') || (is_nats && !path.is_empty());
        let has_extras = url.query().is_some() || url.fragment().is_some();
        if ![plain, secure].contains(&url.scheme()) || has_odd_path || has_extras || url.port() == Some(0) {
            return Err(bad());
        }
        let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        let host = match url.host() {
            Some(Host::Domain(name)) if !name.is_empty() && name.bytes().all(is_in_name) => name.to_owned(),
            Some(Host::Ipv4(address)) => address.to_string(),
            Some(Host::Ipv6(address)) => address.to_string(),
            _ => return Err(bad()),
        };
        let decode = |part: &str| -> Result<Option<String>> {
            let decoded = percent_decode_str(part).decode_utf8().map_err(|_| bad())?;
            Ok((!decoded.is_empty()).then(|| decoded.into_owned()))
        };
        Ok(Self {
            is_tls: url.scheme() == secure,
            host,
            port: url.port(),
            username: decode(url.username())?,
            password: decode(url.password().unwrap_or_default())?,
            virtual_host: decode(path)?,
        })
    }
}
