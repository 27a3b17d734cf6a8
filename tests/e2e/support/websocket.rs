//! A blocking WebSocket client (RFC 6455), which also lets a test send and read the connection's own bytes.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
};

use ureq::http::Uri;

use super::{Answer, TIMEOUT, http::read_head};

/// RFC 6455's example of a key, and the answer that it must get.
const KEY: (&str, &str) = ("dGhlIHNhbXBsZSBub25jZQ==", "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
const FINAL_FRAME: u8 = 0x80;
const MASKED: u8 = 0x80;

#[derive(Debug, Clone, PartialEq)]
pub enum Message {
    Text(String),
    Binary(Vec<u8>),
    Ping(Vec<u8>),
    Pong(Vec<u8>),
    /// A code and a reason. As in a browser, 1005 stands for a frame with no code, and 1006 for an end with no frame.
    Close(u16, String),
}

#[derive(Debug)]
pub struct WebSocket {
    /// The response to the handshake.
    pub accepted: Answer,
    pub stream: BufReader<TcpStream>,
    /// The opcode and the start of a fragmented message, which control frames may interrupt.
    unfinished: (u8, Vec<u8>),
}

impl WebSocket {
    /// Opens a connection that must be accepted. The URL starts with `http://`.
    #[track_caller]
    pub fn connect(url: &str) -> Self {
        Self::handshake(url, &[]).unwrap()
    }

    /// Sends a handshake, with `headers` added to the usual ones or replacing them. An error is any response but 101.
    #[track_caller]
    pub fn handshake(url: &str, headers: &[(&str, &str)]) -> Result<Self, Box<Answer>> {
        let url: Uri = url.parse().unwrap();
        let authority = url.authority().unwrap().as_str();
        let usual = [
            ("Host", authority),
            ("Connection", "keep-alive, Upgrade"),
            ("Upgrade", "WebSocket"),
            ("Sec-WebSocket-Version", "13"),
            ("Sec-WebSocket-Key", KEY.0),
        ];
        let kept = usual.iter().filter(|(name, _)| !headers.iter().any(|(given, _)| given.eq_ignore_ascii_case(name)));
        let lines: Vec<_> = kept.chain(headers).map(|(name, value)| format!("{name}: {value}")).collect();
        let head = format!("GET {} HTTP/1.1\r\n{}\r\n\r\n", url.path_and_query().unwrap(), lines.join("\r\n"));

        let mut stream = TcpStream::connect(authority).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        stream.set_write_timeout(Some(TIMEOUT)).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.write_all(head.as_bytes()).unwrap();
        let mut stream = BufReader::new(stream);
        let answer = read_response(&mut stream);
        if answer.status != 101 {
            return Err(answer.into());
        }
        assert_eq!(answer.header("sec-websocket-accept"), KEY.1);
        Ok(Self { accepted: answer, stream, unfinished: (0, Vec::new()) })
    }

    #[track_caller]
    pub fn send(&mut self, message: Message) {
        let (opcode, payload) = match message {
            Message::Text(text) => (1, text.into_bytes()),
            Message::Binary(bytes) => (2, bytes),
            Message::Close(code, reason) => (8, [&code.to_be_bytes(), reason.as_bytes()].concat()),
            Message::Ping(bytes) => (9, bytes),
            Message::Pong(bytes) => (10, bytes),
        };
        self.send_frame(FINAL_FRAME | opcode, &payload).unwrap();
    }

    #[track_caller]
    pub fn send_text(&mut self, text: &str) {
        self.send(Message::Text(text.into()));
    }

    /// Sends any frame, masked. Its first byte holds the flags and the opcode.
    pub fn send_frame(&mut self, first_byte: u8, payload: &[u8]) -> io::Result<()> {
        let mut frame = vec![first_byte];
        match payload.len() {
            length @ ..126 => frame.push(MASKED | length as u8),
            length @ ..65536 => frame.extend([MASKED | 126].into_iter().chain((length as u16).to_be_bytes())),
            length => frame.extend([MASKED | 127].into_iter().chain((length as u64).to_be_bytes())),
        }
        let mask = fastrand::u32(..).to_be_bytes();
        frame.extend(mask);
        frame.extend(payload.iter().enumerate().map(|(index, byte)| byte ^ mask[index % 4]));
        self.stream.get_mut().write_all(&frame)
    }

    /// Waits for the next whole message or control frame. It answers neither a ping nor a close.
    #[track_caller]
    pub fn receive(&mut self) -> Message {
        use io::ErrorKind::{ConnectionReset, UnexpectedEof};
        loop {
            let (first_byte, mut payload) = match self.read_frame() {
                Ok(frame) => frame,
                Err(error) if matches!(error.kind(), UnexpectedEof | ConnectionReset) => {
                    return Message::Close(1006, String::new());
                }
                Err(error) => panic!("no message came: {error}"),
            };
            match first_byte & !FINAL_FRAME {
                0 => self.unfinished.1.append(&mut payload),
                opcode @ (1 | 2) => self.unfinished = (opcode, payload),
                8 => {
                    let (code, reason) = payload
                        .split_first_chunk()
                        .map_or((1005, &[][..]), |(code, rest)| (u16::from_be_bytes(*code), rest));
                    return Message::Close(code, String::from_utf8(reason.into()).unwrap());
                }
                9 => return Message::Ping(payload),
                10 => return Message::Pong(payload),
                _ => panic!("a frame starts with {first_byte:#04x}, which has an unknown opcode or a reserved bit"),
            }
            if first_byte & FINAL_FRAME != 0 {
                return match std::mem::take(&mut self.unfinished) {
                    (1, bytes) => Message::Text(String::from_utf8(bytes).unwrap()),
                    (2, bytes) => Message::Binary(bytes),
                    _ => panic!("a continuation frame came with no message to continue"),
                };
            }
        }
    }

    /// Waits for the next message, which must be text.
    #[track_caller]
    pub fn text(&mut self) -> String {
        match self.receive() {
            Message::Text(text) => text,
            other => panic!("expected text, and got {other:?}"),
        }
    }

    /// Sends text, and returns the text that comes next.
    #[track_caller]
    pub fn ask(&mut self, text: &str) -> String {
        self.send_text(text);
        self.text()
    }

    /// Skips messages until the connection is closed, and returns the code.
    #[track_caller]
    pub fn close_code(&mut self) -> u16 {
        loop {
            if let Message::Close(code, _) = self.receive() {
                return code;
            }
        }
    }

    fn read_frame(&mut self) -> io::Result<(u8, Vec<u8>)> {
        let [first_byte, length] = self.read_array()?;
        let length = match length {
            MASKED.. => panic!("the server masked a frame"),
            127 => u64::from_be_bytes(self.read_array()?) as usize,
            126 => u16::from_be_bytes(self.read_array()?).into(),
            _ => length.into(),
        };
        let mut payload = vec![0; length];
        self.stream.read_exact(&mut payload)?;
        Ok((first_byte, payload))
    }

    fn read_array<const LENGTH: usize>(&mut self) -> io::Result<[u8; LENGTH]> {
        let mut bytes = [0; LENGTH];
        self.stream.read_exact(&mut bytes).map(|()| bytes)
    }
}

/// Reads a response, and none of the frames that may follow it.
fn read_response(stream: &mut BufReader<TcpStream>) -> Answer {
    let (status, headers) = read_head(stream);
    let mut bytes = Vec::new();
    if let Some(length) = headers.get("content-length") {
        stream.take(length.to_str().unwrap().parse().unwrap()).read_to_end(&mut bytes).unwrap();
    } else if headers.contains_key("transfer-encoding") {
        loop {
            // The line break that ends a chunk reads as an empty line.
            let size = stream.lines().map(Result::unwrap).find(|line| !line.is_empty()).unwrap();
            if stream.take(u64::from_str_radix(&size, 16).unwrap()).read_to_end(&mut bytes).unwrap() == 0 {
                break;
            }
        }
    }
    Answer { status, headers, text: String::from_utf8_lossy(&bytes).into(), bytes }
}
