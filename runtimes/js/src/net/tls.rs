//! The host's TLS client, and the TLS of outgoing requests. A failure is thrown as a `TlsFailure`, which
//! `library/internal/native.d.ts` describes.

use rquickjs::{Ctx, Error, IntoJs, Object, Result, Value, convert::List};
use scission_runtime_sdk::{
    http_client,
    tls::{self, Client, Config, ErrorKind, Identity, Settings, Verification, Version},
};

use crate::{
    io::{self, Handle},
    values::{Bytes, Text},
};

/// The most that the host takes in one call.
const CALL_BYTES: usize = 1 << 20;

pub struct Failure(tls::Error);

impl<'js> IntoJs<'js> for Failure {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        let kind = match self.0.kind {
            ErrorKind::InvalidInput => "invalid-input",
            ErrorKind::UnknownIssuer => "unknown-issuer",
            ErrorKind::SelfSigned => "self-signed",
            ErrorKind::UntrustedRoot => "untrusted-root",
            ErrorKind::WrongName => "wrong-name",
            ErrorKind::Expired => "expired",
            ErrorKind::NotYetValid => "not-yet-valid",
            ErrorKind::WrongPin => "wrong-pin",
            ErrorKind::BadCertificate => "bad-certificate",
            ErrorKind::Alert => "alert",
            ErrorKind::Protocol => "protocol",
        };
        let failure = Object::new(ctx.clone())?;
        failure.set("kind", kind)?;
        failure.set("message", self.0.message)?;
        failure.set("alert", self.0.alert)?;
        Ok(failure.into_value())
    }
}

fn thrown(ctx: &Ctx<'_>, error: tls::Error) -> Error {
    Failure(error).into_js(ctx).map_or_else(|error| error, |failure| ctx.throw(failure))
}

fn closed() -> tls::Error {
    tls::Error { kind: ErrorKind::InvalidInput, message: "the TLS handle is closed".into(), alert: None }
}

fn with_client<T>(
    ctx: &Ctx<'_>,
    handle: u32,
    act: impl FnOnce(&Client) -> std::result::Result<T, tls::Error>,
) -> Result<T> {
    let result =
        io::with(handle, |handle| if let Handle::TlsClient(client) = handle { Some(act(client)) } else { None });
    result.unwrap_or_else(|| Err(closed())).map_err(|error| thrown(ctx, error))
}

fn with_config<T>(
    ctx: &Ctx<'_>,
    handle: u32,
    act: impl FnOnce(&Config) -> std::result::Result<T, tls::Error>,
) -> Result<T> {
    let result =
        io::with(handle, |handle| if let Handle::TlsConfig(config) = handle { Some(act(config)) } else { None });
    result.unwrap_or_else(|| Err(closed())).map_err(|error| thrown(ctx, error))
}

/// Takes `TlsSettings`, and returns the config's handle.
pub fn config<'js>(ctx: Ctx<'js>, settings: Object<'js>) -> Result<u32> {
    let bytes = |name| settings.get::<_, Option<Bytes>>(name).map(|bytes| bytes.map(|Bytes(bytes)| bytes));
    let version = |name| {
        settings.get::<_, String>(name).map(|text| if text == "TLSv1.3" { Version::Tls13 } else { Version::Tls12 })
    };
    let identity = bytes("certificates")?.zip(bytes("privateKey")?);
    let config = Config::create(&Settings {
        system_roots: settings.get("systemRoots")?,
        roots: bytes("roots")?.unwrap_or_default(),
        verification: match settings.get::<_, String>("verification")?.as_str() {
            "none" => Verification::None,
            "chain" => Verification::Chain,
            _ => Verification::ChainAndName,
        },
        pins: Vec::new(),
        identity: identity.map(|(certificates, private_key)| Identity { certificates, private_key }),
        min_version: version("minVersion")?,
        max_version: version("maxVersion")?,
    });
    Ok(io::open(Handle::TlsConfig(config.map_err(|error| thrown(&ctx, error))?)))
}

