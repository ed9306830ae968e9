//! `zentry status-line AGENT`: stands before the user's own status line in a pipe, and never fails it.

use std::io::{self, Read, Write};
use std::time::Duration;
use std::{panic, process, thread};

use anyhow::Result;
use zentry_platform::clock;
use zentry_stores::quota::Account;

use crate::manifests;

const MAX_INPUT: usize = 1 << 20;
/// The status line waits for this process, whose disk may hang.
const DEADLINE: Duration = Duration::from_millis(850);

/// It succeeds whatever happens, since the shell would otherwise try to pass the input on again.
pub fn run(agent: &str) -> Result<()> {
    panic::set_hook(Box::new(|_| process::exit(0)));
    let input = pass_on();
    let watchdog = thread::Builder::new().spawn(|| {
        thread::sleep(DEADLINE);
        process::exit(0)
    });
    if let Some(account) = watchdog.ok().and_then(|_| Account::here(manifests::catalog().get(agent).ok()?)) {
        account.note_status_line(&String::from_utf8_lossy(&input), clock::now()).ok();
    }
    Ok(())
}

/// The user's command may not read its input at all.
fn pass_on() -> Vec<u8> {
    let (mut kept, mut chunk, mut out) = (Vec::new(), vec![0; 64 << 10], io::stdout().lock());
    while let Ok(length @ 1..) = io::stdin().read(&mut chunk) {
        out.write_all(&chunk[..length]).and_then(|()| out.flush()).ok();
        kept.extend(chunk[..length].iter().take(MAX_INPUT.saturating_sub(kept.len())));
    }
    kept
}
