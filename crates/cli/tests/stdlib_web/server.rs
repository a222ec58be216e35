//! A small HTTP server on the loopback interface. It is a proxy too, since it ignores a target's host.
//!
//! | Path | Answer |
//! |---|---|
//! | `/json` | A document with an `ETag`, or 304 |
//! | `/items?page=N&per_page=M` | 23 items, in pages with a `Link` header |
//! | `/echo` | The request, as JSON |
//! | `/redirect?n=N&code=C&to=URL` | N redirects |
//! | `/gzip`, `/archive.gz` | A compressed body, and a compressed file |
//! | `/mirror?NAME=VALUE…` | The request's body, with those headers |
//! | `/bytes?n=N`, `/ndjson?n=N` | N bytes; N records, in chunks that ignore lines and characters |
//! | `/status/N`, `/flaky?ok_at=N` | That status; 503 until `X-Attempt` reaches N |
//! | `/slow?ms=N` | JSON, late |
//! | `/hold?gate=G&begun` | JSON once `/release?gate=G` is fetched. With `begun`, its start comes at once |
//! | `/cut` | Less than it promised |

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Map, Value, json};
use url::Url;

const ETAG: &str = "\"widget-1\"";
const ECHOED_HEADERS: [&str; 6] =
    ["content-type", "authorization", "x-request-id", "x-tag", "proxy-authorization", "referer"];

#[derive(Debug, Default)]
struct State {
    /// The target of each request so far, as it was sent.
    targets: Vec<String>,
    connections: usize,
    open_gates: BTreeSet<String>,
}

/// It serves until the test's process ends.
#[derive(Debug)]
pub(crate) struct Server {
    pub(crate) port: u16,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub(crate) fn start(tls: Option<ServerConfig>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let (state, tls) = (server.state.clone(), tls.map(Arc::new));
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (state, tls) = (state.clone(), tls.clone());
                state.lock().unwrap().connections += 1;
                thread::spawn(move || {
                    // Clients hang up on purpose.
                    _ = match tls.map(|tls| ServerConnection::new(tls).unwrap()) {
                        Some(tls) => serve(StreamOwned::new(tls, &socket), &socket, &state),
                        None => serve(&socket, &socket, &state),
                    };
                    state.lock().unwrap().connections -= 1;
                });
            }
        });
        server
    }

    pub(crate) fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub(crate) fn targets(&self) -> Vec<String> {
        self.state.lock().unwrap().targets.clone()
    }

    pub(crate) fn connections(&self) -> usize {
        self.state.lock().unwrap().connections
    }

    pub(crate) fn release(&self, gate: &str) {
        self.state.lock().unwrap().open_gates.insert(gate.to_owned());
    }
}

struct Request {
    method: String,
    target: String,
    url: Url,
    headers: BTreeMap<String, String>,
    body: Vec<u8>,
}

impl Request {
    fn read(input: &mut impl BufRead) -> io::Result<Self> {
        let start = read_line(input)?;
        let [method, target] = [0, 1].map(|at| start.split(' ').nth(at).unwrap_or_default().to_owned());
        let mut headers = BTreeMap::new();
        while let Some((name, value)) = read_line(input)?.split_once(": ") {
            headers.insert(name.to_ascii_lowercase(), value.to_owned());
        }
        let mut body = Vec::new();
        if let Some(length) = headers.get("content-length") {
            input.take(length.parse().unwrap()).read_to_end(&mut body)?;
        } else if headers.contains_key("transfer-encoding") {
            while let size @ 1.. = u64::from_str_radix(&read_line(input)?, 16).unwrap() {
                input.take(size).read_to_end(&mut body)?;
                read_line(input)?;
            }
            read_line(input)?;
        }
        let url = Url::parse("http://localhost").unwrap().join(&target).unwrap();
        Ok(Self { method, target, url, headers, body })
    }

    fn query(&self, name: &str) -> Option<String> {
        self.url.query_pairs().find(|(known, _)| known == name).map(|(_, value)| value.into_owned())
    }

    fn number(&self, name: &str, default: usize) -> usize {
        self.query(name).map_or(default, |value| value.parse().unwrap())
    }

    fn echo(&self) -> Value {
        let query: Map<_, _> = self.url.query_pairs().map(|(name, value)| (name.into(), value.into())).collect();
        let header = |name: &&str| Some(((*name).to_owned(), self.headers.get(*name)?.as_str().into()));
        let headers: Map<_, _> = ECHOED_HEADERS.iter().filter_map(header).collect();
        let (body, length) = (String::from_utf8_lossy(&self.body), self.body.len());
        json!({ "method": self.method, "query": query, "headers": headers, "body": body, "length": length })
    }
}

/// One line of Latin-1, without its end.
fn read_line(input: &mut impl BufRead) -> io::Result<String> {
    let mut line = Vec::new();
    input.read_until(b'\n', &mut line)?;
    Ok(line.strip_suffix(b"\r\n").ok_or(io::ErrorKind::UnexpectedEof)?.iter().map(|&byte| char::from(byte)).collect())
}

struct Reply {
    status: usize,
    headers: String,
    body: Vec<u8>,
}

impl Reply {
    fn new(status: usize, media_type: &str, body: Vec<u8>) -> Self {
        Self { status, headers: format!("Content-Type: {media_type}\r\n"), body }
    }

    fn json(status: usize, value: &Value) -> Self {
        Self::new(status, "application/json; charset=utf-8", value.to_string().into_bytes())
    }

