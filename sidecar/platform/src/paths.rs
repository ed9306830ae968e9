//! Where Zentry's files are, following XDG on every system.

use std::env;
use std::fs::DirBuilder;
use std::hash::Hasher;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};

use crate::os;

/// Tells the programs in a session where the socket is.
pub const SOCKET_VARIABLE: &str = "ZENTRY_SOCKET_PATH";

/// A variable that holds an absolute path, as XDG requires.
pub fn from_env(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}

pub fn home() -> PathBuf {
    env::home_dir().unwrap_or_else(|| "/".into())
}

pub fn xdg(variable: &str, fallback: &str) -> PathBuf {
    from_env(variable).unwrap_or_else(|| home().join(fallback))
}

pub fn uid() -> u32 {
    rustix::process::getuid().as_raw()
}

pub fn config_dir() -> PathBuf {
    xdg("XDG_CONFIG_HOME", ".config").join("zentry")
}

pub fn config_file() -> PathBuf {
    config_dir().join("config.toml")
}

pub fn manifests_dir() -> PathBuf {
    config_dir().join("manifests")
}

/// The plugin, the generated layout and a link to the binary.
pub fn data_dir() -> PathBuf {
    xdg("XDG_DATA_HOME", ".local/share").join("zentry")
}

pub fn state_dir() -> PathBuf {
    xdg("XDG_STATE_HOME", ".local/state").join("zentry")
}

pub fn log_file() -> PathBuf {
    state_dir().join("sidecar.log")
}

/// It does not follow `TMPDIR`, which sandboxes and `nix-shell` change: each value would get a sidecar of its own.
pub fn runtime_dir() -> PathBuf {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let named = from_env("XDG_RUNTIME_DIR").map(|runtime| runtime.join("zentry"));
        let inherited = || Some(from_env(SOCKET_VARIABLE)?.parent()?.to_owned());
        named.or_else(inherited).unwrap_or_else(default_runtime_dir)
    });
    FOLDER.clone()
}

fn default_runtime_dir() -> PathBuf {
    let temp = os::system().temp_dir();
    // Another home has other settings and agents.
    if os::account_home().is_some_and(|own| own != home()) {
        return temp.join(format!("zentry-{}-{}", uid(), short_hash(&home())));
    }
    let of_login = os::system().login_runtime_dir().map(|runtime| runtime.join("zentry"));
    of_login.unwrap_or_else(|| temp.join(format!("zentry-{}", uid())))
}

/// For a file name that stands for a path. It is FNV-1a, since the standard hasher may change between releases.
pub fn hash(path: &Path) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(path.as_os_str().as_encoded_bytes());
    hasher.finish()
}

pub fn short_hash(path: &Path) -> String {
    format!("{:08x}", hash(path.components().as_path()) as u32)
}

pub fn socket() -> PathBuf {
    runtime_dir().join("sidecar.sock")
}

/// Creates a folder that is this user's alone, or refuses one that is not.
pub fn make_private(folder: &Path) -> Result<()> {
    let shown = folder.display();
    DirBuilder::new().recursive(true).mode(0o700).create(folder).with_context(|| format!("cannot create {shown}"))?;
    // Checking the link too: in a shared folder, another user's link could be pointed elsewhere later.
    let (link, target) = (folder.symlink_metadata()?, folder.metadata()?);
    ensure!(
        link.uid() == uid() && target.uid() == uid(),
        "{shown} belongs to another user; remove it, or set XDG_RUNTIME_DIR and XDG_STATE_HOME to folders of your own"
    );
    if target.mode() & 0o077 != 0 {
        std::fs::set_permissions(folder, PermissionsExt::from_mode(0o700))?;
    }
    Ok(())
}

/// A path for people, with `~` for the home folder.
pub fn short(path: &Path) -> String {
    match path.strip_prefix(home()) {
        Ok(rest) if home() != Path::new("/") => {
            Path::new("~").join(rest).display().to_string().trim_end_matches('/').into()
        }
        _ => path.display().to_string(),
    }
}

pub fn expand_home(path: &str, home: &Path) -> PathBuf {
    Path::new(path).strip_prefix("~").map_or_else(|_| path.into(), |rest| home.join(rest))
}

/// Whether this name is on the `PATH`, or this path is a file.
pub fn is_program(program: &str) -> bool {
    let program = expand_home(program, &home());
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(&program).is_file())
}

/// The repository that a folder is in, or else the folder.
/// A repository of dotfiles at home is not the project of everything under it.
pub fn project_of(cwd: &Path) -> &Path {
    let home = home();
    // Some agents' sandboxes leave empty `.git` folders behind.
    let is_repository = |folder: &&Path| folder.join(".git").is_file() || folder.join(".git/HEAD").exists();
    cwd.ancestors().take_while(|folder| *folder != home).find(is_repository).unwrap_or(cwd)
}
