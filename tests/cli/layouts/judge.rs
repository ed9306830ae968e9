//! What Zellij makes of a layout. `zellij action new-tab` parses it and sends the tabs to a session, which this stands in for.

use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::mpsc::{self, Receiver, Sender};

use prost::Message;
use zentry_test_support::Sandbox;

const SOCKETS: &str = "judge";

#[derive(Clone, PartialEq, Message)]
struct Request {
    #[prost(message, optional, tag = "9")]
    call: Option<Call>,
    #[prost(message, optional, tag = "13")]
    is_alive: Option<()>,
}

#[derive(Clone, PartialEq, Message)]
struct Call {
    #[prost(message, required, tag = "1")]
    action: Action,
}

#[derive(Clone, PartialEq, Message)]
struct Action {
    #[prost(message, optional, tag = "42")]
    new_tab: Option<Tab>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Tab {
    #[prost(message, required, tag = "1")]
    tiled: Pane,
    #[prost(bytes = "vec", repeated, tag = "2")]
    floating: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = "3")]
    swaps: Vec<Swap>,
    #[prost(string, optional, tag = "5")]
    name: Option<String>,
    #[prost(bool, tag = "6")]
    is_focused: bool,
}

#[derive(Clone, PartialEq, Message)]
struct Swap {
    #[prost(message, repeated, tag = "1")]
    variants: Vec<Variant>,
}

#[derive(Clone, PartialEq, Message)]
struct Variant {
    #[prost(message, required, tag = "1")]
    limit: Limit,
    #[prost(message, required, tag = "2")]
    tiled: Pane,
}

#[derive(Clone, PartialEq, Message)]
struct Limit {
    #[prost(int32, tag = "1")]
    kind: i32,
    #[prost(uint32, optional, tag = "2")]
    panes: Option<u32>,
}

#[derive(Clone, PartialEq, Message)]
struct Pane {
    #[prost(int32, tag = "1")]
    direction: i32,
    #[prost(string, optional, tag = "2")]
    name: Option<String>,
    #[prost(message, repeated, tag = "3")]
    children: Vec<Pane>,
    #[prost(bytes = "vec", optional, tag = "4")]
    size: Option<Vec<u8>>,
    #[prost(bytes = "vec", optional, tag = "5")]
    run: Option<Vec<u8>>,
    #[prost(bool, optional, tag = "6")]
    borderless: Option<bool>,
    #[prost(string, optional, tag = "7")]
    focus: Option<String>,
    #[prost(bool, tag = "9")]
    stacked: bool,
    /// Where a swap layout puts further panes.
    #[prost(uint32, optional, tag = "10")]
    slot: Option<u32>,
    #[prost(bool, tag = "11")]
    expanded: bool,
    #[prost(bool, tag = "12")]
    hides_floating: bool,
    #[prost(string, optional, tag = "13")]
    contents: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Slots {
    Matter,
    AreIgnored,
}

impl Pane {
    /// Returns how many there were.
    fn remove_sidebars(&mut self) -> usize {
        let before = self.children.len();
        self.children
            .retain(|pane| !String::from_utf8_lossy(pane.run.as_deref().unwrap_or_default()).contains("zentry.wasm"));
        before - self.children.len() + self.children.iter_mut().map(Self::remove_sidebars).sum::<usize>()
    }

    fn is_plain_split(&self) -> bool {
        !self.children.is_empty() && self.size.is_none() && self.focus.is_none() && !self.stacked
    }

    /// Without the splits that change nothing.
    fn simplified(mut self, slots: Slots) -> Self {
        if let Some(at) = self.slot.take().filter(|_| slots == Slots::Matter) {
            let further = Self { name: Some("further panes".into()), ..Self::default() };
            self.children.insert(self.children.len().min(at as usize), further);
        }
        // `new-tab` gives its own folder to the panes of a swap layout that has a template. A new session has none to give.
        let is_plugin = |run: &Vec<u8>| run.first() == Some(&(2 << 3 | 2));
        self.run = self.run.filter(|run| slots == Slots::AreIgnored || is_plugin(run));
        if self.children.is_empty() {
            return Self { direction: 0, ..self };
        }
        let (direction, stacked) = (self.direction, self.stacked);
        let inline = |pane: Self| match pane.is_plain_split() && pane.direction == direction && !stacked {
            true => pane.children,
            false => vec![pane],
        };
        let children = std::mem::take(&mut self.children).into_iter().map(|pane| pane.simplified(slots));
        let mut split = Self { children: children.flat_map(inline).collect(), run: None, ..self };
        if split.is_plain_split() && split.children.len() == 1 { split.children.remove(0) } else { split }
    }

