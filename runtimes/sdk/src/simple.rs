//! Requests and responses that are buffered in memory, for loaders that do not stream.

use std::io::{self, Read, Write};

use wasip2::http::types::{
    ErrorCode, Fields, IncomingRequest, Method, OutgoingBody, OutgoingResponse, ResponseOutparam,
};

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    pub method: String,
    /// The path and query, still percent-encoded.
    pub path: String,
    /// The names are in lower case.
    pub headers: Vec<(String, Vec<u8>)>,
    pub body: Vec<u8>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, Vec<u8>)>,
    pub body: Vec<u8>,
}

impl Request {
    /// Reads the whole request, passes it to `answer`, and sends the response. If `answer` returns an error, the caller
    /// gets a 500 and the error is logged.
    pub fn serve(
        request: IncomingRequest,
        outparam: ResponseOutparam,
        answer: impl FnOnce(Self) -> Result<Response, String>,
    ) {
        let request = Self::read(&request).map_err(|error| format!("cannot read the request: {error}"));
        let response = request.and_then(answer).and_then(|response| Ok((response.head()?, response.body)));
        let (head, content) = match response {
            Ok(response) => response,
            Err(cause) => return ResponseOutparam::set(outparam, Err(ErrorCode::InternalError(Some(cause)))),
        };
        let body = head.body();
        ResponseOutparam::set(outparam, Ok(head));
        if let Ok(body) = body
            && body.write().is_ok_and(|mut stream| stream.write_all(&content).is_ok())
        {
            let _ = OutgoingBody::finish(body, None);
        }
    }

    /// Returns the request's method as text, such as `GET`.
    pub fn method_of(request: &IncomingRequest) -> String {
        match request.method() {
            Method::Get => "GET",
            Method::Head => "HEAD",
            Method::Post => "POST",
            Method::Put => "PUT",
            Method::Delete => "DELETE",
            Method::Connect => "CONNECT",
            Method::Options => "OPTIONS",
            Method::Trace => "TRACE",
            Method::Patch => "PATCH",
            Method::Other(name) => return name,
        }
        .into()
    }

    fn read(request: &IncomingRequest) -> io::Result<Self> {
        let (taken, mut body) = (|()| io::Error::other("the body has already been consumed"), Vec::new());
        let incoming = request.consume().map_err(taken)?;
        incoming.stream().map_err(taken)?.read_to_end(&mut body)?;
        let path = request.path_with_query().unwrap_or_else(|| "/".into());
        Ok(Self { method: Self::method_of(request), path, headers: request.headers().entries(), body })
    }
}

impl Response {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }
    }

    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<Vec<u8>>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    fn head(&self) -> Result<OutgoingResponse, String> {
        let fields = Fields::from_list(&self.headers)
            .map_err(|error| format!("a response header is invalid or forbidden: {error}"))?;
        let _ = fields.set("content-length", &[self.body.len().to_string().into()]);
        let head = OutgoingResponse::new(fields);
        head.set_status_code(self.status).map_err(|()| format!("{} is not a valid HTTP status", self.status))?;
        Ok(head)
    }
}
