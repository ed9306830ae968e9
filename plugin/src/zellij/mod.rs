//! Joins the pure [`App`] to Zellij.

pub mod api;
mod events;
mod hold;
mod intercept;
mod keys;
mod turn;

use std::time::{SystemTime, UNIX_EPOCH};

use zentry_plugin::App;
use zentry_plugin::host::{Command, Input};
use zentry_wire::Millis;
use zentry_wire::plugin::{self as wire, KEY_PIPE, KeyAction, PERMISSIONS, PIPE, ROLE, Role};

use api::answers::Ids;
use api::calls::{self, Length, Place};
use api::notices::{Event, Topic};
use api::{Pair, PaneId};

/// Finds the binary through the link that it keeps, since Zellij's PATH may not have it. No outside text goes in here.
const START_SIDECAR: &str =
    r#"z="${XDG_DATA_HOME:-$HOME/.local/share}/zentry/zentry"; [ -x "$z" ] || z=zentry; exec "$z" sidecar start "$@""#;

pub struct Plugin {
    app: App,
    role: Role,
    ids: Option<Ids>,
    keys: keys::Keys,
    interceptor: intercept::Interceptor,
    /// Waiting for its turn to ask for permissions.
    queued: bool,
    /// Rows and columns.
    size: (usize, usize),
    frame: String,
}

impl Default for Plugin {
    fn default() -> Self {
        let role = Role::default();
        Self {
            app: App::new(role),
            role,
            ids: None,
            keys: keys::Keys::default(),
            interceptor: intercept::Interceptor::default(),
            queued: false,
            size: (0, 0),
            frame: String::new(),
        }
    }
}

fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as Millis)
}

impl Plugin {
    fn load(&mut self, configuration: &[Pair]) {
        let role = configuration.iter().find(|setting| setting.name == ROLE);
        self.role = role.and_then(|setting| Role::named(&setting.value)).unwrap_or_default();
        self.app = App::new(self.role);
        let version = calls::zellij_version().unwrap_or_default();
        if version.split('.').map_while(|part| part.parse().ok()).collect::<Vec<u32>>() < vec![0, 45] {
            return self
                .app
                .refuse(format!("Zentry needs Zellij 0.45 or later, and this is {version}. See zellij.dev."));
        }
        self.ids = calls::own_ids();
        calls::subscribe(&[Topic::PermissionRequestResult, Topic::Timer]);
        self.ask_permission();
    }

    fn update(&mut self, event: Event) -> bool {
        match event {
            Event::Timer if self.queued => self.ask_permission(),
            Event::Permission(granted) => {
                turn::release();
                if granted {
                    self.settle_in();
                }
                return self.handle(Input::Permission(granted));
            }
            Event::Keymap(keymap) if self.role == Role::Keys => {
                self.keys.learn(&keymap);
                self.bind();
            }
            Event::RightClick { client, line, column } => {
                let own = self.ids.as_ref().filter(|ids| ids.client == client);
                let pane = own.and_then(|ids| calls::content_of(PaneId::plugin(ids.plugin)));
                return pane
                    .and_then(|pane| events::right_click(line, column, &pane))
                    .is_some_and(|input| self.handle(input));
            }
            Event::BeforeClose => self.report(wire::Event::Closed),
            event if self.role == Role::Keys => {
                self.interceptor.handle(event, &self.keys).into_iter().for_each(|event| self.report(event))
            }
            event => return events::input(event).is_some_and(|input| self.handle(input)),
        }
        false
    }

    fn pipe(&mut self, name: &str, payload: &str) -> bool {
        if name == KEY_PIPE {
            let pressed = KeyAction::ALL.into_iter().find(|action| action.name() == payload);
            if let Some(action) = pressed.filter(|action| self.keys.has_own_key(*action)) {
                let event = self.interceptor.press(action);
                self.report(event);
            }
        }
        name == PIPE && serde_json::from_str(payload).is_ok_and(|order| self.handle(Input::Order(order)))
    }

    fn render(&mut self, rows: usize, columns: usize) -> String {
        if std::mem::replace(&mut self.size, (rows, columns)) != self.size || self.frame.is_empty() {
            self.frame = self.app.frame(now(), rows, columns);
            self.run_commands();
        }
        // Wrapping off: a character that Zellij measures otherwise must not push the lines from their click targets.
        format!("\x1b[?7l{}", self.frame)
    }

    fn ask_permission(&mut self) {
        self.queued = !turn::take();
        if self.queued {
            return calls::wake_after(50);
        }
        // The theme comes with the state that follows a grant. With `InitialKeybinds`, it comes without every key binding.
        calls::subscribe(&[Topic::InitialKeybinds]);
        calls::subscribe(&[Topic::ModeUpdate]);
        calls::request_permissions(&PERMISSIONS.map(|permission| permission.name));
    }

