//! Finds where a value is written, for a fault that is found only after the file has been read.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::user_file;

/// The offset of a key at the top of the file.
pub fn key(source: &str, name: &str) -> Option<usize> {
    Some(user_file::parse(source).ok()?.get_ref().get(name)?.span().start)
}

/// The offset of the first string after `start` that `is_it` accepts, given the string's key and text.
pub fn text(source: &str, start: usize, is_it: impl Fn(&str, &str) -> bool) -> Option<usize> {
    let file = user_file::parse(source).ok()?;
    let mut unread: Vec<_> = entries(file.get_ref()).collect();
    let mut found = Vec::new();
    while let Some((key, value)) = unread.pop() {
        match value.get_ref() {
            DeValue::Table(table) => unread.extend(entries(table)),
            DeValue::Array(items) => unread.extend(items.iter().map(|item| (key, item))),
            DeValue::String(text) if is_it(key, text) => found.push(value.span().start),
            _ => {}
        }
    }
    found.into_iter().filter(|at| *at >= start).min()
}

fn entries<'a, 'i>(table: &'a DeTable<'i>) -> impl Iterator<Item = (&'a str, &'a Spanned<DeValue<'i>>)> {
    table.iter().map(|(key, value)| (&**key.get_ref(), value))
}

#[cfg(test)]
mod tests {
    use crate::manifest::{Catalog, Source};

    #[test]
    fn a_fault_names_the_line_of_its_value() {
        let rule = "[[rule]]\nstate = 'idle'\n";
        let files = [
            "format = 2 # here".to_owned(),
            format!("{rule}any = 'box'\nregion = 'Box' # here"),
            format!("{rule}any = 'a'\ndetail = {{ region = 'box', regex = 'a' }} # here"),
            format!("{rule}regex = [\n'a',\n\"\\\\s(\", # here\n]"),
            "[region.a]\nlast = 1\nwithin = 'box' # here".to_owned(),
            "[region.b]\nwithin = 'box' # here\n[region.a]\nwithin = 'b'".to_owned(),
            "[input]\ndraft = '(.*)'\nregion = 'box' # here".to_owned(),
        ];
        for text in files.map(|text| format!("agent = 'toy'\n{text}\n")) {
            let line = text.lines().position(|line| line.ends_with("# here")).unwrap() + 1;
            let faults = Catalog::only(&[Source { name: "toy".into(), bytes: text.clone().into() }]).faults;
            assert!(faults[0].starts_with(&format!("toy:{line}: ")), "{text}{faults:?}");
        }
    }
}
