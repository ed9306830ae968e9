//! Joins the pure [`App`] to Zellij.

mod decode;
mod events;
mod exports;
mod hold;
mod intercept;
mod key;
mod keys;
mod swap_layouts;
mod turn;

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use zellij_tile::prelude::{CommandToRun, EventType, FloatingPaneCoordinates, PaneId, PermissionType, PluginIds};
use zellij_tile::shim;
use zentry_plugin::App;
use zentry_plugin::host::{Command, Input};
use zentry_plugin::permission::PermissionRequest;
use zentry_plugin::repaint::Repaint;
use zentry_wire::Millis;
use zentry_wire::plugin::{self as wire, KEY_PIPE, KeyAction, PERMISSIONS, PIPE, ROLE, Role};

use decode::Event;

/// Finds the binary through the link that it keeps, since Zellij's PATH may not have it. No outside text goes in here.
const START_SIDECAR: &str =
    r#"z="${XDG_DATA_HOME:-$HOME/.local/share}/zentry/zentry"; [ -x "$z" ] || z=zentry; exec "$z" sidecar start "$@""#;

/// Rows and columns. A switcher with fewer takes the whole screen.
const ROOMY_SWITCHER: (usize, usize) = (18, 70);

pub struct Plugin {
    app: App,
    role: Role,
    ids: Option<PluginIds>,
    keys: keys::Keys,
    interceptor: intercept::Interceptor,
    swap_layouts: swap_layouts::SwapLayouts,
    /// It covers another pane, and does not float.
    in_place: bool,
    /// Its client is Zellij's web client.
    is_browser: bool,
    permission: PermissionRequest,
    /// Rows and columns.
    size: (usize, usize),
    frame: String,
    repaint: Repaint,
    has_filled_screen: bool,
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
            swap_layouts: swap_layouts::SwapLayouts::default(),
            in_place: false,
            is_browser: false,
            permission: PermissionRequest::default(),
            size: (0, 0),
            frame: String::new(),
            repaint: Repaint::default(),
            has_filled_screen: false,
        }
    }
}

fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as Millis)
}

fn wake_after(delay: Millis) {
    shim::set_timeout(delay as f64 / 1000.0);
}

impl Plugin {
    fn load(&mut self, configuration: &BTreeMap<String, String>) {
        self.role = configuration.get(ROLE).and_then(|name| Role::named(name)).unwrap_or_default();
        self.in_place = configuration.contains_key(wire::IN_PLACE);
        self.app = App::new(self.role);
        let version = shim::get_zellij_version();
        if version.split('.').map_while(|part| part.parse().ok()).collect::<Vec<u32>>() < vec![0, 45] {
            return self
                .app
                .refuse(format!("Zentry needs Zellij 0.45 or later, and this is {version}. See zellij.dev."));
        }
        self.ids = Some(shim::get_plugin_ids());
        shim::subscribe(&[EventType::PermissionRequestResult, EventType::Timer]);
        self.ask_permission();
    }

