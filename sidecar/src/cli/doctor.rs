//! `zentry doctor`

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::json;
use zentry_engine::manifest::Catalog;
use zentry_platform::{os, paths};
use zentry_wire::Method;
use zentry_wire::plugin::{KeyAction, key_sequence};
use zentry_wire::remote::{LinkState, Query, Remote, Remotes};
use zentry_wire::request::{self, CheckHealth, Health};
use zentry_zellij::config::ZellijConfig;
use zentry_zellij::layout::{self, Purpose};
use zentry_zellij::program::Zellij;
use zentry_zellij::sessions;
use zentry_zellij::{assets, permissions, setup};

use super::ExitStatus;
use super::output::{Output, table};
use crate::client::Sidecar;
use crate::config::Config;
use crate::effects::sound::PLAYERS;
use crate::integration::{self, State, Status};
use crate::manifests;
use crate::ssh::hosts;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Level {
    Ok,
    Warning,
    Problem,
}

#[derive(Debug, Serialize)]
struct Check {
    name: &'static str,
    level: Level,
    finding: String,
    remedy: Option<String>,
}

#[derive(Debug, Default)]
struct Checks(Vec<Check>);

impl Checks {
    fn ok(&mut self, name: &'static str, finding: impl Into<String>) {
        self.0.push(Check { name, level: Level::Ok, finding: finding.into(), remedy: None });
    }

    fn warn(&mut self, name: &'static str, finding: impl Into<String>, remedy: impl Into<String>) {
        self.0.push(Check { name, level: Level::Warning, finding: finding.into(), remedy: Some(remedy.into()) });
    }

    fn fail(&mut self, name: &'static str, finding: impl Into<String>, remedy: impl Into<String>) {
        self.0.push(Check { name, level: Level::Problem, finding: finding.into(), remedy: Some(remedy.into()) });
    }
}

pub fn run(output: Output) -> Result<()> {
    let mut checks = Checks::default();
    let config = settings(&mut checks);
    zellij(&mut checks, &config);
    plugin(&mut checks);
    let health = sidecar(&mut checks);
    state(&mut checks);
    keys(&mut checks, &config, &health);
    alerts(&mut checks, &config);
    let catalog = user_manifests(&mut checks);
    hooks(&mut checks, &catalog);
    remotes(&mut checks);
    output.print(&json!({"checks": checks.0, "settings": config.effective()}), || {
        let rows = checks.0.iter().flat_map(|Check { name, level, finding, remedy }| {
            let remedy = remedy.iter().map(|remedy| [String::new(), String::new(), format!("→ {remedy}")]);
            [[format!("{level:?}").to_lowercase(), (*name).into(), finding.clone()]].into_iter().chain(remedy)
        });
        table(rows)
    })?;
    if checks.0.iter().any(|check| check.level == Level::Problem) {
        bail!(ExitStatus(1));
    }
    Ok(())
}

fn settings(checks: &mut Checks) -> Config {
    let loaded = Config::load();
    match &loaded {
        Ok(config) if config.warnings.is_empty() => checks.ok("settings", paths::short(&paths::config_file())),
        Ok(config) => {
            config.warnings.iter().for_each(|warning| checks.warn("settings", warning, "Mend or remove that line."))
        }
        Err(error) => {
            checks.fail("settings", &error.message, "Mend that line. Until then the last good settings apply.")
        }
    }
    loaded.unwrap_or_default()
}

fn zellij(checks: &mut Checks, config: &Config) {
    let zellij = match Zellij::find() {
        Ok(zellij) => zellij,
        Err(error) => {
            let (cause, remedy) = error.message.rsplit_once(". Zentry needs").unwrap_or((&error.message, " Zellij"));
            return checks.fail("zellij", cause, format!("Zentry needs{remedy}"));
        }
    };
    checks.ok("zellij", format!("version {}", zellij.version));
    let is_set_up = ZellijConfig::load().is_ok_and(|config| setup::is_done(&config));
    let generated = layout::generate(&zellij, config.sidebar.dock(), Purpose::Attaching);
    // This is checked only after the layout, since Zellij would download a layout that is a URL.
    match generated.map(|_| zellij.check_defaults()) {
        Err(error) => {
            checks.fail("layout", format!("{error:#}"), "Mend it, or remove `default_layout` from Zellij's config.")
        }
        Ok(Err(error)) => {
            let remedy = if is_set_up { "Run `zentry setup` again." } else { "Mend Zellij's config." };
            checks.fail("layout", format!("{error:#}"), remedy)
        }
        _ if is_set_up => checks.ok("layout", "plain `zellij` has the sidebar"),
        _ => checks
            .ok("layout", "sessions that `zentry` starts have the sidebar; `zentry setup` adds it to plain `zellij`"),
    }
}

fn plugin(checks: &mut Checks) {
    const REMEDY: &str = "Run `zentry` or `zentry setup`.";
    match assets::is_current() {
        true => checks.ok("plugin", paths::short(&assets::plugin_path())),
        false => checks.warn("plugin", "this version's plugin is not installed yet", REMEDY),
    }
    match permissions::are_granted() {
        true => checks.ok("permissions", "granted"),
        false => checks.warn("permissions", "not granted, so each tab's sidebar would ask", REMEDY),
    }
}

