//! Asks an agent's daemon which thread a pane's process has loaded.
//!
//! No built-in manifest uses this: the daemon adds each client's name to the User-Agent of the user's model requests.

use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};
use zentry_platform::{clock, os};
use zentry_wire::Millis;

/// The daemon also sends notices that nobody asked for.
const MOST_NOTICES: usize = 200;

struct Daemon {
    socket: WebSocket<UnixStream>,
    calls: u64,
}

impl Daemon {
    fn connect(path: &Path) -> Result<Self> {
        // The link's own path may be too long for a socket.
        let stream = UnixStream::connect(path.canonicalize()?)?;
        stream.set_read_timeout(Some(Duration::from_secs(1)))?;
        let (socket, _) = tungstenite::client("ws://localhost/", stream).map_err(|error| anyhow!("{error}"))?;
        let mut daemon = Self { socket, calls: 0 };
        daemon.call("initialize", &json!({"clientInfo": {"name": "zentry", "version": env!("CARGO_PKG_VERSION")}}))?;
        daemon.socket.send(Message::text(json!({"method": "initialized"}).to_string()))?;
        Ok(daemon)
    }

    fn call(&mut self, method: &str, params: &Value) -> Result<Value> {
        self.calls += 1;
        self.socket.send(Message::text(json!({"id": self.calls, "method": method, "params": params}).to_string()))?;
        for _ in 0..MOST_NOTICES {
            let mut message: Value = serde_json::from_slice(&self.socket.read()?.into_data()).unwrap_or_default();
            if message["id"] == self.calls && message["method"].is_null() {
                return Ok(message["result"].take());
            }
        }
        Err(anyhow!("the daemon does not answer {method}"))
    }
}

/// Each pane's process serves tools on a port, and each thread notes the port of whoever loaded it.
/// A thread that was left keeps its port for a while, so the one locked last is taken.
pub fn thread_of(pid: u32, socket: &Path, server: &str, locks: &Path) -> Result<Option<(String, Millis)>> {
    let origins: Vec<String> =
        os::system().listening_ports(pid).iter().map(|port| format!("http://127.0.0.1:{port}")).collect();
    // If asked before any pane has connected, the daemon would name Zentry as the originator of its requests.
    ensure!(!origins.is_empty() && locks.read_dir()?.next().is_some(), "it has not connected to its daemon");
    let mut daemon = Daemon::connect(socket)?;
    let loaded = daemon.call("thread/loaded/list", &json!({}))?;
    let mut found = Vec::new();
    for id in loaded["data"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        let status = daemon.call(
            "mcpServerStatus/list",
            &json!({"threadId": id, "serverName": server, "detail": "toolsAndAuthOnly"}),
        )?;
        if origins.iter().any(|origin| status["data"][0]["httpOrigin"] == **origin) {
            let locked = locks.join(format!("{id}.lock")).metadata().and_then(|lock| lock.modified());
            found.extend(locked.ok().map(|time| (id.to_owned(), clock::millis(time))));
        }
    }
    Ok(found.into_iter().max_by_key(|(_, locked)| *locked))
}
