//! A store of each format version opens, whole, in this release.
//!
//! A fixture has no guest executable, which is too large to keep. So its heap is read back chunk by
//! chunk, and the messages that such a guest speaks are held still by the tests of `cellkeep-protocol`.

use std::sync::Arc;

use cellkeep_engine::disk::RealDisk;
use cellkeep_snapshot::{CheckpointStore, LogStore};
use cellkeep_testkit::sandbox;
use serde_json::json;

#[test]
fn version_1() {
    let sandbox = sandbox!();
    let archive = std::path::absolute("tests/fixtures/store-1.tar.gz").unwrap();
    assert!(sandbox.program("tar").arg("-xzf").arg(archive).arg("-C").arg(sandbox.root()).status().unwrap().success());

    let history = sandbox.json(&["history", "-p", "old"]);
    assert_eq!(json!([history[0]["cell"], history[1]["status"], history[2]["id"]]), json!([10, "error", "last"]));
    let report =
        sandbox.cell("console.log('é', next()); console.error('warned'); [next()]", &["-p", "old", "--id", "last"]);
    assert_eq!(
        json!([report["cell"], report["result"], report["stdout"], report["stderr"]]),
        json!([12, "[ 2 ]", "é 1\n", "warned\n"])
    );
    assert!(sandbox.said(&["wait", "-p", "old", "1"]).1.contains("expired"));
    sandbox.run(&["stop", "-p", "old"]);

    let store = LogStore::open(Arc::new(RealDisk), &sandbox.home.join("pads/old/state")).unwrap();
    let mut heap = crc32fast::Hasher::new();
    store.chunk_reader().read(store.current(), 0..u32::MAX, &mut |_, bytes| heap.update(bytes)).unwrap();
    assert_eq!(heap.finalize(), 1_601_305_484, "the CRC-32 of the heap when the fixture was made");

    assert_eq!(sandbox.said(&["job", "output", "old"]), (0, "out\nerr\n".into()));
    assert_eq!(sandbox.json(&["job", "status", "old"])["exit_code"], 3);
    let problems = sandbox.json(&["check"])["problems"].clone();
    assert!(
        problems.as_array().unwrap().len() == 1 && problems[0].as_str().unwrap().contains("cellkeep-guest"),
        "{problems}"
    );
}
