//! A scratch home with its own Zellij, sidecar and tmux.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs, io};

use serde_json::Value;
use sysinfo::{ProcessRefreshKind, RefreshKind, System, UpdateKind};
use tempfile::TempDir;

use crate::{Signal, checkout, signal, until};

pub const ZELLIJ_CONFIG: &str = "show_startup_tips false\nshow_release_notes false\n";

pub const ZELLIJ_CACHE: &str =
    if cfg!(target_os = "macos") { "Library/Caches/org.Zellij-Contributors.Zellij" } else { ".cache/zellij" };

pub struct Sandbox {
    home: TempDir,
    folders: Vec<PathBuf>,
    variables: Vec<(&'static str, PathBuf)>,
}

impl Sandbox {
    pub fn new(binary: &str) -> Self {
        // Short, since it holds sockets.
        let home = tempfile::Builder::new().prefix("zt").tempdir_in(Path::new("/tmp").canonicalize().unwrap()).unwrap();
        let folders =
            [home.path().join("bin")].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())).collect();
        let sandbox = Self { home, folders, variables: Vec::new() };
        for folder in ["bin", "run", "tmp", "shop"] {
            fs::create_dir(sandbox.path(folder)).unwrap();
        }
        symlink(binary, sandbox.path("bin/zentry")).unwrap();
        sandbox.write(".config/zellij/config.kdl", ZELLIJ_CONFIG);
        sandbox.write(".bashrc", "PS1='ready$ '\n");
        sandbox
    }

    /// The suite `fake_macos` runs Zentry under macOS's restrictions, and so does any with `ZENTRY_TEST_OS=macos`.
    pub fn for_suite(mut self, suite: &str) -> Self {
        if suite == "fake_macos" || env::var_os("ZENTRY_TEST_OS").is_some_and(|os| os == "macos") {
            self.set_variable("ZENTRY_TEST_OS", "macos".into());
        }
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let (path, draft) = (self.path(name), self.path("draft"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&draft, text).unwrap();
        fs::rename(draft, path).unwrap();
    }

    /// A running sidecar may write into the folder as it is being emptied.
    #[track_caller]
    pub fn remove_folder(&self, name: &str) {
        let is_refilled = |error: &io::Error| error.kind() == io::ErrorKind::DirectoryNotEmpty;
        let remove = || fs::remove_dir_all(self.path(name));
        until("the folder removed", remove, |result| !result.as_ref().is_err_and(is_refilled)).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into_owned()
    }

    /// Puts a shell script first on PATH.
    pub fn script(&self, name: &str, body: &str) {
        self.script_for(Path::new("/bin/sh"), name, body);
    }

    /// A script that plays an agent. Its shell is a copy: macOS hides the environment of its own, but not an agent's.
    pub fn agent_script(&self, name: &str, body: &str) {
        let shell = self.path("bash");
        assert!(shell.exists() || self.command("cp").arg("/bin/bash").arg(&shell).status().unwrap().success());
        self.script_for(&shell, name, body);
    }

    fn script_for(&self, shell: &Path, name: &str, body: &str) {
        let name = format!("bin/{name}");
        self.write(&name, format!("#!{}\n{body}\n", shell.display()));
        fs::set_permissions(self.path(&name), PermissionsExt::from_mode(0o755)).unwrap();
    }

    /// Puts the real agents on PATH, and returns the words that run a command against the mock model.
    pub fn real_agents(&mut self) -> Vec<String> {
        let agents = env::var_os("ZENTRY_TEST_AGENTS").expect("the real agents are missing; run scripts/test");
        self.folders.insert(1, agents.into());
        let text = |path: PathBuf| path.to_str().unwrap().to_owned();
        let (home, tools) = (text(self.home.path().into()), checkout().join("tests/tools"));
        // Only root can take the network away as well.
        let can_seal =
            Command::new("unshare").args(["--net", "ip", "link"]).output().is_ok_and(|output| output.status.success());
        let mut words =
            if can_seal { vec![text(tools.join("sealed")), home.clone(), "env".into()] } else { vec!["env".into()] };
        words.extend(self.environment().into_iter().map(|(name, value)| format!("{name}={}", text(value))));
        words.extend([
            text(tools.join("mock-model")),
            "--home".into(),
            home,
            "--project".into(),
            text(self.path("shop")),
            "--".into(),
        ]);
        words
    }

    /// For all that is started from now on.
    pub fn set_variable(&mut self, name: &'static str, value: PathBuf) {
        self.variables.push((name, value));
    }

    fn environment(&self) -> Vec<(&'static str, PathBuf)> {
        let mut variables = vec![
            ("HOME", self.home.path().into()),
            ("XDG_RUNTIME_DIR", self.path("run")),
            ("TMPDIR", self.path("tmp")),
            ("PATH", env::join_paths(&self.folders).unwrap().into()),
            ("SHELL", "/bin/bash".into()),
            ("LANG", "C.UTF-8".into()),
            ("TERM", "xterm-256color".into()),
            ("ZENTRY_LOG", "debug".into()),
        ];
        // On macOS, Zellij does not follow XDG.
        variables.extend(cfg!(target_os = "macos").then(|| ("ZELLIJ_SOCKET_DIR", self.path("run/zellij"))));
        variables.extend(env::var_os("ZENTRY_PLUGIN").map(|plugin| ("ZENTRY_PLUGIN", plugin.into())));
        variables.extend(self.variables.clone());
        variables
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.environment()).current_dir(self.path("shop")).stdin(Stdio::null());
        command
    }

    pub fn zentry(&self, args: &[&str]) -> Output {
        self.command("zentry").args(args).output().unwrap()
    }

    /// What the command prints with `--json`, be it an error.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        let output = self.command("zentry").arg("--json").args(args).output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("zentry {args:?} printed no JSON: {output:?}"))
    }

    /// What `zellij action` prints. Under load its probe can miss the session, and it then fails having done nothing.
    /// It can also return before Zellij has acted, so a caller waits for the effect.
    #[track_caller]
    pub fn zellij_action(&self, session: &str, args: &[&str]) -> String {
        let act = || self.command("zellij").args(["--session", session, "action"]).args(args).output().unwrap();
        String::from_utf8(until("Zellij act", act, |output| output.status.success()).stdout).unwrap()
    }

    pub fn agents(&self) -> Vec<Value> {
        self.json(&["status"])["agents"].as_array().unwrap().clone()
    }

    /// Waits until the target's entry has this value in this field.
    #[track_caller]
    pub fn expect(&self, target: &str, field: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        let look = || self.json(&["status", target]);
        until(&format!("{target} with {field} {value}"), look, |status| status["agents"][0].get(field) == Some(&value))
            ["agents"][0]
            .clone()
    }

    #[track_caller]
    pub fn expect_agents(&self, count: usize) -> Vec<Value> {
        let settled =
            |agents: &Vec<Value>| agents.len() == count && agents.iter().all(|agent| !agent["state"].is_null());
        until(&format!("{count} agents"), || self.agents(), settled)
    }

    /// Waits until the session has these keys of Zentry's bound.
    #[track_caller]
    pub fn expect_keys(&self, session: &str, keys: &[&str]) {
        let has_them =
            |listed: &Value| listed["name"] == session && listed["keys"] == Value::from(keys) && listed["clients"] != 0;
        let sessions = || self.json(&["sidecar", "status"])["sessions"].as_array().cloned().unwrap_or_default();
        until("the keys bound", sessions, |sessions| sessions.iter().any(has_them));
    }

    pub fn sidecar_pid(&self) -> Option<u64> {
        self.json(&["sidecar", "status"])["pid"].as_u64()
    }

    /// The shell that starts a successor to this sidecar, once it has one.
    #[track_caller]
    pub fn standby_of(&self, sidecar: u64) -> u64 {
        let is_it = |parent: u64, args: &str| parent == sidecar && args.contains("--unless-stopped");
        until("the standby", || self.processes(is_it), |pids| pids.len() == 1)[0]
    }

    /// Only a sidebar or a command starts the next.
    #[track_caller]
    pub fn kill_sidecar_and_standby(&self) {
        let sidecar = self.sidecar_pid().unwrap();
        let standby = self.standby_of(sidecar);
        // It would replace its standby.
        signal(sidecar, Signal::STOP);
        for pid in [standby, sidecar] {
            signal(pid, Signal::KILL);
        }
    }

    /// Those whose parent and command line `accept` takes.
    fn processes(&self, accept: impl Fn(u64, &str) -> bool) -> Vec<u64> {
        let table = self.command("ps").args(["-Aww", "-o", "pid=,ppid=,args="]).output().unwrap().stdout;
        let pid = |line: &str| {
            let mut numbers = line.split_whitespace().map_while(|word| word.parse().ok());
            numbers.next().filter(|_| numbers.next().is_some_and(|parent| accept(parent, line)))
        };
        String::from_utf8_lossy(&table).lines().filter_map(pid).collect()
    }

    /// Asks nothing of Zentry, so it also serves for bare Zellij.
    #[track_caller]
    pub fn server_pid(&self, session: &str) -> u64 {
        self.server_on(&self.path("run/zellij/contract_version_1").join(session))
    }

    #[track_caller]
    pub fn server_on(&self, socket: &Path) -> u64 {
        let ending = format!("--server {}", socket.display());
        let look = || self.processes(|_, args| args.ends_with(&ending));
        // For a moment, each child that it forks looks like it.
        until("the session's server", look, |pids| pids.len() == 1)[0]
    }

    pub fn log(&self) -> String {
        self.read(".local/state/zentry/sidecar.log")
    }

    /// Makes the user's default layout one tab for each of these bodies, with Zellij's usual bars.
    pub fn tabs<S: AsRef<str>>(&self, bodies: &[S]) {
        let bar = |name: &str| format!("pane size=1 borderless=true {{ plugin location=\"{name}\"; }}");
        let tab = |(number, body): (u32, &S)| {
            format!("tab name=\"t{number}\" focus={} {{\n{}\n}}\n", number == 1, body.as_ref())
        };
        let tabs: String = (1..).zip(bodies).map(tab).collect();
        let layout = format!(
            "layout {{\ndefault_tab_template {{\n{}\nchildren\n{}\n}}\n{tabs}}}\n",
            bar("tab-bar"),
            bar("status-bar")
        );
        self.write(".config/zellij/layouts/default.kdl", layout);
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.log();
            eprintln!("The sidecar's log ends:\n{}", &log[log.floor_char_boundary(log.len().saturating_sub(4000))..]);
            crate::dropped_client::note(self);
            self.home.disable_cleanup(true);
            eprintln!("Its home is kept, with the whole log and Zellij's: {}", self.home.path().display());
        }
        // Both reach only what was started with this home's folders.
        if self.path("run/zellij").exists() {
            self.command("zellij").args(["kill-all-sessions", "--yes"]).output().ok();
        }
        self.end_clients();
        self.command("zentry").args(["sidecar", "stop"]).output().ok();
        end_processes_of(self.home.path());
    }
}

/// Claude Code can stop itself or go on writing when its terminal has gone. Only this sandbox's processes have its home.
fn end_processes_of(home: &Path) {
    let with_environment = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    let system = System::new_with_specifics(RefreshKind::nothing().with_processes(with_environment)).unwrap();
    let variable = OsString::from(format!("HOME={}", home.display()));
    for process in system.processes().values().filter(|process| process.environ().contains(&variable)) {
        process.kill();
    }
}
