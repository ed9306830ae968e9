//! One long-lived connection to a session's socket.
//!
//! Replies carry no request id, so questions of only one kind are in flight at a time.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use prost::Message;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use zentry_host::Content;
use zentry_wire::plugin::{IN_PLACE, PIPE, PluginCommand, ROLE, Report, Role};

use super::listing::{self, Client, PaneDetail, PaneId, PaneRow, TabRow};
use super::proto::{self, Action, ServerMessage};

const TIMEOUT: Duration = Duration::from_secs(4);
const MAX_FRAME: u32 = 64 << 20;
const SCREENS_AT_ONCE: usize = 32;

/// Whose client an action is for.
#[derive(Debug, Clone, Copy)]
pub enum Actor {
    Nobody,
    Client(u32),
    LastActive,
    /// No client's, but it comes from this terminal pane.
    Pane(u32),
}

/// Where a pane opens.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    Floating,
    /// Over the focused pane, which comes back when it closes.
    InPlace,
}

pub struct Connection {
    pub server: u32,
    writer: Writer,
    replies: mpsc::Receiver<Vec<String>>,
    reader: JoinHandle<()>,
    /// Zellij draws for this connection. A session that was started in the background takes its first for a client.
    is_drawn_for: Arc<AtomicBool>,
    /// That client's id, which is left out of every list.
    own_client: Option<u32>,
}

#[derive(Clone)]
struct Writer(Arc<Mutex<OwnedWriteHalf>>);

impl Writer {
    async fn send(&self, messages: impl IntoIterator<Item = proto::ToServer>) -> Result<()> {
        let mut frames = Vec::new();
        for message in messages {
            frames.extend(u32::try_from(message.encoded_len())?.to_le_bytes());
            message.encode(&mut frames)?;
        }
        let write = async { self.0.lock().await.write_all(&frames).await };
        Ok(timeout(TIMEOUT, write).await.context("Zellij is not reading")??)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.reader.abort();
    }
}

impl Connection {
    /// Also returns what the plugin's instances report.
    pub async fn open(path: &Path) -> Result<(Self, mpsc::Receiver<Report>)> {
        let stream = UnixStream::connect(path).await?;
        let server = stream.peer_cred()?.pid().context("the socket does not name its server")?.try_into()?;
        let (reader, writer) = stream.into_split();
        let writer = Writer(Arc::new(Mutex::new(writer)));
        let is_drawn_for = Arc::new(AtomicBool::new(false));
        let (replier, drawn) = (writer.clone(), is_drawn_for.clone());
        let ((reply_sender, replies), (report_sender, reports)) =
            (mpsc::channel(SCREENS_AT_ONCE * 2), mpsc::channel(1024));
        let reader = tokio::spawn(async move {
            if let Err(error) = drain(reader, replier, reply_sender, report_sender, &drawn).await {
                log::debug!("session {server}: {error:#}");
            }
        });
        Ok((Self { server, writer, replies, reader, is_drawn_for, own_client: None }, reports))
    }

    /// Waits for the session to be up, then opens the pipe that reports come back on.
    pub(crate) async fn greet(&mut self) -> Result<()> {
        // A server that is still starting drops what it is sent, and can crash if a client leaves.
        loop {
            self.send(Actor::Nobody, Action::ListTabs(proto::ListTabs::default())).await?;
            if let Ok(reply) = timeout(Duration::from_millis(500), self.replies.recv()).await {
                reply.context("the session closed its socket")?;
                break;
            }
        }
        // Only a connection that has sent a pipe lets the session end when its last user quits.
        let (name, payload) = (Some(PIPE.into()), Some(serde_json::to_string(&PluginCommand::RollCall)?));
        self.act(Actor::Nobody, Action::CliPipe(proto::CliPipe { pipe_id: PIPE.into(), name, payload })).await
    }

    async fn send(&mut self, actor: Actor, action: Action) -> Result<()> {
        self.send_all(actor, [action]).await
    }

    async fn send_all(&mut self, actor: Actor, actions: impl IntoIterator<Item = Action>) -> Result<()> {
        let client = if let Actor::Client(client) = actor { Some(client) } else { None };
        let pane = if let Actor::Pane(pane) = actor { Some(pane) } else { None };
        let as_last_active = matches!(actor, Actor::LastActive);
        let message = |action| {
            let action = Some(proto::AnyAction { kind: Some(action) });
            proto::ToServer {
                request: Some(proto::ActionRequest { action, pane, client, as_last_active }),
                ..Default::default()
            }
        };
        let messages: Vec<_> = actions.into_iter().map(message).collect();
        self.writer.send(messages).await
    }

