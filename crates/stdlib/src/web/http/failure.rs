//! Why a request failed, with the `code` that Node gives.

use std::error::Error;
use std::io::{self, ErrorKind};

use cellkeep_guest::OpError;
use rustls::CertificateError;
use url::Url;

type AnyError = dyn Error + 'static;

/// The error and all that led to it.
fn causes(error: &AnyError) -> impl Iterator<Item = &AnyError> {
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        // Its `source` skips the error that it wraps.
        Some(error) => error.get_ref().map(|inner| inner as &AnyError),
        None => error.source(),
    })
}

pub(super) fn root_cause(error: &AnyError) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

/// Whom a request is for.
#[derive(Debug)]
pub(super) struct Peer {
    pub(super) url: Url,
    /// If so, a failure to connect may be the proxy's.
    pub(super) has_proxy: bool,
}

pub(super) fn describe(error: &reqwest::Error, peer: &Peer) -> OpError {
    let (host, port) = (peer.url.host_str().unwrap_or_default(), peer.url.port_or_known_default().unwrap_or_default());
    let proxy = if peer.has_proxy { ", or the proxy that the environment names" } else { "" };
    let (code, message) = if error.is_dns() {
        ("ENOTFOUND", format!("getaddrinfo ENOTFOUND {host}{proxy}"))
    } else if error.is_connect() && error.is_timeout() {
        ("UND_ERR_CONNECT_TIMEOUT", format!("Connect Timeout Error (attempted address: {host}:{port}{proxy})"))
    } else if let Some(code) = causes(error).find_map(|cause| system_code(cause.downcast_ref()?)) {
        (code, format!("{} {code} {host}:{port}{proxy}", if error.is_connect() { "connect" } else { "read" }))
    } else if let Some(code) = causes(error).find_map(|cause| certificate_code(cause.downcast_ref()?)) {
        (code, root_cause(error))
    } else if causes(error).any(is_early_close) {
        ("UND_ERR_SOCKET", "other side closed".to_owned())
    } else {
        return OpError::new(root_cause(error));
    };
    OpError::new(message).with("code", code)
}

fn system_code(error: &io::Error) -> Option<&'static str> {
    Some(match error.kind() {
        ErrorKind::ConnectionRefused => "ECONNREFUSED",
        ErrorKind::ConnectionReset => "ECONNRESET",
        ErrorKind::BrokenPipe => "EPIPE",
        ErrorKind::TimedOut => "ETIMEDOUT",
        ErrorKind::HostUnreachable => "EHOSTUNREACH",
        ErrorKind::NetworkUnreachable => "ENETUNREACH",
        ErrorKind::AddrNotAvailable => "EADDRNOTAVAIL",
        _ => return None,
    })
}

fn certificate_code(error: &rustls::Error) -> Option<&'static str> {
    let rustls::Error::InvalidCertificate(error) = error else { return None };
    Some(match error {
        CertificateError::Expired | CertificateError::ExpiredContext { .. } => "CERT_HAS_EXPIRED",
        CertificateError::NotValidYet | CertificateError::NotValidYetContext { .. } => "CERT_NOT_YET_VALID",
        CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
            "ERR_TLS_CERT_ALTNAME_INVALID"
        }
        _ => "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
    })
}

fn is_early_close(error: &AnyError) -> bool {
    error.downcast_ref().is_some_and(hyper::Error::is_incomplete_message)
        || error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::UnexpectedEof)
}
