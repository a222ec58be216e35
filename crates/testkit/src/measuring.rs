//! What benchmarks share.

use std::time::{Duration, Instant};

use cellkeep_engine::CellRequest;
use cellkeep_lifecycle::{Executables, Home, PadClient};

use crate::Sandbox;

/// A cell that makes `rows`, of about 400 bytes each.
pub fn rows(count: u64) -> String {
    let row = r#"({ id: i, name: "user-" + i, tags: ["t" + (i % 7), "g" + (i % 13)], score: i % 1000 })"#;
    format!("const rows = Array.from({{ length: {count} }}, (_, i) => {row})")
}

/// The median time of that many runs. Each is given its number.
pub fn median(runs: usize, mut run: impl FnMut(usize)) -> Duration {
    let time = |index| {
        let start = Instant::now();
        run(index);
        start.elapsed()
    };
    let mut times: Vec<_> = (0..runs).map(time).collect();
    times.sort();
    times[runs / 2]
}

/// A pad in a sandbox, driven through the Rust API.
#[derive(Debug)]
pub struct Pad {
    /// Its client.
    pub client: PadClient,
}

impl Pad {
    /// The result of a cell that must end well, or `""`.
    #[track_caller]
    pub fn ok(&mut self, code: &str) -> String {
        let report = self.client.run(CellRequest::new(code).unwrap()).unwrap();
        assert!(report.succeeded(), "{code}: {report:?}");
        report.result.unwrap_or_default()
    }
}

impl Sandbox {
    /// The store, for clients in this process.
    pub fn store(&self) -> Home {
        Home::new(&self.home, Executables::in_folder(self.executable.parent().unwrap())).unwrap()
    }

    /// A client of that pad in this process.
    pub fn pad(&self, name: &str) -> Pad {
        Pad { client: PadClient::new(self.store(), name.parse().unwrap()) }
    }

    /// The memory of a process that is not backed by a file.
    pub fn resident_bytes(pid: u32) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        let kibibytes = status
            .lines()
            .find_map(|line| line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok());
        kibibytes.unwrap() << 10
    }
}