    fn simplified_root(self, slots: Slots) -> Self {
        let hides_floating = self.hides_floating;
        Self { hides_floating, ..self.simplified(slots) }
    }
}

impl Tab {
    fn variants(&mut self) -> impl Iterator<Item = &mut Variant> {
        self.swaps.iter_mut().flat_map(|swap| &mut swap.variants)
    }

    fn simplified(mut self) -> Self {
        self.tiled = std::mem::take(&mut self.tiled).simplified_root(Slots::AreIgnored);
        self.variants().for_each(|it| it.tiled = std::mem::take(&mut it.tiled).simplified_root(Slots::Matter));
        self
    }

    /// `None` unless the tab and each of its swap layouts had exactly one.
    pub fn without_sidebar(mut self) -> Option<Self> {
        let mut counts = vec![self.tiled.remove_sidebars()];
        for variant in self.variants() {
            counts.push(variant.tiled.remove_sidebars());
            variant.limit.panes = variant.limit.panes.map(|panes| panes - 1);
        }
        counts.iter().all(|count| *count == 1).then(|| self.simplified())
    }
}

pub struct Judge<'a> {
    sandbox: &'a Sandbox,
    tabs: Receiver<Tab>,
}

impl<'a> Judge<'a> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        let folder = sandbox.path(SOCKETS).join("contract_version_1");
        std::fs::create_dir_all(&folder).unwrap();
        let listener = UnixListener::bind(folder.join("judge")).unwrap();
        let (sender, tabs) = mpsc::channel();
        std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(serve(stream, &sender))));
        Self { sandbox, tabs }
    }

    /// `None` if Zellij rejects it.
    pub fn read(&self, file: &str) -> Option<Vec<Tab>> {
        self.read_named(self.sandbox.path(file).to_str().unwrap())
    }

    pub fn read_named(&self, layout: &str) -> Option<Vec<Tab>> {
        let mut zellij = self.sandbox.command("zellij");
        // The user's configuration is kept out, since it may name a layout that Zellij rejects.
        zellij.env("ZELLIJ_SOCKET_DIR", self.sandbox.path(SOCKETS)).env("ZELLIJ_CONFIG_FILE", "/dev/null");
        let output = zellij.args(["--session", "judge", "action", "new-tab", "--layout", layout]).output().unwrap();
        let tabs: Vec<Tab> = self.tabs.try_iter().map(Tab::simplified).collect();
        assert_eq!(output.status.success(), !tabs.is_empty(), "{output:?}");
        output.status.success().then_some(tabs)
    }
}

fn serve(mut stream: UnixStream, tabs: &Sender<Tab>) -> std::io::Result<()> {
    const CONNECTED: [u8; 6] = [2, 0, 0, 0, 4 << 3 | 2, 0];
    const UNBLOCK_INPUT: [u8; 6] = [2, 0, 0, 0, 2 << 3 | 2, 0];
    loop {
        let mut length = [0; 4];
        stream.read_exact(&mut length)?;
        let mut bytes = vec![0; u32::from_le_bytes(length) as usize];
        stream.read_exact(&mut bytes)?;
        let request = Request::decode(bytes.as_slice())?;
        if request.is_alive.is_some() {
            stream.write_all(&CONNECTED)?;
        } else if let Some(call) = request.call {
            call.action.new_tab.into_iter().for_each(|tab| tabs.send(tab).unwrap());
            stream.write_all(&UNBLOCK_INPUT)?;
        }
    }
}
