//! A person's terminal: a tmux session with a private socket, which runs a real Zellij client.

use std::process::Output;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use crate::{Sandbox, is_running, until};

const SIDEBAR_COLUMNS: usize = 27;

pub struct Client<'a> {
    sandbox: &'a Sandbox,
    name: String,
}

impl Sandbox {
    fn tmux(&self, args: &[&str]) -> Output {
        let mut tmux = self.command("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S"])
            .arg(self.path("tmux.sock"))
            .args(args)
            .output()
            .expect("tmux is missing; run scripts/test")
    }

    /// Runs a command in a new terminal.
    pub fn terminal<S: AsRef<str>>(&self, command: &[S]) -> Client<'_> {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let name = format!("c{}", NEXT.fetch_add(1, Ordering::Relaxed));
        let start =
            ["new-session", "-d", "-s", &name, "-x", "140", "-y", "44", "env", "-u", "TMUX", "TERM=xterm-256color"];
        let output = self.tmux(&start.into_iter().chain(command.iter().map(AsRef::as_ref)).collect::<Vec<_>>());
        assert!(output.status.success(), "{output:?}");
        Client { sandbox: self, name }
    }

    /// Runs a command that attaches to a session, until it shows this text, and once more if it ends first.
    /// Under load, Zellij's probe can miss a session or drop the client, and logs only the second.
    #[track_caller]
    pub fn attach_by(&self, command: &[&str], text: &str) -> Client<'_> {
        let mut client = self.terminal(command);
        until(
            &format!("{text:?}, or the client's end"),
            || client.screen(),
            |it| it.contains(text) || !client.is_open(),
        );
        if !client.is_open() {
            client = self.terminal(command);
        }
        client.expect(text);
        client
    }

    /// `zentry -s SESSION`, once its sidebar and keys are live.
    #[track_caller]
    pub fn attach(&self, session: &str) -> Client<'_> {
        let client = self.attach_by(&["zentry", "-s", session], "w next");
        client.expect_sidebar("w next");
        // The hint shows a moment before the keys are bound.
        let is_bound = |listed: &serde_json::Value| listed["name"] == session && listed["keys"][0].is_string();
        let sessions = || self.json(&["sidecar", "status"])["sessions"].as_array().cloned().unwrap_or_default();
        until("the keys bound", sessions, |sessions| sessions.iter().any(is_bound));
        client
    }

    /// Lets each terminal's command end by itself if it will: the mock model has a daemon to stop.
    pub(crate) fn end_clients(&self) {
        if !self.path("tmux.sock").exists() {
            return;
        }
        let listed = String::from_utf8(self.tmux(&["list-panes", "-a", "-F", "#{pane_pid}"]).stdout).unwrap();
        self.tmux(&["kill-server"]);
        let deadline = Instant::now() + Duration::from_secs(5);
        while listed.lines().any(|pid| is_running(pid.parse().unwrap())) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

impl Client<'_> {
    pub fn tmux(&self, verb: &str, args: &[&str]) -> String {
        let target = format!("={}:", self.name);
        String::from_utf8_lossy(&self.sandbox.tmux(&[&[verb, "-t", &target], args].concat()).stdout).into_owned()
    }

    pub fn is_open(&self) -> bool {
        !self.tmux("list-panes", &[]).is_empty()
    }

    pub fn screen(&self) -> String {
        self.tmux("capture-pane", &["-p"])
    }

    /// The columns of a sidebar on the left.
    pub fn sidebar(&self) -> String {
        self.screen().lines().map(|line| line.chars().take(SIDEBAR_COLUMNS).chain(['\n']).collect::<String>()).collect()
    }

    #[track_caller]
    pub fn expect(&self, text: &str) -> String {
        until(&format!("{text:?} on screen"), || self.screen(), |screen| screen.contains(text))
    }

    #[track_caller]
    pub fn expect_gone(&self, text: &str) -> String {
        until(&format!("{text:?} gone"), || self.screen(), |screen| !screen.trim().is_empty() && !screen.contains(text))
    }

    /// `◐` stands for any frame of the spinner.
    #[track_caller]
    pub fn expect_sidebar(&self, text: &str) -> String {
        let look = || self.screen().replace(['◓', '◑', '◒'], "◐");
        let has_it = |screen: &String| {
            screen.lines().any(|line| line.chars().take(SIDEBAR_COLUMNS).collect::<String>().contains(text))
        };
        until(&format!("{text:?} in the sidebar"), look, has_it)
    }

    /// Keys as tmux names them: `Enter`, `M-a`, `C-g`.
    pub fn press(&self, keys: &[&str]) {
        self.tmux("send-keys", keys);
    }

    /// Zentry's leader, and a letter once that is taken: Zellij holds the next key back for only a second.
    #[track_caller]
    pub fn press_after_leader(&self, letter: &str) {
        let leaders = || self.sandbox.log().matches("Key(Leader)").count();
        let before = leaders();
        self.press(&["S-F5"]);
        until("the leader taken", leaders, |count| *count > before);
        self.press(&[letter]);
    }

    pub fn type_text(&self, text: &str) {
        self.tmux("send-keys", &["-l", "--", text]);
    }

    /// Types a line, and presses Enter once it shows: agents take a quicker Enter for part of a paste.
    /// A long line is for a shell, and is not waited for: one that starts as its pane is sized garbles it at column 80.
    #[track_caller]
    pub fn enter(&self, line: &str) {
        const LONG: usize = 80 - "ready$ ".len();
        let count = |screen: &str| screen.matches(line).count();
        let before = count(&self.screen());
        self.type_text(line);
        until("the typed line", || self.screen(), |screen| line.len() >= LONG || count(screen) > before);
        self.press(&["Enter"]);
    }

    /// Goes from Zellij's normal mode to the one of this key.
    #[track_caller]
    pub fn change_mode(&self, mode_key: &str) {
        let is_normal = |screen: &String| {
            let by_status_bar = screen.lines().last().is_some_and(|bar| bar.contains("LOCK") && bar.contains("PANE"));
            let by_compact_bar = screen.lines().any(|bar| bar.contains("Zellij") && bar.contains("NORMAL"));
            by_status_bar || by_compact_bar
        };
        // As a client attaches, Zellij can wipe its bars with its loading screen. A change of mode draws them again.
        let is_wiped = |screen: &String| screen.lines().last().is_none_or(str::is_empty);
        let is_ready = |screen: &String| is_normal(screen) || (is_wiped(screen) && !screen.trim().is_empty());
        until("the normal mode", || self.screen(), is_ready);
        self.press(&[mode_key]);
        until("another mode", || self.screen(), |screen| !is_normal(screen) && !is_wiped(screen));
    }

    /// A key of one of Zellij's modes, which must have begun before the key means anything.
    #[track_caller]
    pub fn in_mode(&self, mode_key: &str, key: &str) {
        self.change_mode(mode_key);
        self.press(&[key]);
    }

    #[track_caller]
    pub fn go_to_tab(&self, number: u32) {
        self.in_mode("C-t", &number.to_string());
    }

    /// Button 0 is the left one, 2 the right one, and 65 the wheel turned down. Counted from 0.
    pub fn mouse(&self, button: u32, column: usize, line: usize) {
        let event = format!("\x1b[<{button};{};{}", column + 1, line + 1);
        self.type_text(&if button < 64 { format!("{event}M{event}m") } else { format!("{event}M") });
    }

    /// The column and line of this text, once it shows. The tab bar does not count.
    #[track_caller]
    pub fn find(&self, text: &str) -> (usize, usize) {
        let place = |screen: &str| {
            screen
                .lines()
                .enumerate()
                .skip(1)
                .find_map(|(at, line)| Some((line[..line.find(text)?].chars().count(), at)))
        };
        place(&until(&format!("{text:?} on screen"), || self.screen(), |screen| place(screen).is_some())).unwrap()
    }

    #[track_caller]
    pub fn click(&self, text: &str) {
        let (column, line) = self.find(text);
        self.mouse(0, column, line);
    }
}
