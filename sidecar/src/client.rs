//! The CLI's side of the sidecar's socket: finds the sidecar, starts it, or replaces an older one.

use std::env;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;
use zentry_platform::{clock, os, paths};
use zentry_wire::request::{MAX_REQUEST, Origin, Stop};
use zentry_wire::{Code, Error, Greeting, Method, PROTOCOL, Reply};
use zentry_zellij::sessions;
use zentry_zellij::variables::{PANE_VARIABLES, PaneVariables};

const MOST_SIDECARS: usize = 4;
const REPLY_TIMEOUT: Duration = Duration::from_secs(10);
/// The shortest limit among the systems that Zentry runs on.
const LONGEST_SOCKET_PATH: usize = 103;

pub fn own_greeting() -> &'static Greeting {
    static OWN: LazyLock<Greeting> = LazyLock::new(|| Greeting {
        protocol: PROTOCOL,
        version: env!("CARGO_PKG_VERSION").into(),
        built: env::current_exe().and_then(|binary| binary.metadata()?.modified()).map_or(0, clock::millis),
        pid: std::process::id(),
    });
    &OWN
}

fn age_rank(greeting: &Greeting) -> (u32, Vec<u32>, u64) {
    (greeting.protocol, greeting.version.split('.').map_while(|part| part.parse().ok()).collect(), greeting.built)
}

pub fn origin() -> Origin {
    let PaneVariables { session, pane } = PaneVariables::own();
    Origin { ancestors: os::ancestors(), session, pane }
}

/// While this file is there, sidebars leave the sidecar stopped.
pub fn stopped_marker() -> PathBuf {
    paths::runtime_dir().join("stopped")
}

fn unavailable(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::SidecarUnavailable, format!("{cause}; see {}", paths::short(&paths::log_file())))
}

pub struct Sidecar {
    pub greeting: Greeting,
    stream: BufReader<UnixStream>,
}

impl Sidecar {
    /// `None` if none runs.
    pub fn running() -> Result<Option<Self>> {
        let path = paths::socket();
        if path.as_os_str().len() > LONGEST_SOCKET_PATH {
            let message =
                format!("the socket path {} is too long; set XDG_RUNTIME_DIR to a shorter folder", path.display());
            bail!(Error::new(Code::SidecarUnavailable, message));
        }
        paths::make_private(&paths::runtime_dir())?;
        sessions::register_folder();
        // On macOS the time-out cannot be set once the other end has closed.
        let connected = UnixStream::connect(&path).and_then(|it| it.set_read_timeout(Some(REPLY_TIMEOUT)).map(|()| it));
        let Ok(stream) = connected else { return Ok(None) };
        let mut stream = BufReader::new(stream);
        let greeting = read_line(&mut stream)?.map(|line| serde_json::from_str(&line)).transpose();
        Ok(greeting
            .context("something other than Zentry answers on its socket")?
            .map(|greeting| Self { greeting, stream }))
    }

    pub fn connect() -> Result<Self> {
        let deadline = Instant::now() + REPLY_TIMEOUT;
        let mut spawned: Option<Instant> = None;
        while Instant::now() < deadline {
            match Self::running()? {
                Some(older) if age_rank(&older.greeting) < age_rank(own_greeting()) => older.stop()?,
                Some(sidecar) if sidecar.greeting.protocol == PROTOCOL => return Ok(sidecar),
                Some(newer) => {
                    let message = format!(
                        "the sidecar is Zentry {}, which this older binary cannot talk to; use that one",
                        newer.greeting.version
                    );
                    bail!(Error::new(Code::SidecarUnavailable, message));
                }
                // A sidecar that started while the old one held the lock has exited, so start another.
                None if spawned.is_none_or(|at| at.elapsed() > Duration::from_millis(500)) => {
                    std::fs::remove_file(stopped_marker()).ok();
                    sidecar_command(&["run", "--detach"])?.status().context("cannot start the sidecar")?;
                    spawned = Some(Instant::now());
                }
                None => std::thread::sleep(Duration::from_millis(5)),
            }
        }
        bail!(unavailable("the sidecar did not start"))
    }

    /// If the sidecar ends meanwhile, the next one goes on where it stopped.
    pub fn keep_trying<T>(work: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        let attempt = || work(&mut Self::connect()?);
        let is_lost =
            |error: &anyhow::Error| error.downcast_ref().is_some_and(|it: &Error| it.code == Code::SidecarUnavailable);
        for _ in 1..MOST_SIDECARS {
            match attempt() {
                Err(error) if is_lost(&error) => {}
                outcome => return outcome,
            }
        }
        attempt()
    }

    /// Returns once it has ended.
    pub fn stop(mut self) -> Result<()> {
        // Another caller may have stopped it first.
        self.send(&Stop {}.request()).ok();
        let deadline = Instant::now() + REPLY_TIMEOUT;
        while os::stat(self.greeting.pid).is_some() {
            if Instant::now() > deadline {
                bail!(unavailable(format!("the sidecar, process {}, does not stop", self.greeting.pid)));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }

    fn send(&mut self, request: &Value) -> Result<()> {
        let line = format!("{request}\n");
        if line.len() > MAX_REQUEST {
            bail!(Error::too_large());
        }
        Ok(self.stream.get_mut().write_all(line.as_bytes()).map_err(|_| unavailable("the sidecar has gone"))?)
    }

    pub fn ask<M: Method>(&mut self, params: &M) -> Result<M::Result> {
        self.ask_json(&params.request())
    }

    pub fn ask_json<T: DeserializeOwned>(&mut self, request: &Value) -> Result<T> {
        self.send(request)?;
        Ok(self.reply()?.ok_or_else(|| unavailable("the sidecar ended before it answered"))?)
    }

    /// For requests that take as long as git or Zellij does.
    pub fn without_timeout(&mut self) -> &mut Self {
        self.stream.get_ref().set_read_timeout(None).ok();
        self
    }

    /// The next answer to a request that goes on answering. `None` if the sidecar has gone.
    pub fn next_reply<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        self.without_timeout().reply()
    }

    fn reply<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        match read_line(&mut self.stream)?.map(|line| serde_json::from_str(&line)).transpose()? {
            Some(Reply::Error(error)) => bail!(error),
            Some(Reply::Result(result)) => Ok(Some(result)),
            None => Ok(None),
        }
    }
}

fn read_line(stream: &mut impl BufRead) -> Result<Option<String>> {
    let mut line = String::new();
    match stream.read_line(&mut line) {
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
            bail!(unavailable("the sidecar is not answering"))
        }
        Ok(_) if line.ends_with('\n') => Ok(Some(line)),
        _ => Ok(None),
    }
}

/// The sidecar outlives its caller, so it gets neither the caller's streams nor its pane.
pub fn sidecar_command(args: &[&str]) -> Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("sidecar").args(args).current_dir("/").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    for variable in PANE_VARIABLES {
        command.env_remove(variable);
    }
    Ok(command)
}
