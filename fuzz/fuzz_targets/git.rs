//! Whatever files are called and hold, git's list of changes names them, and the review page reads its patch alike.
#![no_main]

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use zentry_fuzz::diff::Diff;
use zentry_git::{Checkout, Shadow};

/// Each file is its name, a NUL and its content, and ends with a byte 1.
fn files(bytes: &[u8]) -> BTreeMap<&[u8], &[u8]> {
    let all = bytes.split(|byte| *byte == 1).filter_map(|file| {
        let (name, content) = file.split_at(file.iter().position(|byte| *byte == 0)?);
        Some((name, &content[1..]))
    });
    // Git keeps some names for itself, and a `/` could lead out of the folder.
    let is_ordinary = |name: &[u8]| {
        let is_gits = name.windows(3).any(|part| part.eq_ignore_ascii_case(b"git"));
        (1..200).contains(&name.len()) && !name.contains(&b'/') && !is_gits && name != b"." && name != b".."
    };
    all.filter(|(name, _)| is_ordinary(name)).take(4).collect()
}

// A byte 2 parts the files before from those after.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut states = bytes.split(|byte| *byte == 2).map(files);
    let (Some(before), Some(after)) = (states.next(), states.next()) else { return };
    let all: BTreeSet<&[u8]> = before.keys().chain(after.keys()).copied().collect();
    let shown = |name: &&[u8]| String::from_utf8_lossy(name).into_owned();
    let changed = all.iter().filter(|name| before.get(*name) != after.get(*name));
    let changed: BTreeSet<String> = changed.map(shown).collect();
    // Names that are not UTF-8 can look the same.
    if changed.is_empty() || BTreeSet::from_iter(all.iter().map(shown)).len() < all.len() {
        return;
    }

    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("shop");
    assert!(Command::new("git").args(["init", "-q", "--template="]).arg(&root).status().unwrap().success());
    let shadow = Shadow::open(&folder.path().join("store"), &Checkout::find(&root).unwrap().unwrap()).unwrap();
    let [from, to] = [&before, &after].map(|files| {
        for name in &all {
            let path = root.join(OsStr::from_bytes(name));
            fs::remove_file(&path).ok();
            files.get(name).into_iter().for_each(|content| fs::write(&path, content).unwrap());
        }
        shadow.load(&shadow.save(&shadow.snapshot().unwrap()).unwrap()).unwrap()
    });
    let diff = shadow.diff(&from, &to).unwrap();
    let named = diff.files.iter().flat_map(|file| file.from.iter().chain([&file.path]));
    assert_eq!(named.cloned().collect::<BTreeSet<_>>(), changed);

    let count = |lines: Option<u32>| lines.unwrap_or(0) as usize;
    let listed = diff.files.iter().map(|file| (file.path.clone(), count(file.added), count(file.removed)));
    let read = Diff::parse(&diff.patch, &[]).files.into_iter().map(|file| (file.path, file.added, file.removed));
    assert_eq!(BTreeSet::from_iter(read), BTreeSet::from_iter(listed), "{}", diff.patch);
});