fn sidecar(checks: &mut Checks) -> Health {
    let ask = |mut sidecar: Sidecar| Ok::<_, anyhow::Error>((sidecar.ask(&CheckHealth {})?, sidecar.greeting.pid));
    let log = format!(
        "Read {}, then run `zentry sidecar stop` and `zentry sidecar start`.",
        paths::short(&paths::log_file())
    );
    match Sidecar::running().and_then(|sidecar| sidecar.map(ask).transpose()) {
        Ok(Some((health, pid))) => {
            checks.ok("sidecar", format!("process {pid} watches {} session(s)", health.sessions.len()));
            let ancestors = os::ancestors();
            if zentry_zellij::variables::is_inside_zellij()
                && !health.sessions.iter().any(|session| ancestors.contains(&session.pid))
            {
                let remedy = "Run `zentry sidecar stop` and `zentry sidecar start` from here.";
                checks.fail("sidecar", "it does not see this session", remedy);
            }
            return health;
        }
        Ok(None) if sessions::sockets().is_empty() => checks.ok("sidecar", "not running, with no session to watch"),
        Ok(None) => checks.warn("sidecar", "not running, so no alert can fire", "Run `zentry sidecar start`."),
        Err(error) => checks.fail("sidecar", format!("{error:#}"), log),
    }
    Health::default()
}

/// The sidecar's warnings also tell of writes that have failed, and of sessions that it cannot serve.
fn state(checks: &mut Checks) {
    let status = request::Status::default();
    let of_sidecar = Sidecar::running().ok().flatten().and_then(|mut it| it.ask(&status).ok());
    let mut warnings = zentry_platform::state_file::warnings();
    let is_new = |warning: &String| ["the session ", "cannot write "].iter().any(|start| warning.starts_with(start));
    warnings.extend(of_sidecar.into_iter().flat_map(|snapshot| snapshot.warnings).filter(is_new));
    for warning in &warnings {
        let (finding, remedy) = warning.rsplit_once("; ").unwrap_or((warning, ""));
        checks.warn("state", finding, remedy);
    }
}

fn keys(checks: &mut Checks, config: &Config, health: &Health) {
    let (free, clashes) = config.keys.against(&ZellijConfig::load().unwrap_or_default());
    for clash in clashes {
        let (finding, remedy) = clash.split_once("; ").unwrap_or((&clash, ""));
        checks.warn("keys", finding, remedy);
    }
    let actions = KeyAction::ALL.into_iter().filter(|action| *action != KeyAction::Leader);
    let listed: Vec<String> =
        actions.filter_map(|action| Some(format!("{} ({})", key_sequence(&free, action)?, action.name()))).collect();
    checks.ok("keys", if listed.is_empty() { "none".into() } else { listed.join(", ") });
    let wanted = free.iter().filter(|binding| !binding.follows_leader()).count();
    let unbound = health.sessions.iter().filter(|session| session.clients > 0 && session.keys.len() < wanted);
    for session in unbound {
        let finding = format!("not all are bound in the session {}", session.name);
        checks.warn(
            "keys",
            finding,
            "Run `zentry switcher` there once. A key that its layout binds stays the layout's.",
        );
    }
}

fn alerts(checks: &mut Checks, Config { sound, alerts, .. }: &Config) {
    let mut players = sound.command.first().map(String::as_str).into_iter().chain(PLAYERS);
    match players.find(|player| paths::is_program(player)) {
        _ if !sound.done && !sound.blocked => checks.ok("sound", "off; turn it on in the switcher's settings"),
        Some(player) => checks.ok("sound", format!("{player} is the first player; `zentry sound test` tries it")),
        None => checks.warn(
            "sound",
            "no player, so chimes ring the terminal bell",
            format!("Install one of {}.", PLAYERS.join(", ")),
        ),
    }
    let notifier = alerts.desktop.then(|| os::system().notice_command("", ""));
    let named = [Some(&sound.command), Some(&alerts.on_attention), notifier.as_ref()]
        .into_iter()
        .flatten()
        .filter_map(|argv| argv.first());
    for program in named.filter(|program| !paths::is_program(program)) {
        checks.fail(
            "alerts",
            format!("`{program}` is not installed"),
            "Install it, or change the setting that needs it.",
        );
    }
}

fn hooks(checks: &mut Checks, catalog: &Catalog) {
    let mut installed = Vec::new();
    for Status { agent, state, message, .. } in integration::statuses(catalog) {
        match state {
            State::Installed => installed.push(agent),
            State::Outdated | State::Unreadable => {
                checks.warn(
                    "hooks",
                    format!("{agent}: {message}"),
                    format!("Run `zentry integration install {agent}`."),
                );
            }
            State::NotInstalled => {}
        }
    }
    checks.ok(
        "hooks",
        if installed.is_empty() { "none installed, and none is needed".into() } else { installed.join(", ") },
    );
}

fn remotes(checks: &mut Checks) {
    let hosts = match hosts::load() {
        Ok(hosts) if hosts.is_empty() => return,
        Ok(hosts) => hosts,
        Err(error) => return checks.fail("remotes", error.message, "Mend that line."),
    };
    let ask = |mut sidecar: Sidecar| sidecar.ask_json::<Remotes>(&Query::List.request()).ok();
    let Some(Remotes { remotes }) = Sidecar::running().ok().flatten().and_then(ask) else {
        return checks.ok("remotes", format!("{}; linked only while the sidecar runs", hosts.join(", ")));
    };
    for Remote { host, state, error, .. } in remotes {
        let finding = error.map_or_else(|| format!("{host}: still connecting"), |error| error.message);
        match state {
            LinkState::Up => checks.ok("remotes", format!("{host} is linked")),
            _ => checks.warn("remotes", finding, format!("`zentry remote add {host}` tries again now.")),
        }
    }
}

fn user_manifests(checks: &mut Checks) -> Catalog {
    let files = manifests::user_files();
    let catalog = manifests::load(&files);
    for fault in &catalog.faults {
        checks.fail("manifests", fault, "Mend that line. Until then the file is skipped.");
    }
    checks.ok(
        "manifests",
        format!("{} agents, with {} file(s) of yours", catalog.manifests().count(), files.len() - catalog.faults.len()),
    );
    catalog
}