    /// Only now: a pane that cannot be selected cannot be granted anything.
    fn settle_in(&mut self) {
        use Topic::*;
        // Subscribing again is what sends the key bindings, now that they may be read.
        calls::subscribe(&[InitialKeybinds, BeforeClose]);
        if self.role == Role::Keys {
            // Zellij keeps this on for an instance that was reloaded in the middle of a hold.
            calls::intercept_keys(false);
            // A hidden plugin gets `ModeUpdate` only if its last call names it.
            calls::subscribe(&[InterceptedKeyPress, ModeUpdate]);
            return calls::hide_self();
        }
        calls::subscribe(&[TabUpdate, Visible, Mouse, Key, PastedText, RunCommandResult]);
        if self.role == Role::Switcher {
            calls::subscribe(&[UserAction]);
        }
        match &self.ids {
            _ if self.role == Role::Sidebar => calls::refuse_focus(),
            Some(ids) => {
                calls::rename(PaneId::plugin(ids.plugin), "Zentry");
                calls::move_floating(PaneId::plugin(ids.plugin), place(self.role));
            }
            None => {}
        }
    }

    /// Says whether the pane needs drawing again.
    fn handle(&mut self, input: Input) -> bool {
        let now = now();
        self.app.handle(now, input);
        let frame = self.app.is_drawn().then(|| self.app.frame(now, self.size.0, self.size.1));
        self.run_commands();
        frame.is_some_and(|frame| std::mem::replace(&mut self.frame, frame) != self.frame)
    }

    fn run_commands(&mut self) {
        for command in self.app.take_commands() {
            match command {
                Command::Report(event) => self.report(event),
                Command::Wake(after) => calls::wake_after(after),
                Command::StartSidecar { even_if_stopped } => {
                    let argv = ["sh", "-c", START_SIDECAR, "zentry", "--unless-stopped"];
                    calls::run(&argv[..argv.len() - usize::from(even_if_stopped)]);
                }
                Command::Jump { session: Some(name), tab, pane } => calls::switch_session(name, tab, pane),
                Command::Jump { pane: Some(id), .. } => calls::focus_terminal(id),
                Command::Jump { tab, .. } => calls::focus_tab(tab),
                Command::Launch { role, url } => launch(role, url),
                Command::Float { title, argv } => float(&title, &argv),
                Command::Bind(bindings) => {
                    self.keys.want(bindings);
                    self.bind();
                }
                Command::Hold { pane, on } => {
                    self.interceptor.hold(pane, on).into_iter().for_each(|event| self.report(event))
                }
                Command::Type { pane, text } => calls::type_into(pane, text),
                Command::FindPids(panes) => {
                    let pids = panes.into_iter().filter_map(|pane| Some((pane, calls::pid_of(pane)?)));
                    self.report(wire::Event::Pids(pids.collect()));
                }
                Command::Reload => self.ids.iter().for_each(|ids| calls::reload(ids.plugin)),
                Command::Close if self.role == Role::Sidebar => {}
                Command::Close => {
                    self.report(wire::Event::Closed);
                    // Events still come for a moment, and must not announce it again.
                    self.ids = None;
                    calls::close_self();
                }
            }
        }
    }

    fn bind(&mut self) {
        if let Some(outcome) = self.ids.as_ref().and_then(|ids| self.keys.bind(ids.plugin)) {
            self.report(outcome);
        }
    }

    fn report(&self, event: wire::Event) {
        let Some(ids) = &self.ids else { return };
        let report = wire::Report { plugin: ids.plugin, client: ids.client, role: self.role, event };
        calls::pipe_out(PIPE, serde_json::to_string(&report).unwrap_or_default());
    }
}

fn launch(role: Role, url: String) {
    let setting = Pair { name: ROLE.into(), value: role.name().into() };
    match role {
        Role::Keys => calls::load_hidden_plugin(url, setting),
        _ => calls::float_plugin(url, setting, place(role)),
    }
}

fn float(title: &str, argv: &[String]) {
    let Some((program, args)) = argv.split_first() else { return };
    if let Some(pane) = calls::float_command(program, args, place(Role::Switcher)) {
        calls::rename(pane, title);
    }
}

fn place(role: Role) -> Place {
    let percent = |amount| Length { is_percent: true, amount };
    let cells = |amount| Length { is_percent: false, amount };
    let (x, width) = if role == Role::Switcher { (percent(10), percent(80)) } else { (cells(0), cells(32)) };
    Place { x, y: percent(10), width, height: percent(80) }
}
