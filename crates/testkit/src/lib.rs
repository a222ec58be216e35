//! Drives the `cellkeep` executables as a user would, in a store and a folder of their own.
//! Everything here panics when the product does not do as expected.

mod cases;
mod measuring;
mod sandbox;
mod scenarios;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

pub use crate::cases::run_cases;
pub use crate::measuring::{Pad, median, rows};
pub use crate::sandbox::{Running, Sandbox};
pub use crate::scenarios::run_scenarios;

/// A [`Sandbox`] for the `cellkeep` that Cargo built for this test or benchmark.
#[macro_export]
macro_rules! sandbox {
    () => {
        $crate::Sandbox::new(env!("CARGO_BIN_EXE_cellkeep").as_ref())
    };
}

/// Waits for something that another process brings about. The limit only keeps a failure from hanging.
#[track_caller]
pub fn until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened: {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Runs every check, or those whose names hold `$CELLKEEP_TEST_ONLY`, and then names all that failed.
fn run_all<T>(checks: impl IntoIterator<Item = (String, T)>, run: impl Fn(&T)) {
    let only = std::env::var("CELLKEEP_TEST_ONLY").unwrap_or_default();
    let checks: Vec<_> = checks.into_iter().collect();
    assert!(!checks.is_empty(), "there is nothing to check");
    let fails =
        |(name, check): &&(String, T)| name.contains(&only) && catch_unwind(AssertUnwindSafe(|| run(check))).is_err();
    let failed: Vec<_> = checks.iter().filter(fails).map(|(name, _)| name).collect();
    assert!(failed.is_empty(), "these failed: {failed:?}");
}
