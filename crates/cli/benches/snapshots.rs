//! What `export` and `import` cost, and how soon a flush follows a cell. It prints a table.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use cellkeep_lifecycle::{Attempt, AttemptEventKind, DEFAULT_ENV_PREFIX, Task};
use cellkeep_testkit::{Sandbox, median, rows, sandbox, until};

const FLUSHES: u32 = 10;

fn export_and_import(count: u64) {
    let sandbox = sandbox!();
    sandbox.ok("1");
    let build = median(1, |_| drop(sandbox.ok(&rows(count))));
    let travel = |arguments: &[&str]| assert_eq!(sandbox.json(arguments)["failed"], serde_json::json!([]));
    let export = median(5, |_| travel(&["export", "rows.json"]));
    let import = median(5, |index| travel(&["import", "-p", &format!("copy-{index}"), "rows.json"]));
    let [build, export, import] = [build, export, import].map(|time| time.as_millis());
    println!("{count} rows: build {build} ms, export {export} ms, import into a new pad {import} ms");
}

/// What a pad does between a cell and its flush.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Load {
    Idle,
    /// The next cell never yields.
    Spinning,
    /// Another client sends cells without a pause.
    Streaming,
}

/// How long after a cell's result the first flush with its variable began, and how long after it that was on disk.
fn flush_delays(sandbox: &Sandbox, task: &Task, load: Load, variable: &str) -> [u64; 2] {
    sandbox.ok(&format!("const {variable} = 1"));
    let answered_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    if load == Load::Spinning {
        sandbox.cell("for (;;);", &["--detach"]);
    }
    let (client, mut times) = (sandbox.pad(task.pad_name().as_str()).client, None);
    until("the flush", || {
        std::thread::sleep(Duration::from_millis(20));
        times = client.attempt_events().unwrap().into_iter().find_map(|event| match event.kind {
            AttemptEventKind::Flush { variables, started_ms }
                if variables.saved.iter().any(|name| name == variable) =>
            {
                Some([started_ms, event.time_ms])
            }
            _ => None,
        });
        times.is_some()
    });
    if load == Load::Spinning {
        sandbox.run(&["cancel"]);
    }
    times.unwrap().map(|time_ms| time_ms.saturating_sub(answered_ms))
}

fn flushes(count: u64, load: Load) {
    let mut sandbox = sandbox!();
    let task = Task::new("bench".parse().unwrap(), &sandbox.path("artifacts")).unwrap();
    for (name, value) in Attempt::new(task.clone(), 0, DEFAULT_ENV_PREFIX, None).variables() {
        sandbox.environment.insert(name, value.unwrap_or_default());
    }
    sandbox.ok(&rows(count));
    let is_streaming = AtomicBool::new(load == Load::Streaming);
    let delays = std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut pad = sandbox.pad(task.pad_name().as_str());
            while is_streaming.load(Ordering::Relaxed) {
                pad.ok("rows[0].score++");
            }
        });
        // The first cells come just after a flush, which is the worst time, and the others all through the period.
        let measure = |index| {
            std::thread::sleep(Duration::from_secs(1) * index / FLUSHES);
            flush_delays(&sandbox, &task, load, &format!("mark{index}"))
        };
        let delays: Vec<_> = (0..FLUSHES).map(measure).collect();
        is_streaming.store(false, Ordering::Relaxed);
        delays
    });
    let [started, ended] = [0, 1].map(|column| delays.iter().map(|delay| delay[column]).max().unwrap());
    println!(
        "{count} rows, {load:?}: the slowest of {FLUSHES} flushes starts after {started} ms, and ends after {ended} ms"
    );
}

fn main() {
    [1, 20_000, 200_000].into_iter().for_each(export_and_import);
    [Load::Idle, Load::Spinning, Load::Streaming].into_iter().for_each(|load| flushes(1000, load));
    flushes(200_000, Load::Streaming);
}
