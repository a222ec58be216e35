//! Buffers, events, streams and utilities, against what Node 22 prints.

use cellkeep_testkit::{run_scenarios, sandbox};

#[test]
fn scenarios() {
    run_scenarios("tests/scenarios/basics".as_ref(), || sandbox!());
}
