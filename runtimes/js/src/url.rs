//! The WHATWG URL parser, for the library's `URL` and `URLSearchParams`.

use url::{Url, form_urlencoded, quirks};

use crate::values::Text;

/// In the order of `PARTS` in `library/web/url-parser.js`.
fn parts(url: &Url) -> Vec<String> {
    let getters = [
        quirks::href,
        quirks::protocol,
        quirks::username,
        quirks::password,
        quirks::host,
        quirks::hostname,
        quirks::port,
        quirks::pathname,
        quirks::search,
        quirks::hash,
    ];
    getters.iter().map(|get| get(url).into()).chain([quirks::origin(url)]).collect()
}

pub fn parse(Text(input): Text, base: Option<Text>) -> Option<Vec<String>> {
    let base = base.map(|Text(base)| Url::parse(&base)).transpose().ok()?;
    Url::options().base_url(base.as_ref()).parse(&input).ok().as_ref().map(parts)
}

/// Sets one part of a URL. As the standard requires, an invalid value changes nothing.
pub fn set(Text(href): Text, part: String, Text(value): Text) -> Option<Vec<String>> {
    let mut url = Url::parse(&href).ok()?;
    match part.as_str() {
        "href" => quirks::set_href(&mut url, &value).ok()?,
        "protocol" => quirks::set_protocol(&mut url, &value).unwrap_or(()),
        "username" => quirks::set_username(&mut url, &value).unwrap_or(()),
        "password" => quirks::set_password(&mut url, &value).unwrap_or(()),
        "host" => quirks::set_host(&mut url, &value).unwrap_or(()),
        "hostname" => quirks::set_hostname(&mut url, &value).unwrap_or(()),
        "port" => quirks::set_port(&mut url, &value).unwrap_or(()),
        "pathname" => quirks::set_pathname(&mut url, &value),
        "search" => quirks::set_search(&mut url, &value),
        _ => quirks::set_hash(&mut url, &value),
    }
    Some(parts(&url))
}

pub fn decode_form(Text(form): Text) -> Vec<Vec<String>> {
    form_urlencoded::parse(form.as_bytes()).map(|(name, value)| vec![name.into(), value.into()]).collect()
}

pub fn encode_form_part(Text(text): Text) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
