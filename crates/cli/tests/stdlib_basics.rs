//! Buffers, events, streams, utilities and printing.

use cellkeep_testkit::{run_cases, run_scenarios, sandbox};

#[test]
fn scenarios_print_what_node_prints() {
    run_scenarios("tests/scenarios/basics".as_ref(), || sandbox!());
}

#[test]
fn cases() {
    run_cases("tests/cases/basics.toml".as_ref(), || sandbox!());
}
