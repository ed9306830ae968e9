//! Alerts the user with chimes, desktop notices and their own command.

mod bell;
mod burst;
pub mod chime;
pub mod program;
pub mod sound;

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tokio::sync::Semaphore;
use zentry_engine::fact::Need;
use zentry_engine::text;
use zentry_wire::{Entry, Millis};

use crate::config::Config;
use burst::Burst;
use chime::Chime;
use zentry_platform::os;

const COMMAND_LIMIT: Duration = Duration::from_secs(30);
const COMMANDS_AT_ONCE: usize = 16;

/// What `on_attention` reads on its standard input.
#[derive(Serialize)]
struct AttentionEvent<'a> {
    event: Need,
    time: Millis,
    #[serde(flatten)]
    entry: &'a Entry,
}

pub struct Alerts {
    burst: Burst,
    commands: Arc<Semaphore>,
}

impl Alerts {
    pub fn new() -> Self {
        Self { burst: Burst::default(), commands: Arc::new(Semaphore::new(COMMANDS_AT_ONCE)) }
    }

    pub fn raise(&mut self, now: Millis, config: &Config, need: Need, entry: &Entry) {
        log::info!("{} needs attention: {need:?}", entry.target);
        if let Some(chime) = chime_for(config, need, entry).filter(|_| self.burst.admits(now, &entry.id.to_string())) {
            let settings = config.sound.clone();
            tokio::spawn(async move { log::info!("{chime:?} chime: {}", sound::play(chime, &settings).await) });
        }
        if config.alerts.desktop {
            let (title, body) = notice(need, entry);
            self.run(os::system().notice_command(&title, &body), Vec::new());
        }
        if !config.alerts.on_attention.is_empty() {
            let mut line = serde_json::to_vec(&AttentionEvent { event: need, time: now, entry }).unwrap_or_default();
            line.push(b'\n');
            self.run(config.alerts.on_attention.clone(), line);
        }
    }

    fn run(&self, argv: Vec<String>, input: Vec<u8>) {
        let commands = self.commands.clone();
        tokio::spawn(async move {
            let _turn = commands.acquire().await;
            if let Err(error) = program::run(&argv, &input, COMMAND_LIMIT).await {
                log::warn!("{}: {error}", argv[0]);
            }
        });
    }
}

fn chime_for(config: &Config, need: Need, entry: &Entry) -> Option<Chime> {
    let names = [&entry.agent, &entry.name].into_iter().flatten();
    let muted =
        names.into_iter().any(|name| config.sound.mute.iter().any(|muted| muted.trim().eq_ignore_ascii_case(name)));
    let chime = match need {
        Need::Blocked | Need::NearLimit => config.sound.blocked.then_some(Chime::Blocked),
        Need::Done | Need::Failed | Need::Exit | Need::LimitReset => config.sound.done.then_some(Chime::Done),
        // Zellij has already passed it on to the terminal.
        Need::Bell => None,
    };
    chime.filter(|_| !muted)
}

fn notice(need: Need, entry: &Entry) -> (String, String) {
    let of_account =
        |what: &str| (entry.agent.clone().unwrap_or_default() + what, entry.detail.clone().unwrap_or_default());
    let who = [&entry.name, &entry.agent, &entry.command].into_iter().flatten().next();
    let who = who.or(entry.location().map(|at| &at.tab_name)).unwrap_or(&entry.target);
    let what = match need {
        Need::Blocked | Need::Failed if entry.limit.is_some() => "has hit its limit",
        Need::Blocked => "waits for you",
        Need::Done => "is done",
        Need::Failed => "failed",
        Need::Exit => "has ended",
        Need::Bell => "rang the bell",
        Need::NearLimit => return of_account(" is near its limit"),
        Need::LimitReset => return of_account("'s limit has reset"),
    };
    let about = entry.detail.as_ref().or(entry.topic.as_ref()).map(|about| format!("{about} · ")).unwrap_or_default();
    (format!("{} {what}", text::one_line(who, 40)), format!("{about}{}", entry.target))
}
