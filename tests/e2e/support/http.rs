//! Making requests, and a loopback server for the platform to make them to.

use std::{
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
};

use serde_json::Value;
use ureq::{Agent, AsSendBody, http};

use super::TIMEOUT;

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: http::HeaderMap,
    pub bytes: Vec<u8>,
    pub text: String,
}

impl Answer {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes).unwrap_or_else(|_| panic!("not JSON: {} {}", self.status, self.text))
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 200, "{}", self.text);
        self.text
    }
}

pub fn agent() -> Agent {
    let config =
        Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None).timeout_global(Some(TIMEOUT));
    config.build().into()
}

/// Sends a request's head, with lines of `headers` that each end with CRLF. Dropping the result is a caller leaving.
pub fn send_head(method: &str, url: &str, headers: &str) -> TcpStream {
    let url: http::Uri = url.parse().unwrap();
    let (authority, path) = (url.authority().unwrap(), url.path_and_query().unwrap());
    let mut stream = TcpStream::connect(authority.as_str()).unwrap();
    stream.write_all(format!("{method} {path} HTTP/1.1\r\nHost: {authority}\r\n{headers}\r\n").as_bytes()).unwrap();
    stream
}

/// Reads a response's status and headers.
pub(super) fn read_head(stream: &mut impl BufRead) -> (u16, http::HeaderMap) {
    let head: Vec<_> = stream.lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let status = head.first().expect("the request got no response").split(' ').nth(1).unwrap().parse().unwrap();
    let fields = head[1..].iter().map(|line| line.split_once(':').unwrap());
    let parse =
        |(name, value): (&str, &str)| (name.parse::<http::HeaderName>().unwrap(), value.trim().parse().unwrap());
    (status, fields.map(parse).collect())
}

pub fn request(
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
    body: impl AsSendBody,
) -> Result<Answer, ureq::Error> {
    let request = headers
        .iter()
        .fold(http::Request::builder().method(method).uri(url), |request, (name, value)| request.header(*name, *value));
    let (head, mut body) = agent().run(request.body(body)?)?.into_parts();
    let bytes = body.with_config().limit(u64::MAX).read_to_vec()?;
    Ok(Answer {
        status: head.status.as_u16(),
        headers: head.headers,
        text: String::from_utf8_lossy(&bytes).into(),
        bytes,
    })
}

/// The parts of a received request that tests check.
#[derive(Debug, Clone)]
pub struct Asked {
    pub path: String,
    pub authorization: String,
    /// The request line and the headers, one on each line.
    pub head: String,
}

/// A server that takes one request on each connection, and reads no body.
pub struct Loopback {
    pub authority: String,
}

impl Loopback {
    pub fn start(answer: impl Fn(&Asked, &mut TcpStream) + Send + 'static) -> Self {
        Self::start_at("127.0.0.1", answer)
    }

    pub fn start_at(address: &str, answer: impl Fn(&Asked, &mut TcpStream) + Send + 'static) -> Self {
        let listener = TcpListener::bind((address, 0)).unwrap();
        let authority = listener.local_addr().unwrap().to_string();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
                let authorization = head.iter().find_map(|line| line.strip_prefix("authorization: "));
                let authorization = authorization.unwrap_or("").into();
                answer(&Asked { path: path.into(), authorization, head: head.join("\n") }, &mut stream);
            }
        });
        Self { authority }
    }

    /// Answers every request with the same bytes.
    pub fn serving(content: Vec<u8>) -> Self {
        Self::start(move |_, stream| respond(stream, 200, "", &content))
    }
}

/// Writes a whole response. Each line of `headers` must end with CRLF.
pub fn respond(stream: &mut TcpStream, status: u16, headers: &str, body: &[u8]) {
    let head = format!("HTTP/1.1 {status} -\r\n{headers}Content-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    let _ = stream.write_all(&[head.as_bytes(), body].concat());
}
