//! An executable's functions, and patterns that find them again in a later build.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

/// A line of LLD's map: an address, three more numbers, an object file, and the section of one function.
static FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?m)^ *(?<address>[0-9a-f]+) +\w+ +[1-9a-f]\w* +\d+ .*[/(](?<unit>\w+)-[^/(]*:\((?<section>\.text\..+)\)$",
    )
    .unwrap()
});

/// What a compiler adds to a name.
static SUFFIX: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\.(llvm|part|constprop|isra)\..*").unwrap());

/// The hash that ends a Rust name, or a crate's within one.
static HASH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"17h[0-9a-f]{16}E.*|Cs[0-9A-Za-z]{9,11}_").unwrap());

/// Two ways for a linker script to name a function.
#[derive(Debug)]
struct Patterns {
    /// Good until the toolchain, a version or one of its types changes.
    exact: String,
    /// It may also match the other copies of a generic function in the same crate.
    lasting: String,
}

#[derive(Debug)]
pub(super) struct Functions {
    by_address: BTreeMap<u64, Patterns>,
    /// Addresses, in order of their calls.
    calls: Vec<u64>,
}

impl Functions {
    pub(super) fn from_map(map: &str) -> Self {
        let functions = FUNCTION.captures_iter(map).map(|found| {
            let section = &*SUFFIX.replace(&found["section"], "*");
            let files = if section.contains("._ZN") { format!("*{}-*", &found["unit"]) } else { "*".into() };
            let [exact, lasting] = [section, &HASH.replace_all(section, "*")].map(|name| format!("{files}({name})"));
            (u64::from_str_radix(&found["address"], 16).unwrap(), Patterns { exact, lasting })
        });
        let by_address = BTreeMap::from_iter(functions);
        assert!(!by_address.is_empty(), "the map is not LLD's");
        Self { by_address, calls: Vec::new() }
    }

    pub(super) fn addresses(&self) -> impl Iterator<Item = u64> {
        self.by_address.keys().copied()
    }

    pub(super) fn note_call(&mut self, address: u64) {
        self.calls.push(address);
    }

    /// Patterns for the functions that were called. Those that match others as well come last, to catch what has been renamed.
    pub(super) fn patterns(&self) -> Vec<&str> {
        let calls = HashSet::<_>::from_iter(&self.calls);
        let uncalled = self.by_address.iter().filter(|(address, _)| !calls.contains(address));
        let too_wide = HashSet::<_>::from_iter(uncalled.map(|(_, function)| &function.lasting));
        let called = self.calls.iter().map(|address| &self.by_address[address]);
        let narrow =
            called.clone().map(|Patterns { exact, lasting }| if too_wide.contains(lasting) { exact } else { lasting });
        let mut listed = HashSet::new();
        narrow
            .chain(called.map(|function| &function.lasting))
            .map(String::as_str)
            .filter(|&line| listed.insert(line))
            .collect()
    }
}
