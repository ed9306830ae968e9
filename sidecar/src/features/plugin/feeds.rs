//! What an instance asks to be sent again as it changes: a preview, and a page of the history.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use tokio::task::JoinSet;
use unicode_width::UnicodeWidthChar;
use zentry_host::Instance;
use zentry_wire::Entry;
use zentry_wire::plugin::{PluginCommand, Preview, Search};
use zentry_wire::request::{Origin, ReadScreen};

use super::Ui;
use crate::details::{details, size};
use crate::runtime::{Handle, footprint};

const PREVIEW_INTERVAL: Duration = Duration::from_millis(250);
const HISTORY_INTERVAL: Duration = Duration::from_secs(2);

/// By server and instance.
#[derive(Default)]
struct AllFeeds(RefCell<HashMap<(u32, Instance), Feeds>>);

/// Dropping a set ends its task.
#[derive(Default)]
struct Feeds {
    preview: JoinSet<()>,
    history: JoinSet<()>,
    search: Option<Search>,
}

fn with_feeds<T>(ui: &Ui, change: impl FnOnce(&mut Feeds) -> T) -> T {
    change(ui.handle.resource::<AllFeeds>().0.borrow_mut().entry((ui.person.server, ui.person.instance)).or_default())
}

/// The instance has been shown, and has not closed since.
pub fn is_open(ui: &Ui) -> bool {
    ui.handle.resource::<AllFeeds>().0.borrow().contains_key(&(ui.person.server, ui.person.instance))
}

pub fn end_feeds(handle: &Handle, server: u32) {
    handle.resource::<AllFeeds>().0.borrow_mut().retain(|(own, _), _| *own != server);
}

pub fn end_feeds_of_plugin(ui: &Ui) {
    let closed = (ui.person.server, ui.person.instance.plugin);
    ui.handle.resource::<AllFeeds>().0.borrow_mut().retain(|(server, at), _| (*server, at.plugin) != closed);
}

/// Sends what `make` gives whenever that differs, until it gives nothing.
fn feed(ui: Ui, interval: Duration, make: impl AsyncFn(&Ui) -> Option<PluginCommand> + 'static) -> JoinSet<()> {
    let mut task = JoinSet::new();
    task.spawn_local(async move {
        let mut sent = None;
        while let Some(command) = make(&ui).await {
            if sent.as_ref() != Some(&command) {
                ui.send(sent.insert(command).clone());
            }
            tokio::time::sleep(interval).await;
        }
    });
    task
}

pub fn history(ui: Ui, search: Option<Search>) {
    let page =
        async |ui: &Ui| ui.call(with_feeds(ui, |feeds| feeds.search.clone())?).await.ok().map(PluginCommand::History);
    let history = search.as_ref().map(|_| feed(ui.clone(), HISTORY_INTERVAL, page)).unwrap_or_default();
    with_feeds(&ui, |feeds| (feeds.history, feeds.search) = (history, search));
}

pub fn refresh_history(ui: Ui) {
    history(ui.clone(), with_feeds(&ui, |feeds| feeds.search.clone()));
}

pub fn preview(ui: Ui, id: Option<String>, lines: usize, columns: usize) {
    let start = |id: String| {
        feed(ui.clone(), PREVIEW_INTERVAL, async move |ui| {
            let screen = ui.call(ReadScreen { target: id.clone(), origin: Origin::default() }).await;
            let mut entry = ui.handle.read(|state| state.find(&id, &Origin::default())).ok()?;
            let mut agents = ui.handle.view().snapshot(None, false).agents;
            footprint::measure(&ui.handle, &mut agents).await;
            entry.memory_bytes = agents.iter().find(|it| it.id == entry.id).and_then(|it| it.memory_bytes);
            let total =
                agents.iter().filter(|it| !it.stale).filter_map(|it| it.memory_bytes).reduce(u64::saturating_add);
            // What is out of reach still has its details.
            let preview = cut(&entry, &screen.unwrap_or_default().text, lines, columns);
            Some(PluginCommand::Preview(Preview { total_memory: total.map(size), ..preview }))
        })
    };
    let preview = id.map(start).unwrap_or_default();
    with_feeds(&ui, |feeds| feeds.preview = preview);
}

/// The end of a screen, without runs of blank lines, cut to the switcher's size.
fn cut(entry: &Entry, screen: &str, lines: usize, columns: usize) -> Preview {
    let screen = zentry_engine::text::screen(screen);
    let mut kept: Vec<&str> = screen.lines().collect();
    kept.dedup_by(|line, previous| line.is_empty() && previous.is_empty());
    let cut_line = |line: &&str| {
        let mut width = 0;
        let fits = |c: &char| {
            width += c.width().unwrap_or(0);
            width <= columns
        };
        line.chars().take_while(fits).collect::<String>().trim_end().to_owned()
    };
    let lines = kept[kept.len().saturating_sub(lines)..].iter().map(cut_line).collect();
    Preview { id: entry.id.to_string(), lines, details: details(entry), total_memory: None }
}
