//! The URL Standard. JavaScript keeps a URL as its parts, and each change parses it again.

use cellkeep_guest::{Access, OpError, OpTable, OpValue, record};
use serde::Deserialize;
use url::{Position, Url, form_urlencoded, quirks};

/// A part of a URL that can be set.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Part {
    Protocol,
    Username,
    Password,
    Host,
    Hostname,
    Port,
    Pathname,
    Search,
    Hash,
}

/// As the standard says, a value that does not fit is ignored.
fn set(url: &mut Url, part: Part, value: &str) {
    match part {
        Part::Protocol => _ = quirks::set_protocol(url, value),
        Part::Username => _ = quirks::set_username(url, value),
        Part::Password => _ = quirks::set_password(url, value),
        Part::Host => _ = quirks::set_host(url, value),
        Part::Hostname => _ = quirks::set_hostname(url, value),
        Part::Port => _ = quirks::set_port(url, value),
        // Without the dot, the path's first segment would be read back as a host.
        Part::Pathname if !url.has_authority() && !url.cannot_be_a_base() && value.starts_with("//") => {
            let text = format!(
                "{}:/.{}{}",
                url.scheme(),
                value.replace('?', "%3F").replace('#', "%23"),
                &url[Position::AfterPath..]
            );
            _ = quirks::set_href(url, &text);
        }
        Part::Pathname => quirks::set_pathname(url, value),
        Part::Search => quirks::set_search(url, value),
        Part::Hash => quirks::set_hash(url, value),
    }
}

fn parts(url: &Url) -> OpValue {
    record! {
        "href": quirks::href(url),
        "origin": quirks::origin(url),
        "protocol": quirks::protocol(url),
        "username": quirks::username(url),
        "password": quirks::password(url),
        "host": quirks::host(url),
        "hostname": quirks::hostname(url),
        "port": quirks::port(url),
        "pathname": quirks::pathname(url),
        "search": quirks::search(url),
        "hash": quirks::hash(url),
    }
}

fn parse(input: &str, base: Option<&str>) -> Result<Url, url::ParseError> {
    Url::options().base_url(base.map(Url::parse).transpose()?.as_ref()).parse(input)
}

pub(crate) fn register(table: &mut OpTable) {
    table.call("url.parse", Access::Pure, |_, (input, base): (String, Option<String>)| {
        Ok(parse(&input, base.as_deref()).ok().as_ref().map(parts))
    });
    table.call("url.set", Access::Pure, |_, (href, part, value): (String, Part, String)| {
        let mut url = Url::parse(&href).map_err(OpError::new)?;
        set(&mut url, part, &value);
        Ok(parts(&url))
    });
    table.call("url.parseForm", Access::Pure, |_, (form,): (String,)| {
        let pairs = form_urlencoded::parse(form.as_bytes()).into_owned();
        Ok(pairs.map(|(name, value)| OpValue::from_iter([name, value])).collect::<OpValue>())
    });
    table.call("url.formatForm", Access::Pure, |_, (pairs,): (Vec<(String, String)>,)| {
        Ok(form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
    });
    table.call("url.domainToAscii", Access::Pure, |_, (domain,): (String,)| Ok(quirks::domain_to_ascii(&domain)));
    table.call("url.domainToUnicode", Access::Pure, |_, (domain,): (String,)| Ok(quirks::domain_to_unicode(&domain)));
}
