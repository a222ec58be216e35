//! Development tasks. The house rules are in `tests/tidy.rs`.
