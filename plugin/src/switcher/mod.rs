//! The switcher: an inbox to read, answer and prompt from, with history, settings and help beside it.

mod answer;
mod calls;
mod confirm;
mod drafts;
mod editor;
mod explain;
mod frame;
mod handover;
mod help;
mod hints;
mod history;
mod inbox;
mod input;
mod launch;
mod list;
mod panel;
mod question;
mod queue;
mod reply;
mod responses;
mod search;
mod settings;
mod subpage;

use zentry_wire::Millis;
use zentry_wire::plugin::{Intent, KeyAction, PluginCommand, PluginEvent, RowIntent, Search};

use crate::board::Board;
use crate::host::{Command, Key};
use crate::line::Line;
use crate::methods;
use crate::theme::Tone;
use history::HistoryPage;
use inbox::Inbox;
use list::{moved, query_line};
use question::Dialog;
use reply::ReplyBox;
use responses::Running;
use settings::SettingsPage;
use subpage::{Flow, Shared, Subpage};

/// Drafts go to the sidecar once typing has paused this long, and as the switcher closes.
const SAVE_AFTER: Millis = 700;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Page {
    #[default]
    Inbox,
    Settings,
    Help,
    History,
}

const PAGES: [(Page, &str); 4] =
    [(Page::Inbox, "Inbox"), (Page::Settings, "Settings"), (Page::Help, "Help"), (Page::History, "History")];

impl Page {
    fn turned(self, steps: usize) -> Self {
        PAGES[(self as usize + steps) % PAGES.len()].0
    }
}

/// What a click means.
#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    Page(Page),
    Row(String),
    /// A row's glyph, which selects it without going there.
    Select(String),
    Menu(String),
    Report(PluginEvent),
    /// Presses this key.
    Key(Key),
    /// Something of the open page's own.
    Item(usize),
    /// Lowers or raises a setting.
    Adjust(usize, i8),
    /// A wrapped line of the box that has the keyboard.
    Text {
        line: usize,
        indent: usize,
    },
    Panel,
    View(panel::View),
    /// A past conversation's key.
    Hide(String),
    Close,
}

/// What the text typed in the last line is for.
#[derive(Debug, Clone, PartialEq)]
enum Asking {
    Name(String),
    Key(KeyAction),
}

/// What has come of an action, shown for a while above the hints.
#[derive(Debug)]
struct Notice {
    words: String,
    tone: Tone,
    /// Set when it is first drawn.
    until: Option<Millis>,
}

#[derive(Debug, Default)]
pub struct Switcher {
    page: Page,
    inbox: Inbox,
    history: HistoryPage,
    settings: SettingsPage,
    help_scroll: usize,
    // Each of these four has the keyboard before those below it.
    dialog: Option<Dialog>,
    prompt: Option<(Asking, String)>,
    subpage: Option<Box<dyn Subpage>>,
    reply: Option<ReplyBox>,
    shared: Shared,
    running: Vec<Running>,
    notice: Option<Notice>,
    /// The day's tokens and cost, in words.
    today: String,
    today_asked: Option<Millis>,
    /// Counts keys, pastes and clicks. A late result may move the selection only if none has come since its call.
    inputs: u32,
    last_input: Millis,
    closing: bool,
    /// The preview that the sidecar was last asked for.
    requested: Option<PluginEvent>,
    drawn: Vec<Line<Target>>,
    /// What was painted above the prompt box, while only that box changes.
    backdrop: Option<frame::Backdrop>,
}

impl Switcher {
    fn start(&mut self, intent: Intent) {
        (self.page, self.inbox.menu) = (Page::Inbox, None);
        self.notice.take_if(|notice| notice.tone == Tone::Done);
        if !matches!(intent, Intent::Ask(_)) {
            (self.dialog, self.prompt, self.subpage, self.reply) = (None, None, None, None);
        }
        match intent {
            Intent::Inbox => {}
            Intent::History => self.page = Page::History,
            Intent::Ask(question) => self.dialog = Some(Dialog::new(question)),
            Intent::Help => self.page = Page::Help,
            Intent::Launch => self.subpage = Some(Box::new(launch::LaunchForm::new(&mut self.shared))),
            Intent::Rename(id) => {
                self.inbox.keep(id.clone());
                self.prompt = Some((Asking::Name(id), String::new()));
            }
            Intent::Row(id, intent) => self.start_on_row(id, intent),
        }
    }

