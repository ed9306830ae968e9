//! `zentry hook AGENT`: passes an agent's event to the sidecar, and never delays or fails the agent.

use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};
use std::{env, panic, process, thread};

use zentry_engine::identity::is_shell;
use zentry_platform::{clock, os, paths};
use zentry_wire::Request;
use zentry_wire::hook::Hook;
use zentry_wire::request::MAX_REQUEST;

use crate::client;
use crate::integration::payload;

/// Leaves time to tell the sidecar that the payload never came.
const INPUT_DEADLINE: Duration = Duration::from_millis(500);
const DEADLINE: Duration = Duration::from_millis(850);

/// Returns `None` for any other verb. It runs before clap, whose exit status 2 an agent reads as "block".
pub fn run_if_asked() -> Option<process::ExitCode> {
    let mut words = env::args_os().skip(1).filter(|word| word != "--json");
    words.next().filter(|verb| verb == "hook")?;
    let agent = words.next().unwrap_or_default().to_string_lossy().into_owned();
    if agent == "--help" || agent == "-h" {
        return None;
    }
    panic::set_hook(Box::new(|_| process::exit(0)));
    let watchdog = thread::Builder::new().spawn(|| {
        thread::sleep(DEADLINE);
        process::exit(0)
    });
    if watchdog.is_ok() {
        // Errors are dropped, because agents show a hook's output to the user or to the model.
        let _ = send(gather(agent));
    }
    Some(process::ExitCode::SUCCESS)
}

fn gather(agent: String) -> Hook {
    let at = clock::now();
    let deadline = Instant::now() + INPUT_DEADLINE;
    let origin = client::origin();
    let variables = env::vars_os().filter_map(|(name, _)| name.into_string().ok()).collect();
    // The runner is found now, while it waits for the hook. A nested agent may be gone before the sidecar looks.
    let runner =
        origin.ancestors.iter().copied().find(|pid| !os::system().name(*pid).is_some_and(|name| is_shell(&name)));
    let hook = Hook { agent, at, origin, runner, variables, ..Hook::default() };
    match payload::read(io::stdin(), deadline) {
        Ok(payload) => Hook { payload, ..hook },
        Err(cause) => Hook { dropped: Some(cause), ..hook },
    }
}

fn send(hook: Hook) -> io::Result<()> {
    // In a shared temporary folder, another user could be the one listening.
    if paths::runtime_dir().symlink_metadata()?.uid() != paths::uid() {
        return Ok(());
    }
    let mut socket = UnixStream::connect(paths::socket())?;
    let mut line = serde_json::to_vec(&Request::Hook(hook.clone()))?;
    if line.len() >= MAX_REQUEST {
        let Hook { agent, at, origin, .. } = hook;
        let dropped = Some("the payload is too large even when cut short".into());
        line = serde_json::to_vec(&Request::Hook(Hook { agent, at, origin, dropped, ..Hook::default() }))?;
    }
    line.push(b'\n');
    socket.write_all(&line)
}
