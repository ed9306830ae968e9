//! Plays a chime by the first route that works.

use std::fmt;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use tempfile::NamedTempFile;
use zentry_platform::paths;

use super::chime::Chime;
use super::{bell, program};
use crate::config::Sound;

pub const PLAYERS: [&str; 4] = ["pw-play", "paplay", "aplay", "afplay"];
const PLAYER_LIMIT: Duration = Duration::from_secs(3);

#[derive(Debug, Default, Serialize)]
pub struct Playback {
    /// `None` if nothing could be heard.
    pub route: Option<String>,
    /// Each route that was tried first, and why it did not work.
    pub skipped: Vec<String>,
}

impl fmt::Display for Playback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.route {
            Some(route) => write!(f, "played through {route}")?,
            None => write!(f, "not played; install one of {}, or set `command` under [sound]", PLAYERS.join(", "))?,
        }
        if self.skipped.is_empty() { Ok(()) } else { write!(f, " ({})", self.skipped.join("; ")) }
    }
}

impl Playback {
    fn try_route(&mut self, route: &str, result: Result<()>) -> bool {
        match result {
            Ok(()) => self.route = Some(route.to_owned()),
            Err(error) => self.skipped.push(format!("{route}: {error:#}")),
        }
        self.route.is_some()
    }
}

pub async fn play(chime: Chime, settings: &Sound) -> Playback {
    let mut playback = Playback::default();
    let listeners = tokio::task::spawn_blocking(bell::listeners).await.unwrap_or_default();
    let all_remote = !listeners.is_empty() && listeners.iter().all(|listener| listener.over_ssh);
    let played = match wav_file(chime, settings.volume) {
        Ok(file) => play_file(chime, settings, &file, all_remote, &mut playback).await,
        Err(error) => playback.try_route("the sound file", Err(error)),
    };
    let rung = listeners.into_iter().filter(|listener| !played || listener.over_ssh && settings.command.is_empty());
    if bell::ring(rung).await && !played {
        playback.try_route("the terminal bell", Ok(()));
    }
    playback
}

async fn play_file(
    chime: Chime,
    settings: &Sound,
    file: &NamedTempFile,
    all_remote: bool,
    playback: &mut Playback,
) -> bool {
    let path = file.path().to_string_lossy();
    if let Some(name) = settings.command.first() {
        let mut argv: Vec<String> = settings
            .command
            .iter()
            .map(|word| word.replace("{file}", &path).replace("{chime}", chime.name()))
            .collect();
        if argv == settings.command {
            argv.push(path.to_string());
        }
        if playback.try_route(name, program::run(&argv, &[], PLAYER_LIMIT).await) {
            return true;
        }
    }
    if all_remote {
        playback.skipped.push("a player would not be heard over ssh".into());
        return false;
    }
    #[cfg(feature = "playback")]
    if playback.try_route("the built-in player", play_here(chime, settings.volume).await) {
        return true;
    }
    for player in PLAYERS {
        if playback.try_route(player, program::run(&[player.into(), path.to_string()], &[], PLAYER_LIMIT).await) {
            return true;
        }
    }
    false
}

fn wav_file(chime: Chime, volume: f32) -> Result<NamedTempFile> {
    paths::make_private(&paths::runtime_dir())?;
    let mut file = tempfile::Builder::new().prefix(chime.name()).suffix(".wav").tempfile_in(paths::runtime_dir())?;
    rodio::wav_to_writer(chime.source(volume), file.as_file_mut())?;
    Ok(file)
}

#[cfg(feature = "playback")]
async fn play_here(chime: Chime, volume: f32) -> Result<()> {
    let playing = tokio::task::spawn_blocking(move || {
        let mut sink = rodio::DeviceSinkBuilder::open_default_sink()?;
        sink.log_on_drop(false);
        let player = rodio::Player::connect_new(sink.mixer());
        player.append(chime.source(volume));
        player.sleep_until_end();
        // The device still holds the last samples.
        std::thread::sleep(Duration::from_millis(150));
        Ok(())
    });
    tokio::time::timeout(PLAYER_LIMIT, playing).await??
}
