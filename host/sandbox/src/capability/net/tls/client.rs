//! A TLS client that does no I/O.

use std::{
    io::{self, Read, Write},
    sync::Arc,
};

use rustls::{ClientConnection, ProtocolVersion};

use super::{
    fault::{ErrorKind, Fault},
    trust::Handshake,
    verifier::Verifier,
    wit::{Progress, Session, Version},
};

/// What a client counts against the memory limit: a record that is partly in, a handshake's largest message, and keys.
pub(super) const CLIENT_BYTES: usize = 96 << 10;
const MAX_CALL_BYTES: usize = 1 << 20;
/// The most that HKDF derives with SHA-256.
const MAX_EXPORTED_BYTES: u32 = 255 * 32;
/// TLS 1.3 gives a label one byte of length, and a prefix of six bytes.
const MAX_LABEL_BYTES: usize = 249;

pub(super) struct Client {
    connection: ClientConnection,
    verifier: Arc<Verifier>,
    is_closed: bool,
}

fn check_size(input: &[u8]) -> Result<(), Fault> {
    match input.len() > MAX_CALL_BYTES {
        true => Err(Fault::invalid("TLS takes at most 1 MiB in a call")),
        false => Ok(()),
    }
}

fn broken(error: io::Error) -> Fault {
    Fault::new(ErrorKind::Protocol, error.to_string())
}

impl Client {
    pub fn start(Handshake { config, name, verifier }: Handshake) -> Result<Self, Fault> {
        let mut connection = ClientConnection::new(config, name).map_err(|error| Fault::from(&error))?;
        // Each call empties the buffers.
        connection.set_buffer_limit(None);
        Ok(Self { connection, verifier, is_closed: false })
    }

    pub fn pending(&mut self) -> Vec<u8> {
        let mut ciphertext = Vec::new();
        while self.connection.wants_write() && self.connection.write_tls(&mut ciphertext).is_ok() {}
        ciphertext
    }

    pub fn receive(&mut self, mut ciphertext: &[u8]) -> Result<Progress, Fault> {
        check_size(ciphertext)?;
        let mut plaintext = Vec::with_capacity(ciphertext.len());
        while !ciphertext.is_empty() && !self.is_closed {
            self.connection.read_tls(&mut ciphertext).map_err(broken)?;
            let state = self.connection.process_new_packets().map_err(|error| self.verifier.explain(&error))?;
            self.is_closed = state.peer_has_closed();
            // This stops with an error where the plaintext runs out.
            let _ = self.connection.reader().read_to_end(&mut plaintext);
        }
        let is_handshaking = self.connection.is_handshaking();
        Ok(Progress { plaintext, ciphertext: self.pending(), is_handshaking, is_closed: self.is_closed })
    }

    pub fn send(&mut self, plaintext: &[u8]) -> Result<Vec<u8>, Fault> {
        check_size(plaintext)?;
        if self.connection.is_handshaking() {
            return Err(Fault::invalid("nothing can be sent before the handshake has ended"));
        }
        self.connection.writer().write_all(plaintext).map_err(broken)?;
        Ok(self.pending())
    }

    pub fn close(&mut self) -> Vec<u8> {
        self.connection.send_close_notify();
        self.pending()
    }

    pub fn session(&self) -> Option<Session> {
        let connection = Some(&self.connection).filter(|connection| !connection.is_handshaking())?;
        let is_tls13 = connection.protocol_version()? == ProtocolVersion::TLSv1_3;
        let findings = self.verifier.findings();
        Some(Session {
            version: if is_tls13 { Version::Tls13 } else { Version::Tls12 },
            cipher_suite: connection.negotiated_cipher_suite()?.suite().as_str()?.replace("TLS13_", "TLS_"),
            protocol: connection.alpn_protocol().map(Vec::from),
            certificates: connection.peer_certificates()?.iter().map(|der| der.to_vec()).collect(),
            root: findings.root,
            chain_error: findings.chain_fault,
        })
    }

    pub fn export(&self, length: u32, label: &[u8], context: Option<&[u8]>) -> Result<Vec<u8>, Fault> {
        let is_context_long = context.is_some_and(|context| context.len() >= u16::MAX.into());
        if length > MAX_EXPORTED_BYTES || label.len() > MAX_LABEL_BYTES || is_context_long {
            let limits = format!("{MAX_EXPORTED_BYTES} bytes, its label {MAX_LABEL_BYTES} and its context 64 KiB");
            return Err(Fault::invalid(format!("keying material can have at most {limits}")));
        }
        let exported = self.connection.export_keying_material(vec![0; length as usize], label, context);
        exported.map_err(|error| Fault::invalid(error.to_string()))
    }
}
