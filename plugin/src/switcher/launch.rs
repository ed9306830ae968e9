//! The form that starts an agent: which, on what machine, in what folder, whether in a new worktree, and with what first prompt.

use zentry_wire::start::{Folders, LaunchOptions};
use zentry_wire::{Code, Error};

use super::calls::{self, Response, Ticket};
use super::subpage::{self, Flow, Shared, Submission, Subpage, complaint};
use super::{Target, drafts, list, methods, moved};
use crate::app::Scene;
use crate::host::Key;
use crate::line::{Line, paragraph};
use crate::text;
use crate::theme::Tone;

pub const NONE_INSTALLED: &str = "No agent that Zentry knows is installed, or on the PATH that it was started with.";
const THIS_MACHINE: &str = "this one";
const LABEL: usize = 9;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Field {
    #[default]
    Agent,
    Folder,
    Place,
    Prompt,
    /// Drawn first, and only if a remote is linked.
    Machine,
}

const FIELDS: [Field; 5] = [Field::Agent, Field::Folder, Field::Place, Field::Prompt, Field::Machine];
/// What a click can choose besides a field. Suggestions count on from the last.
const HERE: usize = FIELDS.len();
const WORKTREE: usize = HERE + 1;
const START: usize = WORKTREE + 1;
const SUGGESTIONS: usize = START + 1;

impl Field {
    fn label(self) -> &'static str {
        ["Agent", "Folder", "Where", "Prompt", "Machine"][self as usize]
    }

    fn draft_key(self) -> &'static str {
        [drafts::FILTER, "launch folder", "", "launch prompt", ""][self as usize]
    }
}

/// A key that came before the answer that it needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Deferred {
    Complete,
    Start,
}

#[derive(Debug, Default)]
pub struct LaunchForm {
    field: Field,
    remotes: Vec<String>,
    /// Among this machine and then the remotes.
    machine: usize,
    /// Those of the chosen machine.
    options: Option<LaunchOptions>,
    listing: Option<Ticket>,
    /// The folders that start with the path that is typed.
    completions: Vec<String>,
    completing: Option<Ticket>,
    /// The suggestion that the arrows chose, for the agent and for the folder.
    chosen: [Option<usize>; 2],
    worktree: bool,
    /// What was typed for the folder, to put back if the start fails.
    submitted_folder: String,
    deferred: Option<Deferred>,
    message: Option<String>,
}

fn is_path(typed: &str) -> bool {
    typed.starts_with(['/', '~', '.'])
}

fn common_start(words: &[String]) -> &str {
    let Some(first) = words.first() else { return "" };
    let ends = first.char_indices().map(|(at, c)| at + c.len_utf8());
    &first[..ends.take_while(|end| words.iter().all(|word| word.starts_with(&first[..*end]))).last().unwrap_or(0)]
}

impl LaunchForm {
    pub fn new(shared: &mut Shared) -> Self {
        shared.drafts.take(Field::Agent.draft_key());
        Self { listing: Some(shared.calls.query(methods::launch_options(None))), ..Self::default() }
    }

    fn host(&self) -> Option<&str> {
        Some(self.remotes.get(self.machine.checked_sub(1)?)?)
    }

