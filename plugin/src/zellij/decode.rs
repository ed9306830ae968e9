//! The events that the plugin subscribes to. Zellij interprets the plugin, so no more is decoded than is used.

use zellij_tile::prelude::{InputMode, KeyWithModifier, Style};
use zellij_tile::shim::plugin_api::action::{OptionalPayload, ProtobufActionName};
use zellij_tile::shim::plugin_api::event::{
    MouseEventName, MouseEventPayload, ProtobufEvent, ProtobufEventPayload as Payload, ProtobufEventType as Kind,
    ProtobufInputMode, ProtobufUserActionPayload, mouse_event_payload,
};
use zellij_tile::shim::prost::{Message, encoding};

use super::key;

pub enum Event {
    Mode(Mode, Option<Box<Style>>),
    Tabs,
    Key(KeyWithModifier),
    InterceptedKey(KeyWithModifier),
    Click {
        line: usize,
        column: usize,
    },
    /// Its position is on the whole screen.
    RightClick {
        client: u32,
        line: usize,
        column: usize,
    },
    /// Lines down.
    Wheel(isize),
    Paste(String),
    HugePaste(usize),
    Timer,
    Visible(bool),
    Permission(bool),
    CommandFailed {
        stderr: Vec<u8>,
    },
    Keymap(Keymap),
    BeforeClose,
    ActionComplete,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Mode {
    pub current: InputMode,
    pub default: InputMode,
    pub is_browser: Option<bool>,
}

/// Left encoded, since every instance gets it and only one reads it.
pub struct Keymap(Vec<u8>);

pub struct BoundKey {
    pub mode: InputMode,
    pub key: KeyWithModifier,
    /// It does more than message a plugin.
    pub is_users: bool,
}

/// The kind is an event's first field, and is left out where it is zero.
fn kind(mut bytes: &[u8]) -> Option<Kind> {
    let (tag, _) = encoding::decode_key(&mut bytes).ok()?;
    Kind::try_from(if tag == 1 { encoding::decode_varint(&mut bytes).ok()? as i32 } else { 0 }).ok()
}

fn payload(bytes: &[u8]) -> Option<Payload> {
    ProtobufEvent::decode(bytes).ok()?.payload
}

/// `length` is the whole message's, of which `bytes` may be only the start.
pub fn event(bytes: Vec<u8>, length: usize) -> Option<Event> {
    Some(match kind(&bytes)? {
        Kind::PastedText if length > bytes.len() => Event::HugePaste(length),
        Kind::Timer => Event::Timer,
        Kind::BeforeClose => Event::BeforeClose,
        Kind::ActionComplete => Event::ActionComplete,
        Kind::InitialKeybinds => Event::Keymap(Keymap(bytes)),
        kind => match payload(&bytes)? {
            Payload::ModeUpdatePayload(update) => {
                let (current, default) = (input_mode(update.current_mode)?, update.base_mode.and_then(input_mode));
                let style = update.style.and_then(|style| Style::try_from(style).ok()).map(Box::new);
                let is_browser = update.is_web_client;
                Event::Mode(Mode { current, default: default.unwrap_or_default(), is_browser }, style)
            }
            Payload::KeyPayload(pressed) if kind == Kind::Key => Event::Key(key::decode(pressed)?),
            Payload::KeyPayload(pressed) | Payload::InterceptedKeyPayload(pressed) => {
                Event::InterceptedKey(key::decode(pressed)?)
            }
            Payload::MouseEventPayload(event) => mouse(event)?,
            Payload::UserActionPayload(action) => right_click(action)?,
            Payload::PastedTextPayload(paste) => Event::Paste(paste.pasted_text),
            Payload::VisiblePayload(visible) => Event::Visible(visible),
            Payload::PermissionRequestResultPayload(result) => Event::Permission(result.granted),
            Payload::RunCommandResultPayload(result) if result.exit_code != Some(0) => {
                Event::CommandFailed { stderr: result.stderr }
            }
            _ => return None,
        },
    })
}

fn input_mode(number: i32) -> Option<InputMode> {
    ProtobufInputMode::try_from(number).ok()?.try_into().ok()
}

fn mouse(event: MouseEventPayload) -> Option<Event> {
    use mouse_event_payload::MouseEventPayload::{LineCount, Position};
    match (event.mouse_event_name(), event.mouse_event_payload?) {
        (MouseEventName::MouseScrollUp, LineCount(lines)) => Some(Event::Wheel(-(lines as isize))),
        (MouseEventName::MouseScrollDown, LineCount(lines)) => Some(Event::Wheel(lines as isize)),
        (MouseEventName::MouseLeftClick, Position(at)) => {
            Some(Event::Click { line: at.line.try_into().ok()?, column: at.column.try_into().ok()? })
        }
        _ => None,
    }
}

fn right_click(user: ProtobufUserActionPayload) -> Option<Event> {
    const PRESS: u32 = 0;
    let OptionalPayload::MouseEventPayload(at) = user.action?.optional_payload? else { return None };
    let (line, column) = (at.line.try_into().ok()?, at.column.try_into().ok()?);
    (at.right && at.event_type == PRESS).then_some(Event::RightClick { client: user.client_id, line, column })
}

impl Keymap {
    pub fn keys(&self) -> Vec<BoundKey> {
        let Some(Payload::InitialKeybindsPayload(keymap)) = payload(&self.0) else { return Vec::new() };
        let in_modes =
            keymap.keybinds.into_iter().flat_map(|it| it.key_bind.into_iter().map(move |bind| (it.mode, bind)));
        in_modes
            .filter_map(|(mode, bind)| {
                let is_users = bind.action.iter().any(|action| action.name != ProtobufActionName::KeybindPipe as i32);
                Some(BoundKey { mode: input_mode(mode)?, key: key::decode(bind.key?)?, is_users })
            })
            .collect()
    }
}
