//! A shell that waits for the sidecar to die, and starts another. Sidebars do so too, but later, and only while shown.

use std::process::{Child, Command, Stdio};

use zentry_zellij::assets;

/// Its input ends when the sidecar does. The pause slows a sidecar that keeps crashing.
const SCRIPT: &str = r#"sleep 1; read -r _; exec "$0" sidecar start --unless-stopped"#;

/// Dropping it dismisses it.
pub struct Standby(Child);

impl Standby {
    pub fn start() -> Option<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT]).arg(assets::binary_link());
        let started = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        started.inspect_err(|error| log::warn!("cannot start a standby: {error}")).ok().map(Self)
    }

    pub fn if_alive(mut self) -> Option<Self> {
        matches!(self.0.try_wait(), Ok(None)).then_some(self)
    }

    /// Leaves it to start a successor once this process has ended.
    pub fn leave_running(self) {
        std::mem::forget(self);
    }
}

impl Drop for Standby {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}
