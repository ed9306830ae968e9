//! The user's manifest files.

use std::path::{Path, PathBuf};

use zentry_engine::manifest::{Catalog, Source};
use zentry_engine::user_file::{Fault, MAX_SIZE};
use zentry_platform::{files, paths};

/// The `*.toml` files in a folder, in the order that they merge. Editors' hidden lock files are left out.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let is_manifest = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.ends_with(".toml") && !name.starts_with('.')
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut found: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(is_manifest).collect();
    found.sort();
    found
}

pub fn user_files() -> Vec<PathBuf> {
    files_in(&paths::manifests_dir())
}

/// Reads these files and gives them to `build`. One that cannot be read becomes a fault of the catalog.
pub fn load_with(list: &[PathBuf], build: impl FnOnce(&[Source]) -> Catalog) -> Catalog {
    let (mut sources, mut faults) = (Vec::new(), Vec::new());
    for path in list {
        match files::read_limited(path, MAX_SIZE) {
            Ok(bytes) => sources.push(Source { name: paths::short(path), bytes }),
            Err(error) => faults.push(Fault::new(format!("cannot be read: {error}")).in_file(paths::short(path))),
        }
    }
    let mut catalog = build(&sources);
    catalog.faults.extend(faults);
    catalog
}

/// The built-in manifests with these files on top.
pub fn load(list: &[PathBuf]) -> Catalog {
    load_with(list, |sources| Catalog::built_in().with_user_files(sources))
}

/// For a command: tells the user of each file that was skipped.
pub fn warn_of_faults(catalog: Catalog) -> Catalog {
    catalog.faults.iter().for_each(|fault| eprintln!("zentry: skipped {fault}"));
    catalog
}

/// The built-in manifests with the user's on top.
pub fn catalog() -> Catalog {
    load(&user_files())
}
