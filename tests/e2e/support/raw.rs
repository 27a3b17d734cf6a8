//! Requests that are sent byte for byte as written, since a client library would tidy or refuse them.

use std::{
    io::{BufReader, Read, Write},
    net::TcpStream,
};

use super::{Answer, TIMEOUT, Tenant, http::read_head};

impl Tenant {
    /// Sends a request such as `GET /a | X-A: b` to the router, where `/@` stands for `/NAMESPACE`. It gets a `Host` if it
    /// has none. The answer's body is all that follows its head, with any framing.
    #[track_caller]
    pub fn send_raw(&self, request: &str) -> Answer {
        let (request, authority) =
            (request.replace("/@", &format!("/{}", self.namespace)), self.router().replace("http://", ""));
        let (start, headers) = request.split_once(" | ").unwrap_or((&request, ""));
        let host = if request.contains(" | Host:") { String::new() } else { format!("Host: {authority}") };
        let lines = headers.split(" | ").chain([&*host, "Connection: close"]).filter(|line| !line.is_empty());
        let head = format!("{start} HTTP/1.1\r\n{}\r\n\r\n", lines.collect::<Vec<_>>().join("\r\n"));

        let mut stream = TcpStream::connect(authority).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        stream.write_all(head.as_bytes()).unwrap();
        let (mut stream, mut bytes) = (BufReader::new(stream), Vec::new());
        let (status, headers) = read_head(&mut stream);
        stream.read_to_end(&mut bytes).unwrap();
        Answer { status, headers, text: String::from_utf8_lossy(&bytes).into(), bytes }
    }
}