    /// Has this connection count as a terminal of that size.
    pub(crate) async fn tell_size(&mut self, size: proto::Size) -> Result<()> {
        self.writer
            .send([proto::ToServer { resize: Some(proto::Resize { size: Some(size) }), ..Default::default() }])
            .await
    }

    async fn reply(&mut self) -> Result<Vec<String>> {
        let reply = timeout(TIMEOUT, self.replies.recv()).await.context("Zellij is not answering")?;
        reply.context("the session closed its socket")
    }

    async fn ask(&mut self, question: Action) -> Result<Vec<String>> {
        self.send(Actor::Nobody, question).await?;
        self.reply().await
    }

    pub async fn act(&mut self, actor: Actor, action: Action) -> Result<()> {
        self.answers(actor, action).await.map(drop)
    }

    /// Some actions answer and some do not, so this reads up to the answer of a question sent after it.
    pub async fn answers(&mut self, actor: Actor, action: Action) -> Result<Vec<String>> {
        self.send(actor, action).await?;
        self.send(Actor::Nobody, Action::ListTabs(proto::ListTabs { json: true })).await?;
        let mut answers = Vec::new();
        loop {
            match self.reply().await? {
                lines if lines.first().is_some_and(|json| json.starts_with('[')) => return Ok(answers),
                lines => answers.extend(lines),
            }
        }
    }

    pub async fn command(&mut self, plugin: u32, client: u32, command: &PluginCommand) -> Result<()> {
        let (name, payload) = (Some(PIPE.into()), Some(serde_json::to_string(command)?));
        let pipe = proto::KeybindPipe { name, payload, plugin_id: Some(plugin), ..Default::default() };
        self.send(Actor::Client(client), Action::KeybindPipe(pipe)).await
    }

    pub async fn write(&mut self, pane: u32, text: String) -> Result<()> {
        let typed = proto::WriteChars { pane: Some(proto::Terminal { id: Some(pane) }), text };
        self.act(Actor::Nobody, Action::WriteChars(typed)).await
    }

    pub async fn close_pane(&mut self, pane: u32) -> Result<()> {
        self.act(Actor::Nobody, Action::ClosePane(proto::Pane::terminal(pane))).await
    }

    /// Starts the plugin in a floating pane that does not take the focus, unless it runs in that role already.
    pub(crate) async fn ensure_plugin(&mut self, client: u32, url: String, role: Role) -> Result<()> {
        let (url, configuration) = (Some(url), [(ROLE.into(), role.name().into())].into());
        let pipe = proto::KeybindPipe { name: Some(PIPE.into()), url, configuration, ..Default::default() };
        self.act(Actor::Client(client), Action::KeybindPipe(pipe)).await
    }

    pub(crate) async fn open_plugin(&mut self, client: u32, wasm: &Path, role: Role, layer: Layer) -> Result<()> {
        let location =
            Some(proto::PluginLocation { kind: proto::PluginLocation::FILE, path: wasm.display().to_string() });
        let (in_place, floating) = (layer == Layer::InPlace, layer == Layer::Floating);
        let values = [(ROLE, role.name())].into_iter().chain(in_place.then_some((IN_PLACE, "true")));
        let values = values.map(|(key, value)| (key.into(), value.into())).collect();
        let configuration = Some(proto::PluginConfiguration { values });
        let plugin = Some(proto::PluginOrAlias { plugin: Some(proto::Plugin { location, configuration }) });
        // Moving one that is in place would leave the pane under it hidden.
        let launch = proto::LaunchOrFocusPlugin { plugin, floating, move_to_focused_tab: floating, in_place };
        self.act(Actor::Client(client), Action::LaunchOrFocusPlugin(launch)).await
    }

    /// Empty for a pane that is not there.
    pub async fn dump(&mut self, pane: u32, what: Content) -> Result<String> {
        Ok(self.ask(proto::dump(pane, what)).await?.concat())
    }

    /// Zellij answers in order, and asking all at once wakes both sides less often.
    pub async fn screens(&mut self, panes: &[u32]) -> Result<Vec<String>> {
        let mut screens = Vec::new();
        for batch in panes.chunks(SCREENS_AT_ONCE) {
            self.send_all(Actor::Nobody, batch.iter().map(|pane| proto::dump(*pane, Content::Screen))).await?;
            for _ in batch {
                screens.push(self.reply().await?.concat());
            }
        }
        Ok(screens)
    }

