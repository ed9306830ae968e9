//! What a plugin can ask of Zellij. Each acts for the instance's own client.

use prost::Message;
use zentry_wire::Millis;

use super::answers::{Content, FocusInfo, Ids, PaneInfo, Pid};
use super::commands::*;
pub use super::commands::{Length, Place};
use super::keymap::ModalKey;
use super::notices::Topic;
use super::{Pair, PaneId, stream};

/// In the order of their numbers.
const PERMISSIONS: &str = "ReadApplicationState ChangeApplicationState OpenFiles RunCommands OpenTerminalsOrPlugins \
                           WriteToStdin WebAccess ReadCliPipes MessageAndLaunchOtherPlugins Reconfigure FullHdAccess \
                           StartWebServer InterceptInput";

fn tell(name: Name, payload: impl Into<Option<Payload>>) {
    stream::send(&Command { name: name as i32, payload: payload.into() });
}

/// An answer must be read even if unwanted, or it would be taken for the next event.
fn ask<T: Message + Default>(name: Name, payload: impl Into<Option<Payload>>) -> Option<T> {
    tell(name, payload);
    stream::receive()
}

fn subscription(topics: &[Topic]) -> Subscription {
    Subscription { topics: Numbers { all: topics.iter().map(|topic| *topic as i32).collect() } }
}

pub fn subscribe(topics: &[Topic]) {
    tell(Name::Subscribe, Payload::Subscribe(subscription(topics)));
}

pub fn unsubscribe(topics: &[Topic]) {
    tell(Name::Unsubscribe, Payload::Unsubscribe(subscription(topics)));
}

pub fn request_permissions(names: &[&str]) {
    let wanted = (0..).zip(PERMISSIONS.split(' ')).filter(|(_, name)| names.contains(name));
    let all = wanted.map(|(number, _)| number).collect();
    tell(Name::RequestPluginPermissions, Payload::Permissions(Numbers { all }));
}

pub fn zellij_version() -> Option<String> {
    ask(Name::GetZellijVersion, None)
}

pub fn own_ids() -> Option<Ids> {
    ask(Name::GetPluginIds, None)
}

pub fn content_of(pane: PaneId) -> Option<Content> {
    ask::<PaneInfo>(Name::GetPaneInfo, Payload::PaneInfo(OnePane { pane: Some(pane) }))?.content
}

pub fn pid_of(terminal: u32) -> Option<u32> {
    ask::<Pid>(Name::GetPanePid, Payload::PanePid(OnePane { pane: Some(PaneId::terminal(terminal)) }))?.found
}

pub fn focused_pane() -> Option<PaneId> {
    ask::<FocusInfo>(Name::GetFocusedPaneInfo, None)?.found?.pane
}

pub fn wake_after(delay: Millis) {
    tell(Name::SetTimeout, Payload::Seconds(delay as f64 / 1000.0));
}

pub fn pipe_out(pipe: &str, text: String) {
    tell(Name::CliPipeOutput, Payload::PipeOutput(Pair { name: pipe.into(), value: text }));
}

pub fn run(argv: &[&str]) {
    let argv = argv.iter().map(|word| (*word).into()).collect();
    tell(Name::RunCommand, Payload::Run(Run { argv, cwd: ".".into() }));
}

pub fn report_crash(words: String) {
    tell(Name::ReportCrash, Payload::Crash(words.replace('\n', "\r\n")));
}

pub fn refuse_focus() {
    tell(Name::SetSelectable, Payload::Selectable(false));
}

pub fn hide_self() {
    tell(Name::HideSelf, None);
}

pub fn close_self() {
    tell(Name::CloseSelf, None);
}

pub fn reload(plugin: u32) {
    tell(Name::ReloadPlugin, Payload::Reload(plugin));
}

pub fn focus_terminal(terminal: u32) {
    tell(Name::FocusTerminalPane, Payload::Focus(Focus { terminal, floats_if_hidden: true }));
}

/// Tabs count from 0.
pub fn focus_tab(tab: u32) {
    tell(Name::SwitchTabTo, Payload::Tab(tab + 1));
}

pub fn switch_session(name: String, tab: u32, terminal: Option<u32>) {
    let place = SessionPlace { name: Some(name), tab: Some(tab), pane: terminal, is_plugin: terminal.map(|_| false) };
    tell(Name::SwitchSession, Payload::Session(place));
}

pub fn rename(pane: PaneId, name: &str) {
    let name = NewName { id: pane.id, name: name.into() };
    match pane.is_plugin {
        true => tell(Name::RenamePluginPane, Payload::PluginName(name)),
        false => tell(Name::RenameTerminalPane, Payload::TerminalName(name)),
    }
}

pub fn move_floating(pane: PaneId, to: Place) {
    tell(Name::ChangeFloatingPanesCoordinates, Payload::Moves(Moves { only: Move { pane, to } }));
}

pub fn load_hidden_plugin(url: String, setting: Pair) {
    tell(Name::LoadNewPlugin, Payload::HiddenPlugin(HiddenPlugin { url, setting, in_background: true }));
}

pub fn float_plugin(url: String, setting: Pair, place: Place) {
    ask::<()>(Name::OpenPluginPaneFloating, Payload::PluginPane(PluginPane { url, setting, place }));
}

pub fn float_command(path: &str, args: &[String], place: Place) -> Option<PaneId> {
    let program = Program { path: path.into(), args: args.into() };
    ask::<OnePane>(Name::OpenCommandPaneFloating, Payload::CommandPane(CommandPane { program, place }))?.pane
}

pub fn type_into(terminal: u32, text: String) {
    tell(Name::WriteCharsToPaneId, Payload::Typing(Typing { text, pane: PaneId::terminal(terminal) }));
}

pub fn switch_mode(number: i32) {
    tell(Name::SwitchToMode, Payload::Mode(number));
}

pub fn intercept_keys(on: bool) {
    tell(if on { Name::InterceptKeyPresses } else { Name::ClearKeyPressesIntercepts }, None);
}

/// In memory only, as is `unbind`.
pub fn reconfigure(kdl: String) {
    tell(Name::Reconfigure, Payload::Configuration(kdl));
}

pub fn unbind(keys: Vec<ModalKey>) {
    tell(Name::RebindKeys, Payload::Unbind(Unbind { keys }));
}
