//! A client's keyboard and screen with no polling: tmux copies the bytes both ways through named pipes.

use std::fs::File;
use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use zentry_engine::cast::{CastEvent, Size};
use zentry_engine::player::Player;
use zentry_test_support::{Client, Sandbox};

pub const PATIENCE: Duration = Duration::from_secs(30);
const COLUMNS: u16 = 141;
const ROWS: u16 = 45;

pub struct Tap {
    keys: File,
    output: Receiver<(Instant, String)>,
    terminal: Player,
    pub screen: String,
    /// When the bytes that last changed `screen` arrived.
    pub drawn: Instant,
}

impl Tap {
    pub fn new(sandbox: &Sandbox, client: &Client<'_>) -> Self {
        let (keys, shown) = (sandbox.path("keys.fifo"), sandbox.path("shown.fifo"));
        assert!(sandbox.command("mkfifo").args([&keys, &shown]).status().unwrap().success());
        client.tmux("pipe-pane", &["-IO", &format!("cat '{}' & cat > '{}'", keys.display(), shown.display())]);
        let (mut shown, keys) = (File::open(shown).unwrap(), File::create(keys).unwrap());
        let (sender, output) = channel();
        std::thread::spawn(move || {
            let (mut buffer, mut held) = (vec![0; 1 << 16], Vec::new());
            while let Ok(count @ 1..) = shown.read(&mut buffer) {
                let at = Instant::now();
                held.extend(&buffer[..count]);
                // A read may end within a character.
                let cut = str::from_utf8(&held).err().filter(|error| error.error_len().is_none());
                let rest = held.split_off(cut.map_or(held.len(), |error| error.valid_up_to()));
                sender.send((at, String::from_utf8_lossy(&held).into_owned())).ok();
                held = rest;
            }
        });
        // A new size makes Zellij draw everything again.
        client.tmux("resize-window", &["-x", &COLUMNS.to_string(), "-y", &ROWS.to_string()]);
        let terminal = Player::new(Size { columns: COLUMNS.try_into().unwrap(), rows: ROWS.try_into().unwrap() });
        let mut tap = Self { keys, output, terminal, screen: String::new(), drawn: Instant::now() };
        tap.wait_for(|screen| screen.contains("Zellij"));
        tap
    }

    /// Takes in the next output, if any comes in this time.
    pub fn follow(&mut self, time: Duration) {
        if let Ok((at, bytes)) = self.output.recv_timeout(time) {
            self.terminal.feed(&CastEvent::Output(bytes));
            (self.screen, self.drawn) = (self.terminal.dump().text, at);
        }
    }

    pub fn rest(&mut self, time: Duration) {
        let end = Instant::now() + time;
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            self.follow(left);
        }
    }

    #[track_caller]
    pub fn wait_for(&mut self, accept: impl Fn(&str) -> bool) {
        let start = Instant::now();
        while !accept(&self.screen) {
            assert!(start.elapsed() < PATIENCE, "the screen stays:\n{}", self.screen);
            self.follow(PATIENCE);
        }
    }

    /// From the key to the screen that `accept` takes.
    #[track_caller]
    pub fn time(&mut self, key: &str, accept: impl Fn(&str) -> bool) -> Duration {
        assert!(!accept(&self.screen), "it already shows:\n{}", self.screen);
        let start = Instant::now();
        self.keys.write_all(key.as_bytes()).unwrap();
        self.wait_for(accept);
        self.drawn - start
    }
}