/// Returns the client's handle.
pub fn start(ctx: Ctx<'_>, config: u32, Text(name): Text, send_name: bool, protocols: Vec<Bytes>) -> Result<u32> {
    let protocols: Vec<_> = protocols.into_iter().map(|Bytes(protocol)| protocol).collect();
    let client = with_config(&ctx, config, |config| Client::start(config, &name, send_name, &protocols))?;
    Ok(io::open(Handle::TlsClient(client)))
}

pub fn pending(ctx: Ctx<'_>, handle: u32) -> Result<Bytes> {
    with_client(&ctx, handle, |client| Ok(Bytes(client.pending())))
}

/// The plaintext and the ciphertext to send, if there is any; whether the handshake goes on; and whether the server has ended.
type Progress = List<(Option<Bytes>, Option<Bytes>, bool, bool)>;

pub fn receive(ctx: Ctx<'_>, handle: u32, Bytes(ciphertext): Bytes) -> Result<Progress> {
    let progress = with_client(&ctx, handle, |client| client.receive(&ciphertext))?;
    if progress.plaintext.is_empty() {
        super::connections::keep_awaiting_reply();
    }
    let some = |bytes: Vec<u8>| (!bytes.is_empty()).then_some(Bytes(bytes));
    Ok(List((some(progress.plaintext), some(progress.ciphertext), progress.is_handshaking, progress.is_closed)))
}

pub fn send(ctx: Ctx<'_>, handle: u32, Bytes(plaintext): Bytes) -> Result<Bytes> {
    with_client(&ctx, handle, |client| {
        let mut pieces = plaintext.chunks(CALL_BYTES).map(|piece| client.send(piece));
        let first = pieces.next().transpose()?.unwrap_or_default();
        pieces.try_fold(first, |mut whole, piece| {
            whole.extend(piece?);
            Ok(whole)
        })
    })
    .map(Bytes)
}

pub fn end(ctx: Ctx<'_>, handle: u32) -> Result<Bytes> {
    with_client(&ctx, handle, |client| Ok(Bytes(client.close())))
}

/// Returns a `TlsSession`, once the handshake has ended.
pub fn session(ctx: Ctx<'_>, handle: u32) -> Result<Option<Object<'_>>> {
    let Some(session) = with_client(&ctx, handle, |client| Ok(client.session()))? else { return Ok(None) };
    let object = Object::new(ctx)?;
    object.set("version", if session.version == Version::Tls13 { "TLSv1.3" } else { "TLSv1.2" })?;
    object.set("cipherSuite", session.cipher_suite)?;
    object.set("protocol", session.protocol.map(Bytes))?;
    object.set("certificates", session.certificates.into_iter().map(Bytes).collect::<Vec<_>>())?;
    object.set("root", session.root.map(Bytes))?;
    object.set("chainFailure", session.chain_error.map(Failure))?;
    Ok(Some(object))
}

pub fn keying_material(
    ctx: Ctx<'_>,
    handle: u32,
    length: u32,
    Bytes(label): Bytes,
    context: Option<Bytes>,
) -> Result<Bytes> {
    let context = context.as_ref().map(|Bytes(context)| context.as_slice());
    with_client(&ctx, handle, |client| client.export_keying_material(length, &label, context)).map(Bytes)
}

pub fn system_roots() -> Vec<Bytes> {
    tls::system_roots().into_iter().map(Bytes).collect()
}

pub fn use_for_requests(ctx: Ctx<'_>, config: Option<u32>, name: Option<String>) -> Result<()> {
    let apply = |config: Option<&Config>| {
        http_client::use_tls(config, name.as_deref());
        Ok(())
    };
    match config {
        Some(config) => with_config(&ctx, config, |config| apply(Some(config))),
        None => apply(None).map_err(|error| thrown(&ctx, error)),
    }
}

pub fn request_failure(Text(host): Text) -> Option<Failure> {
    http_client::tls_failure(&host).map(Failure)
}

pub fn is_direct(Text(url): Text) -> bool {
    http_client::is_direct(&url)
}
