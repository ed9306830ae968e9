//! `zentry quota` and `zentry agent continue`

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use zentry_engine::text;
use zentry_platform::{clock, paths};
use zentry_stores::quota::Account;
use zentry_wire::quota::{ContinueAtReset, Window, window_name};
use zentry_wire::time::{age, countdown};
use zentry_wire::{Millis, UNKNOWN};

use super::history;
use super::identity::Flags;
use super::output::{Output, titled_table};
use crate::details;

const BAR_WIDTH: usize = 20;
const NOTHING: &str = "No agent has recorded a subscription's usage. Some tell it only to their status line: see \
                       `zentry integration install --help`.";

#[derive(Debug, clap::Args)]
#[command(group(clap::ArgGroup::new("what").args(["at_reset", "cancel"]).required(true)))]
pub struct ContinueArgs {
    target: String,
    /// Prompt it once, when its limit has reset
    #[arg(long)]
    at_reset: bool,
    /// Take that back
    #[arg(long)]
    cancel: bool,
    #[command(flatten)]
    caller: Flags,
}

struct Known {
    agent: String,
    home: PathBuf,
    as_of: Millis,
    windows: Vec<Window>,
}

#[derive(Serialize)]
struct ShownWindow {
    minutes: u32,
    used_percent: Option<f64>,
    resets_at: Millis,
}

pub fn show(output: Output) -> Result<()> {
    let read = |account: Account| {
        let mut windows = account.scan(0);
        windows.merge(&account.saved());
        let agent = account.agent().into();
        Some(Known { agent, home: account.home, as_of: windows.as_of()?, windows: windows.list().into() })
    };
    let accounts: Vec<Known> = Account::all(&history::catalog()).into_iter().filter_map(read).collect();
    let now = clock::now();
    let as_json: Vec<Value> = accounts.iter().map(|account| as_json(account, now)).collect();
    output.print(&json!({"accounts": as_json}), || {
        let rows = accounts.iter().flat_map(|account| account.windows.iter().map(|window| row(account, window, now)));
        let titles = ["AGENT", "HOME", "WINDOW", "USED", "", "RESETS", "AS OF"];
        if accounts.is_empty() { NOTHING.into() } else { titled_table(titles, rows) }
    })
}

fn as_json(Known { agent, home, as_of, windows }: &Known, now: Millis) -> Value {
    let shown =
        |it: &Window| ShownWindow { minutes: it.minutes, used_percent: it.percent_at(now), resets_at: it.resets_at };
    let windows: Vec<ShownWindow> = windows.iter().map(shown).collect();
    json!({"agent": agent, "home": home.to_string_lossy(), "as_of": as_of, "windows": windows})
}

fn row(account: &Known, window: &Window, now: Millis) -> [String; 7] {
    let ago = |time| format!("{} ago", age(Some(time), now));
    let (used, bar, resets) = match window.percent_at(now) {
        Some(percent) => {
            let filled = (percent as usize * BAR_WIDTH / 100).min(BAR_WIDTH);
            let bar = "█".repeat(filled) + &"░".repeat(BAR_WIDTH - filled);
            (format!("{}%", percent as u8), bar, format!("in {}", countdown(window.resets_at, now)))
        }
        None => (UNKNOWN.into(), String::new(), ago(window.resets_at)),
    };
    let home = text::path(&paths::short(&account.home));
    [account.agent.clone(), home, window_name(window.minutes), format!("{used:>4}"), bar, resets, ago(window.as_of)]
}

pub fn continue_at_reset(ContinueArgs { target, cancel, caller, .. }: ContinueArgs, output: Output) -> Result<()> {
    let entry = caller.ask(&ContinueAtReset { target, cancel })?;
    output.print(&entry, || match details::limit(&entry) {
        Some(limit) if !cancel || entry.limit.is_some_and(|limit| limit.continues_itself) => {
            format!("{}: its limit {limit}", entry.target)
        }
        _ => format!("{} will not be prompted at the reset", entry.target),
    })
}
