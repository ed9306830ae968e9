//! A second home behind a real sshd on loopback, with its own keys, configuration and port.

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::{env, fs};

use zentry_test_support::{Sandbox, Signal, signal, until};

pub struct Sshd {
    config: PathBuf,
    log: PathBuf,
    process: Option<Child>,
}

fn program(name: &str) -> PathBuf {
    let found = env::split_paths(&env::var_os("PATH").unwrap()).map(|it| it.join(name)).find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{name} is missing; run scripts/test"))
}

/// Returns its public half.
pub fn new_key(sandbox: &Sandbox, name: &str) -> String {
    let made =
        sandbox.command("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(sandbox.path(name)).status();
    assert!(made.unwrap().success());
    sandbox.read(&format!("{name}.pub"))
}

pub fn children(pid: u64) -> Vec<u64> {
    let listed = Command::new("pgrep").args(["-P", &pid.to_string()]).output().unwrap().stdout;
    String::from_utf8(listed).unwrap().lines().map(|pid| pid.parse().unwrap()).collect()
}

impl Sshd {
    /// Lets `near` log in to `far` as any of `aliases`. The shell there prints a banner, and has no `~/.cargo/bin`.
    pub fn start(near: &Sandbox, far: &Sandbox, aliases: &str) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let at = |sandbox: &Sandbox, name: &str| sandbox.path(name).display().to_string();
        far.write("authorized_keys", new_key(near, "key"));
        near.write("known_hosts", format!("far {}", new_key(far, "host_key")));
        let client = [
            format!("Host {aliases}\nPort {port}\nHostKeyAlias far\nIdentityFile {}", at(near, "key")),
            format!("Host *\nHostName 127.0.0.1\nPort {port}\nUserKnownHostsFile {}", at(near, "known_hosts")),
            "GlobalKnownHostsFile /dev/null\nIdentitiesOnly yes\nIdentityAgent none\nUpdateHostKeys no".into(),
            // Or it would try the real home's keys.
            format!("IdentityFile {}\n", at(near, "no_key")),
        ];
        near.write("ssh_config", client.join("\n"));
        // ssh finds its folder in the password database, whatever HOME is.
        near.script("ssh", &format!("exec '{}' -F {} \"$@\"", program("ssh").display(), at(near, "ssh_config")));

        fs::create_dir_all(far.path(".cargo/bin")).unwrap();
        symlink(far.path("bin/zentry"), far.path(".cargo/bin/zentry")).unwrap();
        symlink(program("zellij"), far.path(".cargo/bin/zellij")).unwrap();
        far.script("login", "cd; printf 'Welcome\\n{\"mail\": 3}\\n\\377unfinished'; eval \"$SSH_ORIGINAL_COMMAND\"");
        let command = far.command("sshd");
        let own = command.get_envs().filter(|(name, _)| *name != "PATH" && *name != "TERM");
        let variables: String =
            own.map(|(name, value)| format!(" \"{}={}\"", name.display(), value.unwrap().display())).collect();
        let server = [
            format!("ListenAddress 127.0.0.1:{port}\nHostKey {}", at(far, "host_key")),
            format!("AuthorizedKeysFile {}\nForceCommand {}", at(far, "authorized_keys"), at(far, "bin/login")),
            format!("SetEnv PATH=/usr/bin:/bin{variables}"),
            "PidFile none\nStrictModes no\nUsePAM no\nPermitUserRC no\nPrintLastLog no\nMaxStartups 100\n".into(),
        ];
        far.write("sshd_config", server.join("\n"));
        let mut sshd = Self { config: far.path("sshd_config"), log: far.path("sshd.log"), process: None };
        sshd.listen();
        sshd
    }

    pub fn listen(&mut self) {
        let program = env::var_os("ZENTRY_TEST_SSHD").expect("sshd is missing; run scripts/test");
        fs::write(&self.log, "").unwrap();
        let mut command = Command::new("env");
        // sshd gives each terminal to the group `tty`. Where the system has not done so, only root could.
        let lacks_group = |mounts: String| !mounts.lines().any(|it| it.starts_with("devpts") && it.contains("gid="));
        if self.log.metadata().unwrap().uid() != 0 && fs::read_to_string("/proc/mounts").is_ok_and(lacks_group) {
            command.args(["unshare", "--map-current-user", "--map-group=tty"]);
        }
        let process = command.arg(program).arg("-Df").arg(&self.config).arg("-E").arg(&self.log).spawn();
        self.process = Some(process.unwrap());
        until("sshd listening", || fs::read_to_string(&self.log).unwrap(), |log| log.contains("Server listening"));
    }

    /// With the processes that hold its connections.
    pub fn kill(&mut self) {
        let Some(mut process) = self.process.take() else { return };
        // So that none of them is reaped, and its id given away, before it is killed.
        signal(process.id().into(), Signal::STOP);
        let connections = children(process.id().into());
        let held = connections.iter().flat_map(|pid| children(*pid)).chain(connections.iter().copied());
        let held: Vec<String> = held.map(|pid| pid.to_string()).collect();
        Command::new("kill").arg("-KILL").args(held).output().unwrap();
        process.kill().unwrap();
        process.wait().unwrap();
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        self.kill();
    }
}