    fn fields(&self) -> &'static [Field] {
        &FIELDS[..FIELDS.len() - usize::from(self.remotes.is_empty())]
    }

    /// What was typed stays, and what the last machine offered goes.
    fn choose_machine(&mut self, machine: usize, shared: &mut Shared) {
        if machine == self.machine && (self.options.is_some() || self.listing.is_some()) {
            return;
        }
        (self.machine, self.options, self.completions, self.completing, self.chosen, self.message) =
            (machine, None, Vec::new(), None, [None; 2], None);
        self.listing = Some(shared.calls.query(methods::launch_options(self.host())));
    }

    fn ask_for_completions(&mut self, shared: &mut Shared) {
        let typed = Self::typed(Field::Folder, shared).to_owned();
        if is_path(&typed) {
            let base = self.options.as_ref().map(|options| options.absolute("."));
            self.completing = Some(shared.calls.query(methods::folders(self.host(), &typed, base)));
        }
    }

    fn typed(field: Field, shared: &Shared) -> &str {
        shared.drafts.text(field.draft_key()).trim_matches(['\n', '\t']).trim_start()
    }

    /// Each a value and what to say of it. Those that start with what is typed come first.
    fn suggestions(&self, field: Field, shared: &Shared) -> Vec<(&str, String)> {
        if field == Field::Machine {
            let machines = [THIS_MACHINE].into_iter().chain(self.remotes.iter().map(String::as_str));
            return machines.map(|machine| (machine, String::new())).collect();
        }
        let (Some(options), typed) = (&self.options, Self::typed(field, shared)) else { return Vec::new() };
        let mut all: Vec<(&str, String)> = match field {
            Field::Agent => {
                let presets = options.presets.iter();
                let presets = presets.map(|it| (it.name.as_str(), format!("{} {}", it.agent, it.flags.join(" "))));
                options.agents.iter().map(|agent| (agent.as_str(), String::new())).chain(presets).collect()
            }
            Field::Folder if is_path(typed) => {
                let recent = options.folders.iter().filter(|folder| !self.completions.contains(folder));
                let matching = recent.chain(&self.completions).filter(|folder| folder.starts_with(typed));
                return matching.map(|folder| (folder.as_str(), String::new())).collect();
            }
            Field::Folder => options.folders.iter().map(|folder| (folder.as_str(), String::new())).collect(),
            Field::Place | Field::Prompt | Field::Machine => Vec::new(),
        };
        let typed = typed.trim_end().to_lowercase();
        all.retain(|(value, _)| value.to_lowercase().contains(&typed));
        all.sort_by_key(|(value, _)| {
            let name = value.rsplit('/').next().unwrap_or(value).to_lowercase();
            (name != typed, !name.starts_with(&typed))
        });
        all
    }

    /// A path is taken as it is typed; anything else stands for its first match.
    fn highlighted(&self, field: Field, shared: &Shared) -> Option<usize> {
        if field == Field::Machine {
            return Some(self.machine);
        }
        let chosen = *self.chosen.get(field as usize)?;
        chosen.or((field == Field::Agent || !is_path(Self::typed(field, shared))).then_some(0))
    }

    fn value(&self, field: Field, shared: &Shared) -> String {
        let suggestions = self.suggestions(field, shared);
        let suggested = self.highlighted(field, shared).and_then(|at| suggestions.get(at));
        suggested.map_or(Self::typed(field, shared), |(value, _)| value).to_owned()
    }

    fn complete(&mut self, shared: &mut Shared) {
        if self.completing.is_some() {
            self.deferred = Some(Deferred::Complete);
            return;
        }
        let completed = match self.highlighted(Field::Folder, shared) {
            Some(_) => format!("{}/", self.value(Field::Folder, shared).trim_end_matches('/')),
            None if self.completions.len() == 1 => format!("{}/", self.completions[0]),
            None => common_start(&self.completions).to_owned(),
        };
        if completed.len() > Self::typed(Field::Folder, shared).len() || self.chosen[Field::Folder as usize].is_some() {
            shared.drafts.editor(Field::Folder.draft_key()).set(&completed);
            self.edited(shared);
        }
    }

    fn start(&mut self, shared: &mut Shared) -> Flow {
        let Some(options) = &self.options else {
            self.choose_machine(self.machine, shared);
            self.deferred = Some(Deferred::Start);
            return Flow::Stay;
        };
        let (agent, folder) = (self.value(Field::Agent, shared), self.value(Field::Folder, shared));
        let plain = options.presets.iter().find(|preset| preset.name == agent).map_or(&agent, |preset| &preset.agent);
        if !options.agents.contains(plain) {
            let message = format!("{plain} is not installed. Choose one from the list.");
            (self.field, self.message) =
                (Field::Agent, Some(if agent.is_empty() { NONE_INSTALLED.into() } else { message }));
            return Flow::Stay;
        }
        let site = methods::Site {
            host: self.host(),
            session: self.host().and(options.session.clone()),
            cwd: options.absolute(&folder),
        };
        let on_host = self.host().map(|host| format!(" on {host}")).unwrap_or_default();
        let worktree = if self.worktree { "a new worktree of " } else { "" };
        let draft = shared.drafts.take(Field::Prompt.draft_key());
        let prompt = Some(draft.text.as_str()).filter(|text| !text.trim().is_empty());
        let call = methods::start(&agent, site, self.worktree, prompt);
        self.submitted_folder = shared.drafts.take(Field::Folder.draft_key()).text;
        Flow::Submit(Submission { call, draft, what: format!("{agent} in {worktree}{folder}{on_host}") })
    }

    fn step(&mut self, fields: usize) {
        self.field = FIELDS[(self.field as usize + fields) % self.fields().len()];
    }

    fn move_highlight(&mut self, key: &Key, shared: &Shared) {
        let last = self.suggestions(self.field, shared).len().checked_sub(1);
        self.chosen[self.field as usize] = match (key, self.highlighted(self.field, shared)) {
            (Key::Up, at) => at.and_then(|at| at.checked_sub(1)),
            (key, at) => last.map(|last| at.map_or(0, |at| moved(at, key, last + 1))),
        };
    }

    fn draw_field(&self, field: Field, columns: usize, room: usize, shared: &mut Shared) -> Vec<Line<Target>> {
        let focused = field == self.field;
        let start = subpage::item(columns, field as usize, false);
        let start = start.cell(field.label(), if focused { Tone::Accent } else { Tone::Faint }, LABEL - 1);
        match field {
            Field::Place => {
                let option = |line: Line<Target>, item: usize, words: &str, on: bool| {
                    let tone = if on { Tone::Plain } else { Tone::Faint };
                    line.leads_to(Target::Item(item)).add(if on { "◉ " } else { "○ " }, tone).add(words, tone)
                };
                let words = if start.left() >= 25 { ["here   ", "a new worktree"] } else { ["here ", "worktree"] };
                vec![option(option(start, HERE, words[0], !self.worktree), WORKTREE, words[1], self.worktree)]
            }
            Field::Prompt => shared.drafts.editor(field.draft_key()).draw(start, room, "optional", focused),
            _ if !focused => {
                let value = text::tail(&self.value(field, shared), start.left());
                vec![start.add(&value, Tone::Plain)]
            }
            _ => {
                let invitation = if field == Field::Agent { "type to filter" } else { "a recent one, or a path" };
                let mut lines = match field {
                    Field::Machine => vec![start.add(&self.value(field, shared), Tone::Plain)],
                    _ => shared.drafts.editor(field.draft_key()).draw(start, room.min(2), invitation, true),
                };
                let (room, highlighted) = (room.saturating_sub(lines.len()), self.highlighted(field, shared));
                let suggestions = self.suggestions(field, shared);
                let fitting = if suggestions.len() > room && room > 1 { room - 1 } else { room };
                let first = (highlighted.unwrap_or(0) + 1).saturating_sub(fitting);
                let below = suggestions.len().saturating_sub(first + fitting);
                for (index, (value, note)) in suggestions.into_iter().enumerate().skip(first).take(fitting) {
                    let line = subpage::item(columns, SUGGESTIONS + index, highlighted == Some(index));
                    let line = line.cell("", Tone::Plain, LABEL - 1);
                    let value = text::tail(value, line.left());
                    lines.push(line.add(&value, Tone::Plain).add(&format!("  {note}"), Tone::Faint));
                }
                if fitting < room {
                    let line =
                        Line::new(columns).leads_to(Target::Key(if below > 0 { Key::PageDown } else { Key::PageUp }));
                    lines.push(line.cell("", Tone::Plain, LABEL).add(&list::out_of_view(first, below), Tone::Faint));
                }
                lines
            }
        }
    }
}

