//! The ssh command, and what its failures mean.

pub mod hosts;

use std::io;
use std::process::Command;

use zentry_engine::text;
use zentry_wire::{Code, Error};

/// For the user's login shell, whichever it is. A non-interactive one often lacks the folders that programs go in.
const ZENTRY: &str = concat!(
    "sh -c 'PATH=$PATH:$HOME/.cargo/bin:$HOME/.local/bin:$HOME/.nix-profile/bin:/usr/local/bin:/opt/homebrew/bin",
    ":${XDG_DATA_HOME:-$HOME/.local/share}/zentry; command -v zentry >/dev/null || exit 127; exec zentry \"$@\"' sh",
);

/// Never a prompt, and no way back to this machine. Ending it must not end a connection that others share.
const OPTIONS: [&str; 12] = [
    "BatchMode=yes",
    "ClearAllForwardings=yes",
    "ConnectTimeout=15",
    "ControlMaster=no",
    "EscapeChar=none",
    "ForwardAgent=no",
    "ForwardX11=no",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "ServerAliveCountMax=3",
    "ServerAliveInterval=10",
    "Tunnel=no",
];

/// Runs `zentry` there. The far shell reads `words`, so they must be constants or checked ids.
pub fn command(host: &str, terminal: bool, words: &[&str]) -> Command {
    let mut command = Command::new("ssh");
    command.arg(if terminal { "-t" } else { "-T" }).args(OPTIONS.iter().flat_map(|option| ["-o", option]));
    // The ssh for a jump host is not given the options.
    command.args(["--", host, ZENTRY]).args(words).env("SSH_ASKPASS_REQUIRE", "never").env_remove("DISPLAY");
    command
}

pub fn cannot_run(error: &io::Error) -> Error {
    Error::new(Code::RemoteUnavailable, format!("cannot run ssh: {error}; install OpenSSH's client"))
}

pub fn version_gap(theirs: &str) -> Error {
    let ours = env!("CARGO_PKG_VERSION");
    Error::new(Code::RemoteVersionGap, format!("{theirs} cannot link with this Zentry {ours}; upgrade the older one"))
}

/// From ssh's exit status and the end of its standard error.
pub fn diagnose(host: &str, status: Option<i32>, complaint: &str) -> Error {
    let last = complaint.lines().map(|line| text::one_line(line, 200)).rfind(|line| !line.is_empty());
    let says = |words: &str| complaint.contains(words);
    let (code, message) = match status {
        Some(127) => {
            (Code::RemoteZentryMissing, "zentry is not installed there; put it on PATH or in ~/.cargo/bin".into())
        }
        Some(255) if says("Host key verification failed") => {
            (Code::RemoteLoginRefused, format!("its host key is unknown or has changed; run `ssh {host}` to check it"))
        }
        Some(255) if says("Permission denied (") || says("Too many authentication failures") => {
            (Code::RemoteLoginRefused, format!("the login was refused; `ssh {host}` must work by key, with no prompt"))
        }
        _ => {
            let cause = last.as_deref().unwrap_or("the connection closed");
            (Code::RemoteUnavailable, cause.trim_start_matches("zentry: ").trim_end_matches('.').into())
        }
    };
    Error::new(code, message)
}
