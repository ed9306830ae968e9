//! One instance of the plugin.

use zentry_wire::Millis;
use zentry_wire::plugin::{HEARTBEAT, LAYOUT_DELAY, PluginCommand, PluginEvent, RESTING_HEARTBEAT, Role, Search};

use crate::board::Board;
use crate::cached_frame::CachedFrame;
use crate::host::{Command, Input, Key};
use crate::line::{self, Line};
use crate::liveness::Liveness;
use crate::look;
use crate::sidebar::{self, Sidebar};
use crate::switcher::Switcher;
use crate::theme::{Theme, Tone};
use crate::timers::Timers;

const MESSAGE_DURATION: Millis = 6000;
const DENIED: &str = "Zentry was denied its permissions, so it can show nothing. Run `zentry setup` or `zentry`, then start a new session.";

/// What a surface draws from.
pub struct Scene<'a> {
    pub board: &'a Board,
    pub now: Millis,
    pub rows: usize,
    pub columns: usize,
    /// A line from the sidecar for the user.
    pub saying: Option<&'a str>,
}

#[derive(Debug)]
enum Surface {
    Sidebar(Sidebar),
    Switcher(Box<Switcher>),
}

#[derive(Debug)]
pub struct App {
    role: Role,
    surface: Surface,
    board: Board,
    liveness: Liveness,
    cached_frame: Option<CachedFrame>,
    theme: Theme,
    /// Why it cannot work at all.
    refusal: Option<String>,
    granted: bool,
    shown: bool,
    change_reported: Millis,
    timers: Timers,
    saying: Option<(String, Millis)>,
    /// The past conversations that the sidecar was last asked for.
    search: Option<Search>,
    commands: Vec<Command>,
}

impl App {
    pub fn new(role: Role) -> Self {
        let surface = match role {
            Role::Switcher => Surface::Switcher(Box::default()),
            _ => Surface::Sidebar(Sidebar::new(role == Role::Floating)),
        };
        Self {
            role,
            surface,
            board: Board::default(),
            liveness: Liveness::default(),
            cached_frame: None,
            theme: Theme::default(),
            refusal: None,
            granted: false,
            shown: false,
            change_reported: 0,
            timers: Timers::default(),
            saying: None,
            search: None,
            commands: Vec::new(),
        }
    }

    pub fn refuse(&mut self, why: String) {
        self.refusal = Some(why);
    }

    pub fn is_drawn(&self) -> bool {
        self.role != Role::Keys && (self.shown || self.refusal.is_some())
    }

    /// What the inputs and frames so far ask of Zellij.
    pub fn take_commands(&mut self) -> Vec<Command> {
        std::mem::take(&mut self.commands)
    }

    pub fn handle(&mut self, now: Millis, input: Input) {
        // Zellij tells it again at each change of mode.
        if matches!(input, Input::Theme(theme) if theme.legible() == self.theme) {
            return;
        }
        self.cached_frame.take_if(|_| CachedFrame::is_outdated_by(&input));
        if let Surface::Switcher(switcher) = &mut self.surface {
            switcher.note(now, &input);
        }
        match input {
            Input::Permission(false) => self.refuse(DENIED.into()),
            Input::Permission(true) => {
                (self.granted, self.refusal) = (true, None);
                // A sidebar may be in a background tab; the others were opened just now.
                self.shown = self.role != Role::Sidebar;
                self.liveness.show(now);
                // Even if hidden: the roll call may be over, and in a session with no client none is ever shown.
                self.announce();
            }
            Input::Theme(theme) => self.theme = theme.legible(),
            Input::Timer => {
                self.timers.ring(now);
                if self.granted && self.is_drawn() && self.liveness.should_start(now) {
                    (self.search, self.cached_frame) = (None, None);
                    self.commands.extend([
                        Command::StartSidecar { even_if_stopped: false },
                        Command::Report(PluginEvent::Shown),
                    ]);
                }
            }
            _ if !self.granted => {}
            Input::Shown(true) if self.shown && now.abs_diff(self.change_reported) < LAYOUT_DELAY => {}
            Input::Shown(true) if self.shown => {
                self.change_reported = now;
                self.commands.push(Command::Report(PluginEvent::SessionChanged));
            }
            Input::Shown(shown) => self.set_shown(now, shown),
            Input::PluginCommand(order) => self.obey(now, order),
            Input::StartFailed(why) => self.liveness.fail(why),
            Input::Key(Key::Esc) if self.liveness.notice(now).is_some() => self.commands.push(Command::Close),
            Input::Click { .. } if self.liveness.notice(now).is_some() => {
                self.commands.push(Command::StartSidecar { even_if_stopped: true });
            }
            input => match &mut self.surface {
                Surface::Sidebar(sidebar) => self.commands.extend(sidebar.handle(input)),
                Surface::Switcher(switcher) => switcher.handle(now, input, &self.board),
            },
        }
        self.collect_from_switcher(now);
        if self.granted && self.is_drawn() {
            let spinning = self.board.rows().chain(self.board.tasks()).any(look::spins);
            self.commands.extend(self.timers.next(now, spinning, self.liveness.patience(now)).map(Command::Wake));
        }
    }