impl Subpage for LaunchForm {
    fn press(&mut self, key: &Key, shared: &mut Shared) -> Flow {
        self.deferred = None;
        match (key, self.field) {
            (Key::Esc, _) => return Flow::Back,
            (Key::Enter, Field::Prompt) | (Key::Ctrl('l'), _) => return self.start(shared),
            (Key::Tab, Field::Folder) if !Self::typed(Field::Folder, shared).is_empty() => self.complete(shared),
            (Key::Enter | Key::Tab, _) | (Key::Down, Field::Place) => self.step(1),
            (Key::Chord(spelled), _) if spelled == "Shift Tab" => self.step(self.fields().len() - 1),
            (Key::Up, Field::Agent)
                if !self.remotes.is_empty() && self.highlighted(Field::Agent, shared) == Some(0) =>
            {
                self.field = Field::Machine;
            }
            (Key::Char(letter), Field::Machine) => {
                let machines = self.suggestions(Field::Machine, shared);
                let mut after = (1..machines.len()).map(|step| (self.machine + step) % machines.len());
                let found = after.find(|at| machines[*at].0.starts_with(*letter));
                self.choose_machine(found.unwrap_or(self.machine), shared);
            }
            (key, Field::Machine) => self.choose_machine(moved(self.machine, key, 1 + self.remotes.len()), shared),
            (Key::Up | Key::Down | Key::PageUp | Key::PageDown, Field::Agent | Field::Folder) => {
                self.move_highlight(key, shared)
            }
            (Key::Ctrl('j'), Field::Agent | Field::Folder) => {}
            (Key::Up, Field::Place) => self.field = Field::Folder,
            (Key::Left | Key::Right | Key::Char(' '), Field::Place) => self.worktree = !self.worktree,
            // Words that are typed one field early are the prompt's.
            (Key::Char(_), Field::Place) => {
                self.field = Field::Prompt;
                return Flow::Ignored;
            }
            (_, Field::Place) => {}
            _ => return Flow::Ignored,
        }
        Flow::Stay
    }

