//! A versioned JSON file in the state folder.

use std::io::ErrorKind;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{clock, files, paths};

const FORMAT: u32 = 1;
const MAX_SIZE: usize = 16 << 20;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

/// `None` if it is damaged, or of another version.
pub fn read<T: DeserializeOwned + Default>(name: &str) -> Option<T> {
    match files::read_limited(&paths::state_dir().join(name), MAX_SIZE) {
        Err(error) => (error.kind() == ErrorKind::NotFound).then(T::default),
        Ok(bytes) => {
            let file = serde_json::from_slice::<Versioned<T>>(&bytes).ok()?;
            (file.format == FORMAT).then_some(file.content)
        }
    }
}

/// For whoever will write it: one that cannot be read is set aside first. Also returns a warning of that.
pub fn take<T: DeserializeOwned + Default>(name: &str) -> Result<(T, Option<String>)> {
    if let Some(content) = read(name) {
        return Ok((content, None));
    }
    let path = paths::state_dir().join(name);
    let aside = path.with_extension(format!("unreadable-{}", clock::now()));
    std::fs::rename(&path, &aside)
        .with_context(|| format!("cannot read or move {}; mend it or remove it", paths::short(&path)))?;
    Ok((T::default(), Some(format!("cannot read {name}; it is set aside as {}", paths::short(&aside)))))
}

pub fn write(name: &str, content: &impl Serialize) -> Result<()> {
    paths::make_private(&paths::state_dir())?;
    files::write(&paths::state_dir().join(name), &serde_json::to_vec(&Versioned { format: FORMAT, content })?)
}
