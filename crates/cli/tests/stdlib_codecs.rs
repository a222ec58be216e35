//! `node:crypto`, `node:zlib`, `crypto.subtle` and `Intl`, with SIGKILL between cells.

use cellkeep_testkit::{run_cases, run_scenarios, sandbox};

#[test]
fn codec_scenarios() {
    run_scenarios("tests/scenarios/codecs".as_ref(), || sandbox!());
}

#[test]
fn codec_cases() {
    run_cases("tests/cases/codecs.toml".as_ref(), || sandbox!());
}

#[test]
fn intl_scenarios() {
    run_scenarios("tests/scenarios/intl".as_ref(), || sandbox!());
}

#[test]
fn intl_cases() {
    run_cases("tests/cases/intl.toml".as_ref(), || sandbox!());
}
