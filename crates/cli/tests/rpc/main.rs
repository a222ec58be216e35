//! `cellkeep rpc`, and what cells can ask of their host.

mod in_process;
mod jobs;
mod requests;
mod tools;

use std::io::Write;

use cellkeep_testkit::{Running, Sandbox};
use serde_json::{Value, json};

/// Code that never ends by itself.
const FOREVER: &str = "await new Promise((resolve) => setTimeout(resolve, 1e9))";

struct Rpc(Running);

impl Rpc {
    fn start(sandbox: &Sandbox) -> Self {
        Self(sandbox.start(&["rpc"]))
    }

    fn write(&mut self, line: impl std::fmt::Display) {
        self.0.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    fn send(&mut self, id: u64, method: &str, params: Value) {
        self.write(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
    }

    #[track_caller]
    fn next(&mut self) -> Value {
        serde_json::from_str(&self.0.line()).unwrap()
    }

    /// The parameters of the notifications before the next response, and that response.
    #[track_caller]
    fn until_response(&mut self) -> (Vec<Value>, Value) {
        let mut notifications = Vec::new();
        loop {
            match self.next() {
                response if response["method"].is_null() => return (notifications, response),
                mut notification => notifications.push(notification["params"].take()),
            }
        }
    }

    #[track_caller]
    fn result(&mut self) -> Value {
        let (_, mut response) = self.until_response();
        assert!(response["error"].is_null(), "{response}");
        response["result"].take()
    }

    #[track_caller]
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(0, method, params);
        self.result()
    }

    /// The code and message of a request that must fail.
    #[track_caller]
    fn refusal(&mut self, method: &str, params: Value) -> String {
        self.send(0, method, params);
        let error = &self.next()["error"];
        format!("{} {}", error["code"], error["message"].as_str().unwrap())
    }

    #[track_caller]
    fn exec(&mut self, code: &str) -> Value {
        self.call("exec", json!({ "code": code }))
    }
}

#[track_caller]
fn assert_has(text: impl std::fmt::Display, part: &str) {
    assert!(text.to_string().contains(part), "{part:?} is not in {text}");
}
