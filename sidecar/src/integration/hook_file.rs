//! The file that holds an agent's hooks: where it is, and reading and replacing it.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result};
use zentry_engine::hooks::Hooks;
use zentry_engine::user_file::Fault;
use zentry_platform::{files, paths};

const MAX_SIZE: usize = 8 << 20;

/// The agent's own folder, as this process's environment names it.
pub fn agent_folder(hooks: &Hooks) -> PathBuf {
    let chosen = hooks.home.env.as_ref().and_then(env::var_os).filter(|value| !value.is_empty());
    let home = match chosen {
        Some(value) => {
            value.to_str().map_or_else(|| PathBuf::from(&value), |path| paths::expand_home(path, &paths::home()))
        }
        None => paths::expand_home(&hooks.home.default, &paths::home()),
    };
    let folder = home.join(hooks.folder.as_deref().unwrap_or_default());
    std::path::absolute(&folder).unwrap_or(folder)
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>, Fault> {
    let unreadable =
        |error: io::Error| Fault::new(format!("cannot be read: {error}; check the path and its permissions"));
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(unreadable(error)),
        Ok(metadata) if !metadata.is_file() => return Err(Fault::new("this is not a regular file; move it away")),
        Ok(_) => {}
    }
    let bytes = files::read_limited(path, MAX_SIZE).map_err(unreadable)?;
    if bytes.len() > MAX_SIZE {
        return Err(Fault::new(format!("the file is larger than {} MiB; shorten it", MAX_SIZE >> 20)));
    }
    // Not `text::decode`: the file is written back byte for byte, with its byte order mark.
    String::from_utf8(bytes).map(Some).map_err(|error| {
        let at = error.utf8_error().valid_up_to();
        Fault::at(&String::from_utf8_lossy(error.as_bytes()), at, "this is not UTF-8; save the file as UTF-8")
    })
}

/// How many parts of the path a write would create, counting from the file.
pub fn missing_parts(path: &Path) -> usize {
    files::follow_links(path).ancestors().take_while(|part| part.symlink_metadata().is_err()).count()
}

/// Deletes the file, and those of the folders created for it that are empty. A link to it stays.
pub fn delete(path: &Path, created: usize) -> Result<()> {
    let file = files::follow_links(path);
    fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
    // Removing a folder that is not empty fails, which stops the loop as intended.
    let _ = file.ancestors().take(created).skip(1).try_for_each(fs::remove_dir);
    Ok(())
}
