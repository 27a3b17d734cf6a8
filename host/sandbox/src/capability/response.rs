//! Checks the head of a response that a guest gives without `wasi:http`.

use http::{HeaderName, HeaderValue, Response, StatusCode, header::CONTENT_LENGTH};

use super::net::is_forbidden;

/// The most in one call. A `wasi:http` body buffers this much too. More would be memory that no limit counts.
pub const MAX_BYTES: usize = 1 << 20;
const TOO_LARGE: &str = "the response is larger than 1 MiB";

pub type Headers = Vec<(String, Vec<u8>)>;

pub fn head_of(status: u16, headers: Headers) -> Result<Response<()>, &'static str> {
    head_within(status, headers, MAX_BYTES)
}

/// For a response that is given together with its body.
pub fn head_of_whole(status: u16, headers: Headers, body: &[u8]) -> Result<Response<()>, &'static str> {
    let head = head_within(status, headers, MAX_BYTES.checked_sub(body.len()).ok_or(TOO_LARGE)?)?;
    if head.headers().contains_key(CONTENT_LENGTH) {
        return Err("the host adds content-length");
    }
    Ok(head)
}

fn head_within(status: u16, headers: Headers, room: usize) -> Result<Response<()>, &'static str> {
    if headers.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > room {
        return Err(TOO_LARGE);
    }
    let mut response = Response::new(());
    *response.status_mut() = StatusCode::from_u16(status).map_err(|_| "the status is invalid")?;
    for (name, value) in headers {
        let name = HeaderName::try_from(name).ok().filter(|name| !is_forbidden(name));
        let (name, value) = name.zip(HeaderValue::try_from(value).ok()).ok_or("a header is invalid or forbidden")?;
        response.headers_mut().try_append(name, value).map_err(|_| "there are too many headers")?;
    }
    Ok(response)
}
