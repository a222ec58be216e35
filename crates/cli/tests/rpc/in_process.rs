//! Tools lent straight to an engine, with no keeper.

use std::sync::Arc;

use cellkeep_disk::RealDisk;
use cellkeep_engine::{CellRequest, Engine, GuestLibrary, HostTools, Reply, Retention, ToolCall, ToolDescription};
use cellkeep_testkit::{Sandbox, sandbox, until};
use serde_json::{Value, json};

use crate::assert_has;

struct Tools;

impl HostTools for Tools {
    fn describe(&self, reply: Reply<Vec<ToolDescription>>) {
        reply.send(Ok(Vec::new()));
    }

    fn call(&self, call: ToolCall, reply: Reply<Value>) {
        assert!(call.name != "panic", "as the cell asked");
        reply.send(Ok(json!([call.cell, call.input])));
    }
}

fn open(sandbox: &Sandbox) -> Engine {
    let guests = GuestLibrary::new(&sandbox.home.join("guests"), &sandbox.executable.with_file_name("cellkeep-guest"));
    let (guests, folder) = (guests.unwrap(), sandbox.home.join("pads/own"));
    guests.create_pad(&folder).unwrap();
    Engine::open(Arc::new(RealDisk), &folder, Arc::new(guests)).unwrap()
}

fn run(engine: &Engine, code: &str) -> String {
    let report = engine.run_with_tools(CellRequest::new(code).unwrap(), Arc::new(Tools)).unwrap();
    report.error.map_or(report.result.unwrap_or_default(), |error| error.message)
}

#[test]
fn a_tool_that_panics_fails_its_own_call_only() {
    let sandbox = sandbox!();
    let engine = open(&sandbox);
    assert_has(run(&engine, "await tools.panic()"), "without an answer");
    assert_eq!(run(&engine, "await tools.echo('x')"), "[ 2, 'x' ]");
    assert_has(run(&engine, "await jobs.start('true')"), "jobs need a keeper");
}

#[test]
fn records_expire_with_their_cells() {
    let sandbox = sandbox!();
    let engine = open(&sandbox);
    engine.set_retention(Retention { cells: 2, ..Retention::default() });
    until("the first cell's record is removed", || {
        run(&engine, "void (await tools.echo('x'.repeat(300_000)))");
        engine.calls(None).unwrap()[0].call > 1
    });
    assert_eq!(engine.calls(Some(engine.activity().last_cell)).unwrap().len(), 1);
}