    fn choose(&mut self, item: usize, shared: &mut Shared) -> Flow {
        match item {
            ..HERE => self.field = FIELDS[item],
            HERE | WORKTREE => (self.worktree, self.field) = (item == WORKTREE, Field::Prompt),
            START => return self.start(shared),
            _ if self.field == Field::Machine => {
                self.choose_machine(item - SUGGESTIONS, shared);
                self.step(1);
            }
            _ => {
                if let Some(chosen) = self.chosen.get_mut(self.field as usize) {
                    *chosen = Some(item - SUGGESTIONS);
                    self.step(1);
                }
            }
        }
        Flow::Stay
    }

    fn respond(&mut self, ticket: Ticket, response: &Response, shared: &mut Shared) -> Flow {
        if self.listing.take_if(|listing| *listing == ticket).is_some() {
            match calls::parse::<LaunchOptions>(response) {
                Ok(options) => {
                    self.message =
                        (options.agents.is_empty() && options.presets.is_empty()).then(|| NONE_INSTALLED.into());
                    if self.machine == 0 {
                        self.remotes.clone_from(&options.remotes);
                    }
                    self.options = Some(options);
                    self.ask_for_completions(shared);
                }
                Err(error) => (self.message, self.deferred) = (Some(error.message), None),
            }
        } else if self.completing.take_if(|completing| *completing == ticket).is_some() {
            self.completions = calls::parse(response).map(|it: Folders| it.folders).unwrap_or_default();
        } else {
            return Flow::Ignored;
        }
        match self.deferred.take() {
            Some(Deferred::Complete) => self.complete(shared),
            Some(Deferred::Start) => return self.start(shared),
            None => {}
        }
        Flow::Stay
    }

    fn focused_draft(&self) -> Option<String> {
        Some(
            if matches!(self.field, Field::Place | Field::Machine) { Field::Prompt } else { self.field }
                .draft_key()
                .into(),
        )
    }

    fn edited(&mut self, shared: &mut Shared) {
        self.message = None;
        shared.drafts.editor(Field::Prompt.draft_key()).message = None;
        if let Some(chosen) = self.chosen.get_mut(self.field as usize) {
            *chosen = None;
        }
        if self.field == Field::Folder {
            self.ask_for_completions(shared);
        }
    }

    fn refused(&mut self, error: &Error, shared: &mut Shared) {
        if Self::typed(Field::Folder, shared).is_empty() {
            shared.drafts.editor(Field::Folder.draft_key()).set(&self.submitted_folder);
        }
        self.field = match error.code {
            Code::FolderMissing => Field::Folder,
            Code::ProgramMissing | Code::UnknownAgent => Field::Agent,
            Code::WorktreeFailed => Field::Place,
            _ => Field::Prompt,
        };
    }

    fn hints(&self) -> String {
        match self.field {
            Field::Agent if !self.remotes.is_empty() => {
                "Enter next · ↑ ↓ choose · Shift Tab machine · Ctrl l start now · Esc back"
            }
            Field::Agent | Field::Machine => "Enter next · ↑ ↓ choose · Ctrl l start now · Esc back",
            Field::Folder => "Enter next · Tab complete · ↑ ↓ choose · Ctrl l start now · Esc back",
            Field::Place => "Enter next · Space change · Ctrl l start now · Esc back",
            Field::Prompt => "Enter start · Ctrl j new line · Tab first field · Esc back",
        }
        .into()
    }

    fn draw(&mut self, scene: &Scene<'_>, room: usize, shared: &mut Shared) -> Vec<Line<Target>> {
        let columns = scene.columns;
        let of_box = |field: Field| shared.drafts.get(field.draft_key())?.message.as_deref();
        let mut below = complaint(self.message.as_deref().or(of_box(self.field)).or(of_box(Field::Prompt)), columns);
        below.extend(self.listing.iter().flat_map(|_| paragraph("Reading…", Tone::Faint, columns, 1, 1)));
        let button = Line::new(columns).cell("", Tone::Plain, LABEL).leads_to(Target::Item(START));
        below.insert(0, button.add("[ Start ]", Tone::Accent).leads_to(None));
        let spare = room.saturating_sub(1 + self.fields().len() + below.len());
        let mut lines = vec![subpage::heading("New agent", columns)];
        let (others, machine) = self.fields().split_at(Field::Machine as usize);
        for &field in machine.iter().chain(others) {
            lines.extend(self.draw_field(field, columns, 1 + if field == self.field { spare } else { 0 }, shared));
        }
        lines.extend(below);
        lines
    }
}