    /// What was typed is saved before the switcher closes, which must come last.
    fn collect_from_switcher(&mut self, now: Millis) {
        let Surface::Switcher(switcher) = &mut self.surface else { return };
        let close = self.commands.pop_if(|command| *command == Command::Close);
        self.commands.extend(switcher.take_commands(now, close.is_some() || !self.shown));
        self.commands.extend(close);
    }

    fn set_shown(&mut self, now: Millis, shown: bool) {
        if std::mem::replace(&mut self.shown, shown) != shown {
            self.liveness.show(now);
            self.announce();
        }
    }

    fn announce(&mut self) {
        self.commands.push(Command::Report(if self.shown { PluginEvent::Shown } else { PluginEvent::Hidden }));
        self.search = None;
        if let Surface::Switcher(switcher) = &mut self.surface {
            switcher.forget_requests();
        }
    }

    fn obey(&mut self, now: Millis, order: PluginCommand) {
        match (order, &mut self.surface) {
            (PluginCommand::RollCall, surface) => {
                if let Surface::Switcher(switcher) = surface {
                    switcher.meet_new_sidecar(&self.board);
                }
                self.announce();
            }
            (PluginCommand::Update(update), _) => {
                self.liveness.hear(now, HEARTBEAT);
                self.board.apply(update);
            }
            (PluginCommand::Resting, _) => self.liveness.hear(now, RESTING_HEARTBEAT),
            (PluginCommand::History(history), _) => self.board.history = Some(history),
            (PluginCommand::Say(words), _) => self.saying = Some((words, now + MESSAGE_DURATION)),
            (PluginCommand::Jump { session, tab, pane }, _) => {
                self.commands.push(Command::Jump { session, tab, pane });
                self.commands.extend((self.role == Role::Switcher).then_some(Command::Close));
            }
            (PluginCommand::Launch { role, url }, _) => self.commands.push(Command::Launch { role, url }),
            (PluginCommand::Float { title, argv, in_place }, _) => {
                self.commands.push(Command::Float { title, argv, in_place });
                self.commands.extend((self.role == Role::Switcher).then_some(Command::Close));
            }
            (PluginCommand::Bind(keys), _) => self.commands.push(Command::Bind(keys)),
            (PluginCommand::Hold { pane, on }, _) => self.commands.push(Command::Hold { pane, on }),
            (PluginCommand::Type { pane, text }, _) => {
                self.commands.extend([Command::Type { pane, text }, Command::Report(PluginEvent::Typed)]);
            }
            (PluginCommand::FindPids(panes), _) => self.commands.push(Command::FindPids(panes)),
            (PluginCommand::SetSwapLayouts { tab, layout }, _) => {
                self.commands.push(Command::SetSwapLayouts { tab, layout });
            }
            (PluginCommand::Reload, _) => self.commands.push(Command::Reload),
            (PluginCommand::Close, _) => self.commands.push(Command::Close),
            (message, Surface::Switcher(switcher)) => switcher.receive(message, &self.board),
            (_, Surface::Sidebar(_)) => {}
        }
    }

    /// The whole pane, as escape sequences. Clicks are judged against the frame drawn last.
    pub fn frame(&mut self, now: Millis, rows: usize, columns: usize) -> String {
        let waiting = !self.liveness.has_answered() && self.board.context.session.is_empty();
        let notice = self.refusal.clone().or_else(|| self.liveness.notice(now).filter(|_| self.shown));
        if notice.is_some() || waiting {
            let mut lines: Vec<Line<()>> = vec![Line::new(columns).add(" AGENTS", Tone::Strong), Line::new(columns)];
            lines.extend(line::paragraph(&notice.unwrap_or_default(), Tone::Plain, columns, 1, rows));
            lines.truncate(rows);
            return line::paint(&lines, &self.theme);
        }
        if let Some(frame) = self.cached_frame.as_mut().and_then(|cached_frame| cached_frame.at(now, rows, columns)) {
            return frame;
        }
        let saying = self.saying.as_ref().filter(|(_, until)| now < *until).map(|(words, _)| words.as_str());
        let scene = Scene { board: &self.board, now, rows, columns, saying };
        let (frame, search) = match &mut self.surface {
            Surface::Sidebar(sidebar) => (line::paint(sidebar.draw(&scene), &self.theme), sidebar::search(&self.board)),
            Surface::Switcher(switcher) => (switcher.frame(&scene, &self.theme), switcher.search()),
        };
        self.cached_frame = (self.role != Role::Switcher).then(|| CachedFrame::new(frame.clone(), &scene));
        self.collect_from_switcher(now);
        if self.shown && search != self.search {
            self.search.clone_from(&search);
            self.commands.push(Command::Report(PluginEvent::History(search)));
        }
        frame
    }
}
