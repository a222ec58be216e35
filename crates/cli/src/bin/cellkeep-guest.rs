//! The process that runs a pad's cells. Only an engine starts it.

fn main() -> std::process::ExitCode {
    cellkeep_guest::main(cellkeep_stdlib::Stdlib)
}