    fn start_on_row(&mut self, id: String, intent: RowIntent) {
        let shared = &mut self.shared;
        self.inbox.select(id.clone());
        match intent {
            RowIntent::Read => self.inbox.panel.show(panel::View::Text),
            RowIntent::Mark => self.inbox.toggle_mark(id),
            RowIntent::Reply if self.inbox.marked.contains(&id) => self.reply_to_marked(),
            RowIntent::Reply => self.reply = Some(ReplyBox { targets: vec![id] }),
            RowIntent::Question => self.subpage = Some(Box::new(answer::AnswerPage::new(id, shared))),
            RowIntent::Queue => self.subpage = Some(Box::new(queue::QueuePage::new(id))),
            RowIntent::Handover => self.subpage = Some(Box::new(handover::HandoverPage::new(id, shared))),
            RowIntent::Close => self.subpage = Some(Box::new(confirm::ConfirmPage::close(id, shared))),
            RowIntent::Explain => self.subpage = Some(Box::new(explain::ExplainPage::new(id, shared))),
        }
    }

    fn reply_to_marked(&mut self) {
        self.reply = Some(ReplyBox { targets: self.inbox.marked.clone() });
    }

    /// What a sidebar would open the switcher for happens right here.
    fn report(&mut self, event: PluginEvent) {
        match event {
            PluginEvent::OpenSwitcher(intent) => self.start(intent),
            event => self.shared.calls.outbox.push(event),
        }
    }

    fn say(&mut self, words: String, tone: Tone) {
        self.notice = Some(Notice { words, tone, until: None });
    }

    fn follow(&mut self, flow: Flow, board: &Board) {
        match flow {
            Flow::Ignored | Flow::Stay => {}
            Flow::Back => self.subpage = None,
            Flow::Next(words) => {
                self.subpage = None;
                self.say(words, Tone::Done);
                self.select_next_waiting(board);
            }
            Flow::Open(intent) => self.start(intent),
            Flow::Submit(submission) => self.submit(submission),
        }
    }

    /// One of the sidecar's messages that only the switcher has a use for.
    pub fn receive(&mut self, message: PluginCommand, board: &Board) {
        match message {
            PluginCommand::Preview(preview) => self.inbox.panel.preview = preview,
            PluginCommand::Settings(settings) => self.settings.values = settings,
            PluginCommand::Start(intent) => self.start(intent),
            PluginCommand::Drafts(drafts) => self.shared.drafts.load(drafts),
            PluginCommand::Response { ticket, result } => self.respond(ticket, &result, board),
            _ => {}
        }
    }

    /// It has been shown or hidden, or has met a new sidecar, and must ask again for what it shows.
    pub fn forget_requests(&mut self) {
        (self.requested, self.today_asked) = (None, None);
    }

    fn save_drafts(&mut self) {
        let unsaved = self.shared.drafts.take_unsaved();
        // First, so that the deletion of a text that is being sent cannot undo its return after a refusal.
        self.shared.calls.outbox.splice(..0, unsaved.into_iter().map(PluginEvent::Draft));
    }

    pub fn take_commands(&mut self, now: Millis, is_leaving: bool) -> Vec<Command> {
        let close = std::mem::take(&mut self.closing).then_some(Command::Close);
        let is_sending =
            self.shared.calls.outbox.iter().any(|it| matches!(it, PluginEvent::Request { draft: Some(_), .. }));
        if is_leaving || is_sending || close.is_some() || now.abs_diff(self.last_input) >= SAVE_AFTER {
            self.save_drafts();
        }
        self.shared.calls.outbox.drain(..).map(Command::Report).chain(close).collect()
    }

    pub fn search(&self) -> Option<Search> {
        (self.page == Page::History).then(|| self.history.search.clone())
    }
}
