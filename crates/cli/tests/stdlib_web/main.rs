//! The Web APIs, against a server that each test starts for itself.

mod server;

use std::fs;

use cellkeep_testkit::{Sandbox, run_scenarios, sandbox, until};
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value, json};

use crate::server::Server;

/// A sandbox that knows the server as `TEST_HTTP`, and has none of the network settings of whoever runs the tests.
fn sandbox_for(server: &Server) -> Sandbox {
    let mut sandbox = sandbox!();
    let proxies = ["http_proxy", "https_proxy", "all_proxy", "no_proxy"].map(|name| [name.into(), name.to_uppercase()]);
    let trust = ["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "NODE_TLS_REJECT_UNAUTHORIZED"];
    let names = proxies.into_iter().flatten().chain(trust.map(String::from));
    sandbox.environment.extend(names.map(|name| (name, "".into())));
    sandbox.environment.insert("TEST_HTTP".into(), server.url().into());
    sandbox
}

/// A server, and a pad whose `get` fetches from it.
fn start() -> (Server, Sandbox) {
    let server = Server::start(None);
    let sandbox = sandbox_for(&server);
    sandbox.ok("const get = (path, init) => fetch(process.env.TEST_HTTP + path, init)");
    (server, sandbox)
}

fn handles(sandbox: &Sandbox) -> Value {
    sandbox.json(&["status"])["handles"].clone()
}

fn until_nothing_is_open(server: &Server, sandbox: &Sandbox) {
    until("the connections and handles close", || server.connections() == 0 && handles(sandbox) == json!([]));
}

/// The status of a response, or the code or message of why there was none.
fn outcome(sandbox: &Sandbox, url: &str) -> String {
    sandbox.ok(&format!("fetch('{url}').then((r) => r.status, ({{ cause }}) => cause.code ?? cause.message)"))
}

#[test]
fn scenarios() {
    let server = Server::start(None);
    run_scenarios("tests/scenarios/web".as_ref(), || sandbox_for(&server));
}

#[test]
fn a_small_unread_body_holds_no_handle_and_survives_a_crash() {
    let (_server, sandbox) = start();
    sandbox.ok("const response = await get('/bytes?n=5000')");
    assert_eq!(handles(&sandbox), json!([]));
    sandbox.crash(&[]);
    let report = sandbox.cell("(await response.bytes()).length", &[]);
    assert_eq!((&report["result"], &report["notice"]), (&json!("5000"), &Value::Null));
}

#[test]
fn a_small_body_that_comes_late_is_kept_without_being_read() {
    let (server, sandbox) = start();
    sandbox.ok("const response = await get('/hold?begun&gate=late')");
    assert_eq!(handles(&sandbox), json!([format!("fetch GET {}/hold (cell 2)", server.url())]));
    server.release("late");
    until_nothing_is_open(&server, &sandbox);
    sandbox.run(&["stop"]);
    assert_eq!(sandbox.ok("response.json()"), "{ released: true }");
}

#[test]
fn a_crash_names_open_requests_fails_their_readers_and_repeats_none() {
    let (server, sandbox) = start();
    sandbox.ok("const large = await get('/bytes?n=30000000'), pending = get('/hold', { method: 'POST' })");
    until("both requests arrive", || server.targets().len() == 2);
    sandbox.crash(&[]);
    let report = sandbox.cell("[await pending.catch((e) => e.code), await large.text().catch((e) => 'failed')]", &[]);
    assert_eq!(report["result"], "[ 'ERR_HANDLE_LOST', 'failed' ]");
    let notice = report["notice"].as_str().unwrap();
    assert!(notice.contains("/bytes (cell 2)") && notice.contains("fetch POST"), "{notice}");
    until_nothing_is_open(&server, &sandbox);
    assert_eq!(server.targets().len(), 2);
}

#[test]
fn cancelling_a_cell_ends_its_requests() {
    let (server, sandbox) = start();
    sandbox.json(&["exec", "--detach", "const begun = await get('/hold?begun'); await get('/hold')"]);
    until("both requests arrive", || server.targets().len() == 2);
    sandbox.run(&["cancel"]);
    assert_eq!(sandbox.json(&["wait", "2"])["status"], "cancelled");
    until_nothing_is_open(&server, &sandbox);
    assert_eq!(sandbox.ok("begun.text().catch((error) => error.message)"), "'terminated'");
}

#[test]
fn a_body_outlives_a_cancelled_cell_that_was_reading_it() {
    let (server, sandbox) = start();
    sandbox.ok("const reader = (await get('/hold?begun&gate=g')).body.getReader(); await reader.read()");
    sandbox.json(&["exec", "--detach", "const rest = reader.read(); await get('/hold')"]);
    until("the cell is under way", || server.targets().len() == 2);
    sandbox.run(&["cancel"]);
    sandbox.run(&["wait", "3"]);
    server.release("g");
    let code = "const end = await reader.read(); [new TextDecoder().decode((await rest).value), end.done]";
    assert_eq!(sandbox.ok(code), "[ 'true}', true ]");
}

#[test]
fn every_way_to_end_a_request_closes_it() {
    let (server, sandbox) = start();
    sandbox.ok("await (await get('/bytes?n=4000000')).arrayBuffer();
        await (await get('/hold?begun')).body.cancel();
        for await (const _ of (await get('/hold?begun')).body) break;
        await get('/hold?begun', { method: 'HEAD' });
        await get('/redirect?n=2', { redirect: 'error' }).catch(() => {});
        await (await get('/cut')).text().catch(() => {});
        const controller = new AbortController();
        await get('/hold?begun', { signal: controller.signal });
        controller.abort();");
    assert_eq!(handles(&sandbox), json!([]));
    until_nothing_is_open(&server, &sandbox);
}

#[test]
fn a_large_body_that_nothing_can_read_is_closed_by_a_collection() {
    let (server, sandbox) = start();
    sandbox.ok("void (await get('/bytes?n=30000000'))");
    until("it is collected", || {
        sandbox.ok("for (let n = 0; n < 50; n++) { const cycle = [new ArrayBuffer(1e6)]; cycle.push(cycle); }");
        handles(&sandbox) == json!([])
    });
    until_nothing_is_open(&server, &sandbox);
}

#[test]
fn every_content_coding_is_undone_whole_or_fails() {
    let (_server, sandbox) = start();
    sandbox.ok("import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
        const long = require('crypto').randomBytes(1 << 20).toString('hex') + '.'.repeat(4 << 20);
        const read = async (coding, ...parts) => {
            const init = { method: 'POST', body: new Blob(parts) };
            return (await get(`/mirror?content-encoding=${coding}`, init)).text();
        }");
    for (code, wanted) in [
        ("read('gzip', gzipSync('one'), gzipSync(''), gzipSync(' two'), new Uint8Array(9))", "'one two'"),
        ("await read('gzip', gzipSync(long), gzipSync(long)) === long + long", "true"),
        ("read('gzip', gzipSync('padded'), new Uint8Array(1), new Uint8Array(4 << 20).fill(0x1f))", "'padded'"),
        ("read('X-GZIP', gzipSync('old'))", "'old'"),
        ("read('deflate', deflateSync('wrapped'))", "'wrapped'"),
        ("read('deflate', deflateRawSync('raw'))", "'raw'"),
        ("await read('gzip, br', brotliCompressSync(gzipSync(long), { params: { 1: 1 } })) === long", "true"),
        ("read('deflate&content-encoding=gzip', gzipSync(deflateSync('twice')))", "'twice'"),
        ("read('gzip')", "''"),
        ("read('identity', 'plain')", "'plain'"),
        ("read('gzip, unknown', 'as sent')", "'as sent'"),
        ("read('gzip', gzipSync(long).subarray(0, -9))", "'Z_BUF_ERROR'"),
        ("read('gzip', 'not gzip')", "'Z_DATA_ERROR'"),
        ("read(Array(6).fill('gzip'))", "'the response has more than 5 content codings'"),
    ] {
        let caught = format!("(async () => {code})().catch(({{ cause }}) => cause.code ?? cause.message)");
        assert_eq!(sandbox.ok(&caught), wanted, "{code}");
    }
}

#[test]
fn a_body_that_expands_hugely_is_decoded_only_as_it_is_read() {
    let (_server, sandbox) = start();
    let code = "const member = require('zlib').gzipSync(Buffer.alloc(4 << 20));
        const init = { method: 'POST', body: new Blob(Array(25).fill(member)) };
        let size = 0;
        for await (const piece of (await get('/mirror?content-encoding=gzip', init)).body) size += piece.length;
        size >> 20";
    let report = sandbox.cell(code, &["--memory", "32MiB"]);
    assert_eq!(report["result"], "100", "{report}");
}

#[test]
fn a_response_may_have_hundreds_of_headers() {
    let (_server, sandbox) = start();
    assert_eq!(
        sandbox.ok("(await get('/mirror?' + 'set-cookie=a&'.repeat(300))).headers.getSetCookie().length"),
        "300"
    );
}

#[test]
fn a_referrer_tells_only_what_its_policy_allows() {
    let (server, sandbox) = start();
    let (own, other) = (server.url(), "http://localhost".to_owned());
    for (origin, policy, wanted) in [
        (&own, "", format!("'{own}/page?key'")),
        (&other, "", format!("'{other}/'")),
        (&other, "unsafe-url", format!("'{other}/page?key'")),
        (&other, "same-origin", "null".into()),
        (&own, "no-referrer", "null".into()),
        (&"https://localhost".into(), "", "null".into()),
    ] {
        let referrer = origin.replace("//", "//me:secret@") + "/page?key#part";
        let init = format!("{{ referrer: '{referrer}', referrerPolicy: '{policy}' }}");
        assert_eq!(sandbox.ok(&format!("(await (await get('/echo', {init})).json()).headers.referer ?? null")), wanted);
    }
}

#[test]
fn a_refused_connection_fails_as_in_node() {
    // Bound, so that it is nobody else's, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    let (server, sandbox) = start();
    let error = &sandbox.cell(&format!("await fetch('http://{address}')"), &[])["error"];
    assert_eq!(error["name"], "TypeError");
    assert_eq!(error["message"], format!("fetch failed\ncaused by Error: connect ECONNREFUSED {address}"));
    let proxied = format!("process.env.http_proxy = '{address}'; await fetch('http://0.0.0.0:{}')", server.port);
    let error = &sandbox.cell(&proxied, &[])["error"];
    assert!(error["message"].as_str().unwrap().ends_with("or the proxy that the environment names"), "{error}");
}

#[test]
fn each_cell_uses_the_proxy_of_its_caller() {
    let ((server, mut sandbox), proxy) = (start(), Server::start(None));
    // This reaches the server too, but does not count as a loopback address.
    let url = format!("http://0.0.0.0:{}/echo", server.port);
    let counts_after = |sandbox: &Sandbox, url: &str| {
        assert_eq!(outcome(sandbox, url), "200");
        (server.targets().len(), proxy.targets().len())
    };
    assert_eq!(counts_after(&sandbox, &url), (1, 0));
    sandbox.environment.insert("HTTP_PROXY".into(), proxy.url().replace("//", "//me:secret@").into());
    assert_eq!(counts_after(&sandbox, &url), (1, 1));
    assert_eq!(counts_after(&sandbox, &format!("{}/echo", server.url())), (2, 1));
    let echo = format!("(await (await fetch('{url}')).json()).headers['proxy-authorization']");
    assert_eq!(sandbox.ok(&echo), "'Basic bWU6c2VjcmV0'");
    sandbox.ok("process.env.NO_PROXY = '0.0.0.0'");
    assert_eq!(counts_after(&sandbox, &url), (3, 2));
}

/// The settings of a server whose certificate is the sandbox's `roots/own.pem`.
fn own_tls(sandbox: &Sandbox) -> ServerConfig {
    let make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem \
        -out roots/own.pem -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    fs::create_dir(sandbox.path("roots")).unwrap();
    let made = sandbox.program("sh").args(["-c", make]).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    let certificate = CertificateDer::from_pem_file(sandbox.path("roots/own.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(sandbox.path("key.pem")).unwrap();
    let tls =
        ServerConfig::builder_with_provider(default_provider().into()).with_safe_default_protocol_versions().unwrap();
    tls.with_no_client_auth().with_single_cert(vec![certificate], key).unwrap()
}

#[test]
fn node_https_verifies_as_its_options_say_and_speaks_http_1() {
    let (_, sandbox) = start();
    // The server would take HTTP/2, and could not speak it.
    let mut tls = own_tls(&sandbox);
    tls.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    let url = format!("https://127.0.0.1:{}/json", Server::start(Some(tls)).port);
    sandbox.ok(&format!(
        "const https = require('https'), status = (options) => new Promise((resolve) =>
            https.get('{url}', options, (got) => resolve(got.resume().statusCode)).on('error', (e) => resolve(e.code)))"
    ));
    fs::write(sandbox.path("as-got-does.cjs"), "exports.checkServerIdentity = require('tls').checkServerIdentity")
        .unwrap();
    let refused = "'UNABLE_TO_VERIFY_LEAF_SIGNATURE'";
    for (code, wanted) in [
        ("status({ rejectUnauthorized: false })", "200"),
        ("status({})", refused),
        ("https.globalAgent = new https.Agent({ rejectUnauthorized: false }); status({})", "200"),
        ("status({ agent: false })", refused),
        ("https.globalAgent = new https.Agent(); process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0'; status({})", "200"),
        ("status({ rejectUnauthorized: true })", refused),
        ("process.env.NODE_EXTRA_CA_CERTS = 'roots/own.pem'; status({ rejectUnauthorized: true })", "200"),
        ("status(require('./as-got-does.cjs'))", "200"),
        ("status({ checkServerIdentity() {} }).catch((error) => error.code)", "'ERR_NOT_SUPPORTED'"),
    ] {
        assert_eq!(sandbox.ok(code), wanted, "{code}");
    }
}

#[test]
fn a_signal_ends_a_node_request_that_is_under_way() {
    let (server, sandbox) = start();
    sandbox.ok("const { once } = require('events'), controller = new AbortController(), { signal } = controller;
        const requests = ['/hold', '/hold?begun'].map((path) => require('http').get(process.env.TEST_HTTP + path, { signal }));
        const names = [];
        for (const request of requests) request.on('error', (error) => names.push(error.name));
        await once(requests[1], 'response');");
    sandbox.ok("controller.abort()");
    assert_eq!(sandbox.ok("names"), "[ 'AbortError', 'AbortError' ]");
    until_nothing_is_open(&server, &sandbox);
}

#[test]
fn tls_trusts_only_what_the_caller_trusts() {
    let (_, mut sandbox) = start();
    let port = Server::start(Some(own_tls(&sandbox))).port;

    for (variable, value, host, wanted) in [
        ("NODE_EXTRA_CA_CERTS", "roots/own.pem", "127.0.0.1", "200"),
        ("NODE_EXTRA_CA_CERTS", "", "127.0.0.1", "UNABLE_TO_VERIFY_LEAF_SIGNATURE"),
        ("SSL_CERT_FILE", "roots/own.pem", "127.0.0.1", "200"),
        ("SSL_CERT_FILE", "roots/own.pem", "localhost", "ERR_TLS_CERT_ALTNAME_INVALID"),
        ("SSL_CERT_FILE", "missing.pem", "127.0.0.1", "cannot read the certificates in SSL_CERT_FILE"),
        ("SSL_CERT_DIR", "roots", "127.0.0.1", "200"),
        ("NODE_TLS_REJECT_UNAUTHORIZED", "0", "127.0.0.1", "200"),
    ] {
        sandbox.environment.insert(variable.into(), value.into());
        let got = outcome(&sandbox, &format!("https://{host}:{port}/json"));
        assert!(got.trim_start_matches('\'').starts_with(wanted), "{variable}={value}: {got}");
        sandbox.environment.insert(variable.into(), "".into());
    }
}

#[test]
fn a_timeout_signal_holds_no_handle_and_fires_after_a_crash() {
    let sandbox = sandbox!();
    sandbox.ok("const far = AbortSignal.timeout(1e9), near = AbortSignal.timeout(300)");
    assert_eq!(handles(&sandbox), json!([]));
    sandbox.crash(&[]);
    let code =
        "if (!near.aborted) await new Promise((resolve) => (near.onabort = resolve)); [near.reason.name, far.aborted]";
    assert_eq!(sandbox.ok(code), "[ 'TimeoutError', false ]");
}

#[test]
fn a_compression_stream_is_no_handle_and_goes_on_after_a_crash() {
    let sandbox = sandbox!();
    sandbox.ok("const gzip = (...chunks) => ReadableStream.from(chunks).pipeThrough(new CompressionStream('gzip'));
        await Array.fromAsync(gzip('whole'));
        await Array.fromAsync(gzip('then no bytes', 1)).catch(() => {});
        for await (const _ of gzip('left', 'early')) break;");
    assert_eq!(handles(&sandbox), json!([]));
    sandbox.ok("const { readable, writable } = new CompressionStream('gzip'), writer = writable.getWriter();
        const unpacked = new Response(readable.pipeThrough(new DecompressionStream('gzip'))).text();
        await writer.write('half')");
    assert_eq!(handles(&sandbox), json!([]));
    sandbox.crash(&[]);
    let report = sandbox.cell("await writer.write(' and half'); await writer.close(); await unpacked", &[]);
    assert_eq!(json!([report["result"], report["notice"]]), json!(["'half and half'", null]), "{report}");
}

#[test]
fn structured_clone_copies_any_depth() {
    let code = "let list = null, depth = 0; for (let n = 0; n < 50_000; n++) list = { list };
        for (let link = structuredClone(list); link; link = link.list) depth++; depth";
    assert_eq!(sandbox!().ok(code), "50000");
}