    fn with(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    fn to_bytes(&self, method: &str) -> Vec<u8> {
        let reason = match self.status {
            200 => "OK",
            404 => "Not Found",
            500 => "Internal Server Error",
            _ => "Other",
        };
        let Self { status, headers, body } = self;
        let body = if matches!(status, 204 | 304) { &[][..] } else { body };
        let length = body.len();
        let head =
            format!("HTTP/1.1 {status} {reason}\r\n{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n");
        [head.as_bytes(), if method == "HEAD" { &[] } else { body }].concat()
    }
}

fn serve(stream: impl Read + Write, socket: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let mut input = BufReader::new(stream);
    let request = Request::read(&mut input)?;
    let output = input.get_mut();
    state.lock().unwrap().targets.push(request.target.clone());
    let gate = request.query("gate").unwrap_or_default();
    match request.url.path() {
        "/cut" => output.write_all(b"HTTP/1.1 200 Fine So Far\r\nContent-Length: 10\r\n\r\nhalf"),
        "/ndjson" => send_records(output, request.number("n", 10)),
        "/hold" => {
            let whole = Reply::json(200, &json!({ "released": true })).to_bytes("GET");
            let held = if request.query("begun").is_some() { "true}".len() } else { whole.len() };
            let (now, later) = whole.split_at(whole.len() - held);
            output.write_all(now)?;
            socket.set_read_timeout(Some(Duration::from_millis(5)))?;
            while !state.lock().unwrap().open_gates.contains(&gate) {
                if !socket.peek(&mut [0]).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
                    return Ok(());
                }
            }
            output.write_all(later)
        }
        "/release" => {
            state.lock().unwrap().open_gates.insert(gate);
            output.write_all(&Reply::json(200, &json!({})).to_bytes("GET"))
        }
        _ => output.write_all(&reply(&request).to_bytes(&request.method)),
    }
}

fn send_records(output: &mut impl Write, count: usize) -> io::Result<()> {
    let kinds = ["start", "tick", "stop"];
    let record = |seq| format!("{{\"seq\": {seq}, \"kind\": \"{}\", \"note\": \"café ☕\"}}\n", kinds[seq % 3]);
    output.write_all(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n")?;
    for chunk in (0..count).map(record).collect::<String>().as_bytes().chunks(41).chain([&[][..]]) {
        output.write_all(&[format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat())?;
    }
    Ok(())
}

fn items() -> impl Iterator<Item = Value> {
    (1..=23).map(|id| {
        let state = if id % 3 == 0 { "closed" } else { "open" };
        json!({ "id": id, "title": format!("Issue {id}"), "state": state, "points": id * 7 % 11 })
    })
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn reply(request: &Request) -> Reply {
    match request.url.path() {
        "/json" => {
            let status = if request.headers.get("if-none-match").is_some_and(|tag| tag == ETAG) { 304 } else { 200 };
            let document = json!({ "name": "widget", "version": "1.4.2", "tags": ["cli", "café"], "stars": 1280 });
            Reply::json(status, &document).with("ETag", ETAG)
        }
        "/items" => {
            let (page, size, total) = (request.number("page", 1), request.number("per_page", 10), items().count());
            let link = |page, relation| format!("</items?page={page}&per_page={size}>; rel=\"{relation}\"");
            let next = if page * size < total { link(page + 1, "next") + ", " } else { String::new() };
            Reply::json(200, &items().skip((page - 1) * size).take(size).collect())
                .with("Link", &(next + &link(total.div_ceil(size), "last")))
                .with("X-Total-Count", &total.to_string())
        }
        "/echo" => Reply::json(200, &request.echo()),
        "/redirect" => {
            let code = request.number("code", 302);
            let location = match request.number("n", 1) {
                1 => request.query("to").unwrap_or_else(|| if code < 307 { "/json" } else { "/echo" }.to_owned()),
                hops => format!("/redirect?n={}&code={code}", hops - 1),
            };
            Reply::new(code, "text/plain", Vec::new()).with("Location", &location)
        }
        "/gzip" => Reply::new(200, "application/json", gzip(&items().collect::<Value>().to_string()))
            .with("Content-Encoding", "gzip"),
        "/mirror" => {
            let reply = Reply::new(200, "application/octet-stream", request.body.clone());
            request.url.query_pairs().fold(reply, |reply, (name, value)| reply.with(&name, &value))
        }
        "/archive.gz" => {
            let rows = items().map(|item| format!("{},{}\n", item["id"], item["points"]));
            Reply::new(200, "application/gzip", gzip(&rows.fold("id,points\n".to_owned(), |text, row| text + &row)))
        }
        "/bytes" => {
            Reply::new(200, "application/octet-stream", (0..251).cycle().take(request.number("n", 256)).collect())
        }
        "/flaky" => match request.headers.get("x-attempt").map_or(1, |attempt| attempt.parse().unwrap()) {
            attempt if attempt >= request.number("ok_at", 3) => Reply::json(200, &json!({ "attempt": attempt })),
            _ => Reply::json(503, &json!({ "error": "try again" })).with("Retry-After", "0"),
        },
        "/slow" => {
            let delay_ms = request.number("ms", 100);
            thread::sleep(Duration::from_millis(delay_ms as u64));
            Reply::json(200, &json!({ "waited": delay_ms }))
        }
        path => {
            let status = path.strip_prefix("/status/").map_or(404, |status| status.parse().unwrap());
            Reply::json(status, &json!({ "status": status }))
        }
    }
}