    fn update(&mut self, event: Event) -> bool {
        if matches!(event, Event::Timer) && (self.ask_permission() || self.permission.takes_timer(now())) {
            return false;
        }
        match event {
            Event::Permission(granted) => {
                turn::release();
                if !self.permission.answer(granted) {
                    return false;
                }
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
                let own = self.ids.as_ref().filter(|ids| u32::from(ids.client_id) == client);
                let pane = own.and_then(|ids| shim::get_pane_info(PaneId::Plugin(ids.plugin_id)));
                return pane
                    .and_then(|pane| events::right_click(line, column, &pane))
                    .is_some_and(|input| self.handle(input));
            }
            Event::BeforeClose => {
                if self.role == Role::Switcher {
                    // It saves what was typed.
                    self.handle(Input::Shown(false));
                }
                self.report(wire::PluginEvent::Closed);
            }
            Event::ActionComplete => self.swap_layouts.finish().into_iter().for_each(|event| self.report(event)),
            event if self.role == Role::Keys => {
                self.interceptor.handle(event, &self.keys).into_iter().for_each(|event| self.report(event))
            }
            Event::Mode(mode, style) => {
                self.is_browser = mode.is_browser.unwrap_or(self.is_browser);
                self.report_browser();
                return events::input(Event::Mode(mode, style)).is_some_and(|input| self.handle(input));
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
        name == PIPE && serde_json::from_str(payload).is_ok_and(|order| self.handle(Input::PluginCommand(order)))
    }

    fn render(&mut self, rows: usize, columns: usize) -> String {
        self.repaint.on_render(now());
        if self.permission.has_lost_timer(now()) {
            self.ask_permission();
        }
        if std::mem::replace(&mut self.size, (rows, columns)) != self.size || self.frame.is_empty() {
            self.frame = self.app.frame(now(), rows, columns);
            self.run_commands();
            self.fill_small_screen();
        }
        // Wrapping off: a character that Zellij measures otherwise must not push the lines from their click targets.
        format!("\x1b[?7l{}", self.frame)
    }

    /// Once only, so that the user can still resize it.
    fn fill_small_screen(&mut self) {
        let (rows, columns) = self.size;
        let is_cramped = (1..ROOMY_SWITCHER.0).contains(&rows) || (1..ROOMY_SWITCHER.1).contains(&columns);
        if self.role == Role::Switcher && self.app.is_drawn() && is_cramped && !self.has_filled_screen {
            self.has_filled_screen = true;
            self.move_to(coordinates(["0", "0", "100%", "100%"]));
        }
    }

    /// Returns false once there is an answer.
    fn ask_permission(&mut self) -> bool {
        let Some(next) = self.permission.advance(now(), turn::take) else { return false };
        wake_after(next.delay);
        if !next.asks {
            return true;
        }
        // The theme comes with the state that follows a grant. With `InitialKeybinds`, it comes without every key binding.
        shim::subscribe(&[EventType::InitialKeybinds]);
        shim::subscribe(&[EventType::ModeUpdate]);
        let permissions = PERMISSIONS.iter().filter_map(|permission| permission.name.parse().ok());
        shim::request_permission(&permissions.collect::<Vec<PermissionType>>());
        true
    }

    /// Only now: a pane that cannot be selected cannot be granted anything.
    fn settle_in(&mut self) {
        use EventType::*;
        // Subscribing again is what sends the key bindings, now that they may be read.
        shim::subscribe(&[InitialKeybinds, BeforeClose, ActionComplete]);
        if self.role == Role::Keys {
            // Zellij keeps this on for an instance that was reloaded in the middle of a hold.
            shim::clear_key_presses_intercepts();
            // A hidden plugin gets `ModeUpdate` only if its last call names it.
            shim::subscribe(&[InterceptedKeyPress, ModeUpdate]);
            return shim::hide_self();
        }
        shim::subscribe(&[TabUpdate, Visible, Mouse, Key, PastedText, RunCommandResult]);
        if self.role == Role::Switcher {
            shim::subscribe(&[UserAction]);
        }
        match &self.ids {
            _ if self.role == Role::Sidebar => shim::set_selectable(false),
            Some(ids) => {
                shim::rename_plugin_pane(ids.plugin_id, "Zentry");
                self.move_to(place(self.role));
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
        self.fill_small_screen();
        frame.is_some_and(|frame| self.repaint.request(now, std::mem::replace(&mut self.frame, frame) != self.frame))
    }

    fn run_commands(&mut self) {
        let mut commands = self.app.take_commands();
        // A switcher that has opened in place of a pane must give it back before the client goes anywhere.
        if self.in_place && commands.contains(&Command::Close) {
            // Reports come first, since none leaves once it has closed.
            commands.sort_by_key(|command| (!matches!(command, Command::Report(_)), *command != Command::Close));
        }
        for command in commands {
            match command {
                Command::Report(wire::PluginEvent::Shown) => {
                    self.report(wire::PluginEvent::Shown);
                    self.report_browser();
                }
                Command::Report(event) => self.report(event),
                Command::Wake(after) => wake_after(after),
                Command::StartSidecar { even_if_stopped } => {
                    let argv = ["sh", "-c", START_SIDECAR, "zentry", "--unless-stopped"];
                    shim::run_command(&argv[..argv.len() - usize::from(even_if_stopped)], BTreeMap::new());
                }
                Command::Jump { session: Some(name), tab, pane } => {
                    shim::switch_session_with_focus(&name, Some(tab as usize), pane.map(|id| (id, false)))
                }
                Command::Jump { pane: Some(id), .. } => shim::focus_terminal_pane(id, true, false),
                Command::Jump { tab, .. } => shim::switch_tab_to(tab + 1),
                Command::Launch { role, url } => launch(role, &url),
                Command::Float { title, argv, in_place } => float(&title, &argv, in_place),
                Command::Bind(bindings) => {
                    self.keys.want(bindings);
                    self.bind();
                }
                Command::Hold { pane, on } => {
                    self.interceptor.hold(pane, on).into_iter().for_each(|event| self.report(event))
                }
                Command::Type { pane, text } => shim::write_chars_to_pane_id(&text, PaneId::Terminal(pane)),
                Command::FindPids(panes) => {
                    let pid_of = |pane: u32| u32::try_from(shim::get_pane_pid(PaneId::Terminal(pane)).ok()?).ok();
                    let pids = panes.into_iter().filter_map(|pane| Some((pane, pid_of(pane)?)));
                    self.report(wire::PluginEvent::Pids(pids.collect()));
                }
                Command::SetSwapLayouts { tab, layout } => {
                    self.swap_layouts.set(tab, layout).into_iter().for_each(|event| self.report(event))
                }
                Command::Reload => self.ids.iter().for_each(|ids| shim::reload_plugin_with_id(ids.plugin_id)),
                Command::Close if self.role == Role::Sidebar => {}
                Command::Close => {
                    self.report(wire::PluginEvent::Closed);
                    // Events still come for a moment, and must not announce it again.
                    self.ids = None;
                    shim::close_self();
                }
            }
        }
    }

    /// Zellij tells this only to the plugins of a tab.
    fn report_browser(&self) {
        if self.role == Role::Sidebar && self.app.is_drawn() {
            self.report(wire::PluginEvent::InBrowser(self.is_browser));
        }
    }

    /// Zellij would float a pane that opened in place, and close its tab with the pane that it covers.
    fn move_to(&self, place: Option<FloatingPaneCoordinates>) {
        if let Some((ids, place)) = self.ids.as_ref().zip(place).filter(|_| !self.in_place) {
            shim::change_floating_panes_coordinates(vec![(PaneId::Plugin(ids.plugin_id), place)]);
        }
    }

    fn bind(&mut self) {
        if let Some(outcome) = self.ids.as_ref().and_then(|ids| self.keys.bind(ids.plugin_id)) {
            self.report(outcome);
        }
    }

    fn report(&self, event: wire::PluginEvent) {
        let Some(ids) = &self.ids else { return };
        let report = wire::Report { plugin: ids.plugin_id, client: ids.client_id.into(), role: self.role, event };
        shim::cli_pipe_output(PIPE, &serde_json::to_string(&report).unwrap_or_default());
    }
}

fn launch(role: Role, url: &str) {
    let configuration = BTreeMap::from([(ROLE.to_owned(), role.name().to_owned())]);
    match role {
        Role::Keys => shim::load_new_plugin(url, configuration, true, false),
        _ => drop(shim::open_plugin_pane_floating(url, configuration, place(role), BTreeMap::new())),
    }
}

fn float(title: &str, argv: &[String], in_place: bool) {
    let Some((program, args)) = argv.split_first() else { return };
    let command = CommandToRun::new_with_args(program, args.to_vec());
    let opened = match in_place {
        true => shim::open_command_pane_in_place(command, BTreeMap::new()),
        false => shim::open_command_pane_floating(command, place(Role::Switcher), BTreeMap::new()),
    };
    if let Some(PaneId::Terminal(id)) = opened {
        shim::rename_terminal_pane(id, title);
    }
}

fn place(role: Role) -> Option<FloatingPaneCoordinates> {
    coordinates(if role == Role::Switcher { ["10%", "10%", "80%", "80%"] } else { ["0", "10%", "32", "80%"] })
}

fn coordinates(sides: [&str; 4]) -> Option<FloatingPaneCoordinates> {
    let [x, y, width, height] = sides.map(|side| Some(side.to_owned()));
    FloatingPaneCoordinates::new(x, y, width, height, None, None)
}
