//! HTTP clients, set up from the variables that a cell sees and never from the guest's own.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cellkeep_guest::{OpError, OpResult};
use reqwest::{Certificate, Client, ClientBuilder, NoProxy, Proxy, redirect};
use url::{Host, Url};

use super::failure;

/// As in Node.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// As in Node. It is below the five seconds after which many servers close an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
/// In a response. hyper's own limit is 100, which a server that sets many cookies can pass.
const MOST_HEADERS: usize = 1000;
const MOST_CLIENTS: usize = 8;

/// All that decides how a client reaches a server.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Route {
    proxy: Option<String>,
    not_proxied: String,
    /// Plain HTTP needs none, which spares it the loading of the roots.
    trust: Option<Trust>,
    /// As `node:http` has it: the body comes as it was sent, and HTTP/1.1 lets a `Host` header choose the site.
    is_verbatim: bool,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Trust {
    /// If there are any, they stand in for the system's.
    roots: Vec<Certificates>,
    extra_roots: Option<Certificates>,
    accepts_anyone: bool,
}

/// A PEM file, or a folder of them.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Certificates {
    variable: &'static str,
    path: PathBuf,
    /// So that a new certificate at the same path makes a new client.
    modified: Option<SystemTime>,
}

impl Route {
    pub(super) fn to(
        url: &Url,
        variable: impl Fn(&str) -> Option<String>,
        directory: &Path,
        is_verbatim: bool,
    ) -> Self {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let in_either_case = |name: &str| variable(name).or_else(|| variable(&name.to_ascii_uppercase()));
        let proxy = in_either_case(&format!("{}_proxy", url.scheme())).or_else(|| in_either_case("all_proxy"));
        // A proxy would take such a host for its own machine.
        let proxy = proxy.filter(|_| !is_loopback(url));
        let uses_tls = url.scheme() == "https" || proxy.as_ref().is_some_and(|proxy| proxy.starts_with("https:"));
        Self {
            proxy,
            not_proxied: in_either_case("no_proxy").unwrap_or_default(),
            trust: uses_tls.then(|| Trust::new(variable, directory)),
            is_verbatim,
        }
    }

    pub(super) fn has_proxy(&self) -> bool {
        self.proxy.is_some()
    }

    fn client(&self) -> OpResult<Client> {
        let mut builder = Client::builder()
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_idle_timeout(IDLE_TIMEOUT)
            .http1_title_case_headers()
            .http1_max_headers(MOST_HEADERS)
            // A `ContentDecoder` undoes these three.
            .no_gzip()
            .no_deflate()
            .no_brotli()
            .no_proxy();
        if self.is_verbatim {
            builder = builder.http1_only().no_zstd();
        }
        if let Some(proxy) = &self.proxy {
            // The message leaves the value out, since it may hold a password.
            let proxy = Proxy::all(proxy).map_err(|_| OpError::new("the proxy variable does not hold a valid URL"))?;
            builder = builder.proxy(proxy.no_proxy(NoProxy::from_string(&self.not_proxied)));
        }
        let builder = match &self.trust {
            Some(trust) => trust.apply(builder)?,
            None => builder.tls_certs_only([]),
        };
        builder.build().map_err(|error| OpError::new(failure::root_cause(&error)))
    }
}

fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost" || name.ends_with(".localhost"),
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}

impl Trust {
    fn new(variable: impl Fn(&str) -> Option<String>, directory: &Path) -> Self {
        let at = |variable, path: &str| {
            let path = directory.join(path);
            Certificates { variable, modified: path.metadata().and_then(|metadata| metadata.modified()).ok(), path }
        };
        let file = |name| variable(name).map(|path| at(name, &path));
        let folders = variable("SSL_CERT_DIR").unwrap_or_default();
        let folders = folders.split(':').filter(|path| !path.is_empty()).map(|path| at("SSL_CERT_DIR", path));
        Self {
            roots: file("SSL_CERT_FILE").into_iter().chain(folders).collect(),
            extra_roots: file("NODE_EXTRA_CA_CERTS"),
            accepts_anyone: variable("NODE_TLS_REJECT_UNAUTHORIZED").as_deref() == Some("0"),
        }
    }

    fn apply(&self, builder: ClientBuilder) -> OpResult<ClientBuilder> {
        let read: OpResult<Vec<_>> = self.roots.iter().chain(&self.extra_roots).map(Certificates::read).collect();
        let certificates = read?.into_iter().flatten();
        let builder = builder.tls_danger_accept_invalid_certs(self.accepts_anyone);
        Ok(if self.roots.is_empty() {
            builder.tls_certs_merge(certificates)
        } else {
            builder.tls_certs_only(certificates)
        })
    }
}

impl Certificates {
    fn read(&self) -> OpResult<Vec<Certificate>> {
        let read_file = |path: &Path| -> Result<_, Box<dyn std::error::Error>> {
            let pem = fs::read(path)?;
            Ok(Certificate::from_pem_bundle(pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&pem))?)
        };
        match fs::read_dir(&self.path) {
            // Such folders hold other things too.
            Ok(entries) => Ok(entries.flatten().flat_map(|entry| read_file(&entry.path())).flatten().collect()),
            Err(_) => read_file(&self.path).map_err(|error| {
                let (variable, path, cause) = (self.variable, self.path.display(), failure::root_cause(&*error));
                OpError::new(format_args!("cannot read the certificates in {variable} ({path}): {cause}"))
            }),
        }
    }
}

/// The clients made so far, with their idle connections. It is only a cache, which a woken guest fills again.
#[derive(Debug, Default)]
pub(super) struct Clients(RefCell<HashMap<Route, Client>>);

impl Clients {
    pub(super) fn get(&self, route: Route) -> OpResult<Client> {
        let mut clients = self.0.borrow_mut();
        if let Some(client) = clients.get(&route) {
            return Ok(client.clone());
        }
        let client = route.client()?;
        if clients.len() == MOST_CLIENTS {
            clients.clear();
        }
        clients.insert(route, client.clone());
        Ok(client)
    }
}