    pub async fn panes(&mut self) -> Result<Vec<PaneRow>> {
        let table = proto::ListPanes { show_tab: true, show_state: true, ..Default::default() };
        match listing::panes(&self.ask(Action::ListPanes(table)).await?) {
            Some(rows) => Ok(rows),
            None => {
                let json = self.ask(Action::ListPanes(proto::ListPanes { json: true, ..Default::default() })).await?;
                Ok(serde_json::from_str::<Vec<PaneDetail>>(&json.concat())?.into_iter().map(PaneRow::from).collect())
            }
        }
    }

    /// Slow: Zellij looks up every pane's processes for it.
    pub(crate) async fn pane_details(&mut self) -> Result<Vec<PaneDetail>> {
        let json = proto::ListPanes { all: true, json: true, ..Default::default() };
        Ok(serde_json::from_str(&self.ask(Action::ListPanes(json)).await?.concat())?)
    }

    /// The whole session as a layout. Slow, like [`Self::pane_details`].
    pub(crate) async fn dump_layout(&mut self) -> Result<String> {
        Ok(self.ask(Action::DumpLayout(())).await?.concat())
    }

    pub(crate) async fn move_pane(&mut self, pane: PaneId) -> Result<()> {
        let pane = match pane {
            PaneId::Terminal(id) => proto::AnyPane { terminal: Some(id), plugin: None },
            PaneId::Plugin(id) => proto::AnyPane { terminal: None, plugin: Some(id) },
        };
        self.act(Actor::Nobody, Action::MovePane(proto::MovePane { pane: Some(pane) })).await
    }

    pub async fn tabs(&mut self) -> Result<Vec<TabRow>> {
        let json = self.ask(Action::ListTabs(proto::ListTabs { json: true })).await?.concat();
        let mut tabs: Vec<TabRow> = serde_json::from_str(&json)?;
        let clients: Vec<u32> = tabs.iter().flat_map(|tab| &tab.other_focused_clients).copied().collect();
        if let ([only], true) = (&clients[..], self.is_drawn_for.load(Ordering::Relaxed)) {
            self.own_client.get_or_insert(*only);
        }
        for tab in &mut tabs {
            if self.own_client.is_some_and(|own| tab.other_focused_clients.remove(&own)) {
                tab.active = !tab.other_focused_clients.is_empty();
            }
        }
        Ok(tabs)
    }

    /// Slow, like [`Self::pane_details`].
    pub async fn clients(&mut self) -> Result<Vec<Client>> {
        let mut clients = listing::clients(&self.ask(Action::ListClients(())).await?.concat());
        clients.retain(|client| Some(client.id) != self.own_client);
        Ok(clients)
    }
}

/// Never stops reading: Zellij drops a client that falls behind.
async fn drain(
    reader: OwnedReadHalf,
    writer: Writer,
    replies: mpsc::Sender<Vec<String>>,
    reports: mpsc::Sender<Report>,
    is_drawn_for: &AtomicBool,
) -> Result<()> {
    let mut reader = BufReader::with_capacity(1 << 15, reader);
    loop {
        let length = reader.read_u32_le().await?;
        ensure!(length <= MAX_FRAME, "Zellij sent a frame of {length} bytes");
        let mut frame = vec![0; length as usize];
        reader.read_exact(&mut frame).await?;
        match proto::FromServer::decode(frame.as_slice())?.kind {
            Some(ServerMessage::Log(reply)) => {
                replies.try_send(reply.lines).context("Zellij sent answers that nobody asked for")?;
            }
            Some(ServerMessage::Render(())) => is_drawn_for.store(true, Ordering::Relaxed),
            Some(ServerMessage::LogError(error)) => log::info!("Zellij says: {}", error.lines.join(" ")),
            // Zellij may pick any connection for this, and pauses the pane for a second if no reply comes.
            // Told that there is no answer, it gives the pane what it last knew of a real terminal.
            Some(ServerMessage::TerminalQuery(query)) => {
                let (writer, reply) =
                    (writer.clone(), proto::ToServer { terminal_reply: Some(query), ..Default::default() });
                tokio::spawn(async move { writer.send([reply]).await });
            }
            Some(ServerMessage::PipeOutput(output)) if output.pipe_id == PIPE => {
                let sent = serde_json::from_str(&output.text)
                    .map_err(anyhow::Error::from)
                    .and_then(|report| Ok(reports.try_send(report)?));
                sent.unwrap_or_else(|error| log::warn!("dropped a report from the plugin: {error}"));
            }
            _ => {}
        }
    }
}
