//! Crash transparency: a program that is cut into cells, and killed between them, prints what it prints whole.

use std::time::Duration;

use cellkeep_engine::CellRequest;
use cellkeep_testkit::Sandbox;
use fastrand::Rng;

use super::succeed;
use crate::prove::round::{Case, Count, Round};

pub(crate) const FEATURES: &str = include_str!("../../../js/features.js");

pub(super) struct Program {
    pub(super) statements: Vec<String>,
}

impl Program {
    /// Sets up each feature under names of its own, and goes on to use it at random points after that.
    pub(super) fn generate(rng: &mut Rng) -> Self {
        let mut parts = FEATURES.split("// Feature");
        let mut statements = Vec::from_iter(parts.next().map(str::to_owned));
        let mut features = Vec::from_iter(parts);
        rng.shuffle(&mut features);
        let mut uses = Vec::new();
        let mut add = |text: &str, rng: &mut Rng| statements.push(text.replace("$n", &rng.u32(1..1000).to_string()));
        for (index, feature) in features.iter().enumerate() {
            let feature = format!("//{}", feature.replace("_$", &format!("_{index}")));
            let (setup, r#use) = feature.split_once("// Use\n").unwrap();
            add(setup, rng);
            uses.push(r#use.to_owned());
            (0..rng.usize(..3)).for_each(|_| add(&uses[rng.usize(..uses.len())], rng));
        }
        rng.shuffle(&mut uses);
        uses.iter().for_each(|r#use| add(r#use, rng));
        Self { statements }
    }
}

pub(in crate::prove) fn transparency(round: &mut Round<'_>) {
    let (sandbox, program) = (&**round.sandbox, Program::generate(&mut round.rng));
    let [whole, cut] = ["whole", "cut"].map(|kind| format!("{kind}-{}", round.seed));
    let expected = run(sandbox, &whole, &program.statements.concat());

    let (mut printed, mut rest) = (String::new(), &program.statements[..]);
    while let Some(cell) = rest.split_off(..round.rng.usize(1..12).min(rest.len())).filter(|cell| !cell.is_empty()) {
        let _case = Case(format!("the cell\n{}", cell.concat()));
        printed += &run(sandbox, &cut, &cell.concat());
        assert!(
            expected.starts_with(&printed),
            "the program prints something else after a kill:\n{printed}\n{expected}"
        );
        sandbox.crash(&["-p", &cut]);
        round.tally.add(Count::Kills, 1);
    }
    assert!(!printed.is_empty() && printed == expected);
    round.tally.add(Count::Programs, 1);
    round.tally.observe(&printed);
    [whole, cut].iter().for_each(|pad| drop(succeed(sandbox, &["rm", "-p", pad])));
}

fn run(sandbox: &Sandbox, pad: &str, code: &str) -> String {
    // The last expression is not awaited or shown in the middle of a program, so it must not be at the end of a cell.
    let mut request = CellRequest::new(format!("{code};undefined")).unwrap();
    request.limits.timeout = Duration::from_secs(30);
    let report = sandbox.pad(pad).client.run(request).unwrap();
    assert!(
        report.succeeded() && !report.truncated && report.stderr.is_empty(),
        "a cell failed: {:?}",
        (report.error, report.stderr)
    );
    report.stdout
}
