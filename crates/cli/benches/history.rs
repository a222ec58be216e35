//! What history costs: forks, rewinds, a long life, dropped data and many pads. It prints a table.

use std::time::Duration;

use bytesize::ByteSize;
use cellkeep_engine::CellNumber;
use cellkeep_testkit::{Sandbox, median, rows, sandbox, until};

fn store_bytes(sandbox: &Sandbox) -> u64 {
    let output = sandbox.program("du").args(["-sB1", "../store/pads"]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

fn forks_and_rewinds(count: u64) {
    let sandbox = sandbox!();
    let mut pad = sandbox.pad("trunk");
    pad.ok(&rows(count));
    pad.ok("rows[0].score++");
    let before = store_bytes(&sandbox);
    let fork = median(15, |index| drop(pad.client.fork(format!("fork-{index}").parse().unwrap(), None).unwrap()));
    println!("{count} rows: fork {fork:.1?}, which adds {}", ByteSize((store_bytes(&sandbox) - before) / 15));
    let rewind = median(15, |_| {
        pad.client.rewind(CellNumber(1)).unwrap();
        pad.ok("rows[0].score++");
    });
    println!("{count} rows: rewind and the next cell {rewind:.1?}");
}

fn long_life() {
    let sandbox = sandbox!();
    let (mut pad, mut done) = (sandbox.pad("long"), 0);
    pad.ok("let n = 0");
    for cells in [100, 50_000] {
        (done..cells).for_each(|_| drop(pad.ok("console.log(n = n + 1)")));
        done = cells;
        let wake = |_| {
            pad.client.stop().unwrap();
            median(1, |_| drop(pad.ok("n")))
        };
        let mut wakes: Vec<Duration> = (0..21).map(wake).collect();
        wakes.sort();
        println!("after {cells} cells: {} on disk, wakes in {:.1?}", ByteSize(store_bytes(&sandbox)), wakes[10]);
    }
}

fn dropped_data() {
    let sandbox = sandbox!();
    let mut pad = sandbox.pad("drop");
    pad.ok("1");
    let guest = pad.client.status().unwrap().guest_pid.unwrap();
    let (before, memory) = (store_bytes(&sandbox), Sandbox::resident_bytes(guest));
    pad.ok(&format!("{}; rows = null", rows(1_400_000)));
    let [added, before, after] = [store_bytes(&sandbox) - before, memory, Sandbox::resident_bytes(guest)].map(ByteSize);
    println!("building 500 MB and dropping it adds {added}; the guest goes from {before} to {after}");

    pad.ok(&rows(1_000_000));
    let loaded = store_bytes(&sandbox);
    pad.ok("rows = null");
    (0..110).for_each(|_| drop(pad.ok("1")));
    until("the pad shrinks", || store_bytes(&sandbox) < loaded / 2);
    pad.client.stop().unwrap();
    println!(
        "a million rows take {}, and {} once dropped and expired",
        ByteSize(loaded),
        ByteSize(store_bytes(&sandbox))
    );
}

fn many_pads() {
    let sandbox = sandbox!();
    for index in 0..1000 {
        let mut pad = sandbox.pad(&format!("pad-{index}"));
        pad.ok("const greet = (name: string) => `Hello, ${name}`; console.log(greet('pad'))");
        pad.client.stop().unwrap();
    }
    let list = median(3, |_| assert!(sandbox.run(&["ls"]).status.success()));
    let (each, processes) = (ByteSize(store_bytes(&sandbox) / 1000), sandbox.processes().len());
    println!("1000 sleeping pads: {each} each, {processes} processes, listed in {list:.0?}");
}

fn main() {
    [100, 1_000_000].into_iter().for_each(forks_and_rewinds);
    long_life();
    dropped_data();
    many_pads();
}
