//! Which parts of a crate import which. A part is a top-level module, or one folder of `features`.

use std::collections::{BTreeMap, BTreeSet};
use std::{fmt, fs};

use super::source::{self, Module};

pub struct Graph(pub BTreeMap<String, BTreeSet<String>>);

impl Graph {
    pub fn of(modules: &[Module]) -> Self {
        let is_module = |name: &String| modules.iter().any(|module| module.name == *name);
        let part_of = |path: &str| {
            let segments: Vec<&str> = path.split("::").collect();
            let depth = if segments.get(1) == Some(&"features") { 3 } else { 2 };
            let prefixes = (1..=depth.min(segments.len())).rev().map(|length| segments[..length].join("::"));
            let module = prefixes.into_iter().find(is_module)?;
            Some(module.strip_prefix("crate::").unwrap_or("main").replace("::", "/"))
        };
        let mut imports = BTreeMap::<String, BTreeSet<String>>::new();
        for module in modules {
            let part = part_of(&module.name).unwrap();
            let others = module.paths.iter().filter_map(|path| part_of(path)).filter(|other| *other != part);
            imports.entry(part.clone()).or_default().extend(others);
        }
        Self(imports)
    }

    /// A chain of imports that ends where it began.
    pub fn cycle(&self) -> Option<Vec<&str>> {
        self.0.keys().find_map(|part| self.chain(part, part, &mut BTreeSet::new()))
    }

    /// A chain of one import or more.
    pub fn chain<'a>(&'a self, from: &'a str, to: &str, seen: &mut BTreeSet<&'a str>) -> Option<Vec<&'a str>> {
        let rest = self.0[from].iter().find_map(|next| match next == to {
            true => Some(vec![next.as_str()]),
            false => seen.insert(next).then(|| self.chain(next, to, seen))?,
        })?;
        Some([vec![from], rest].concat())
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |(part, imports): (&String, &BTreeSet<String>)| {
            writeln!(f, "{part} ->{}", imports.iter().flat_map(|import| [" ", import]).collect::<String>())
        };
        self.0.iter().try_for_each(line)
    }
}

fn made_up(one: &str) -> Graph {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("main.rs", "mod api; mod features; mod state; fn main() { api::run() }"),
        ("api.rs", "use crate::{features::{two, one::{self, X}}, state::*};"),
        ("state.rs", "/// crate::api\nconst S: &str = \"crate::api\"; #[cfg(test)] mod tests { use crate::api; }"),
        ("features/mod.rs", "pub mod one; pub mod two;"),
        ("features/one/mod.rs", "mod inner; pub(in crate::features) struct X;"),
        ("features/one/inner.rs", one),
        ("features/two.rs", "mod inline { fn f() { super::super::one::g() } }"),
    ];
    fs::create_dir_all(folder.path().join("features/one")).unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    Graph::of(&source::modules(&folder.path().join("main.rs")))
}

#[test]
fn only_code_outside_tests_makes_an_edge() {
    let graph = made_up("use super::X;");
    let expected = "api -> features/one features/two state\nfeatures ->\nfeatures/one ->\n\
                    features/two -> features/one\nmain -> api\nstate ->\n";
    assert_eq!(graph.to_string(), expected);
    assert_eq!(graph.cycle(), None);
}

#[test]
fn a_cycle_is_found_however_it_is_spelled() {
    for back in
        ["use super::super::two::Y;", "use crate::{state, features::two};", "fn f() { m!(crate::features::two::g()) }"]
    {
        assert_eq!(made_up(back).cycle().unwrap(), ["features/one", "features/two", "features/one"], "{back}");
    }
    assert_eq!(made_up("use crate::api as up;").cycle().unwrap(), ["api", "features/one", "api"]);
}
