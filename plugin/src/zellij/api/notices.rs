//! What Zellij tells a plugin that has subscribed to it.

use prost::Message;

use super::key::Stroke;
use super::keymap::Keymap;
use super::mode::Mode;

#[derive(Debug, Clone, Copy, PartialEq, Eq, prost::Enumeration)]
pub enum Topic {
    ModeUpdate = 0,
    TabUpdate = 1,
    Key = 3,
    Mouse = 4,
    Timer = 5,
    Visible = 9,
    PermissionRequestResult = 15,
    RunCommandResult = 17,
    PastedText = 29,
    BeforeClose = 32,
    InterceptedKeyPress = 35,
    UserAction = 37,
    InitialKeybinds = 44,
}

pub enum Event {
    Mode(Mode),
    Tabs,
    Key(Stroke),
    InterceptedKey(Stroke),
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
    Timer,
    Visible(bool),
    Permission(bool),
    CommandEnded(Outcome),
    Keymap(Keymap),
    BeforeClose,
}

#[derive(Clone, PartialEq, Message)]
pub struct Notice {
    #[prost(int32, tag = "1")]
    topic: i32,
    #[prost(message, optional, tag = "2")]
    mode: Option<Mode>,
    #[prost(message, optional, tag = "5")]
    key: Option<Stroke>,
    #[prost(message, optional, tag = "6")]
    mouse: Option<Mouse>,
    #[prost(bool, tag = "9")]
    visible: bool,
    #[prost(message, optional, tag = "12")]
    granted: Option<bool>,
    #[prost(message, optional, tag = "14")]
    outcome: Option<Outcome>,
    #[prost(message, optional, tag = "26")]
    pasted: Option<String>,
    #[prost(message, optional, tag = "31")]
    user_action: Option<UserAction>,
    #[prost(bytes = "vec", tag = "38")]
    keymap: Vec<u8>,
}

impl Notice {
    pub fn event(self) -> Option<Event> {
        Some(match Topic::try_from(self.topic).ok()? {
            Topic::ModeUpdate => Event::Mode(self.mode?),
            Topic::TabUpdate => Event::Tabs,
            Topic::Key => Event::Key(self.key?),
            Topic::InterceptedKeyPress => Event::InterceptedKey(self.key?),
            Topic::Mouse => self.mouse?.event()?,
            Topic::UserAction => self.user_action?.right_click()?,
            Topic::PastedText => Event::Paste(self.pasted?),
            Topic::Timer => Event::Timer,
            Topic::Visible => Event::Visible(self.visible),
            Topic::PermissionRequestResult => Event::Permission(self.granted?),
            Topic::RunCommandResult => Event::CommandEnded(self.outcome?),
            Topic::InitialKeybinds => Event::Keymap(Keymap(self.keymap)),
            Topic::BeforeClose => Event::BeforeClose,
        })
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct Outcome {
    #[prost(int32, optional, tag = "1")]
    pub status: Option<i32>,
    #[prost(bytes = "vec", tag = "3")]
    pub stderr: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
struct Mouse {
    #[prost(int32, tag = "1")]
    kind: i32,
    #[prost(uint32, tag = "2")]
    lines: u32,
    #[prost(message, optional, tag = "3")]
    position: Option<Position>,
}

#[derive(Clone, PartialEq, Message)]
struct Position {
    #[prost(int64, tag = "1")]
    line: i64,
    #[prost(int64, tag = "2")]
    column: i64,
}

impl Mouse {
    fn event(self) -> Option<Event> {
        const WHEEL_UP: i32 = 0;
        const WHEEL_DOWN: i32 = 1;
        const LEFT_CLICK: i32 = 2;
        match (self.kind, self.position) {
            (WHEEL_UP, _) => Some(Event::Wheel(-(self.lines as isize))),
            (WHEEL_DOWN, _) => Some(Event::Wheel(self.lines as isize)),
            (LEFT_CLICK, Some(at)) => {
                Some(Event::Click { line: at.line.try_into().ok()?, column: at.column.try_into().ok()? })
            }
            _ => None,
        }
    }
}

#[derive(Clone, PartialEq, Message)]
struct UserAction {
    #[prost(message, optional, tag = "1")]
    action: Option<Action>,
    #[prost(uint32, tag = "2")]
    client: u32,
}

#[derive(Clone, PartialEq, Message)]
struct Action {
    #[prost(message, optional, tag = "49")]
    buttons: Option<Buttons>,
}

#[derive(Clone, PartialEq, Message)]
struct Buttons {
    /// A release or a motion.
    #[prost(bool, tag = "1")]
    is_no_press: bool,
    #[prost(bool, tag = "3")]
    right: bool,
    #[prost(int64, tag = "10")]
    line: i64,
    #[prost(int64, tag = "11")]
    column: i64,
}

impl UserAction {
    fn right_click(self) -> Option<Event> {
        let at = self.action?.buttons.filter(|buttons| buttons.right && !buttons.is_no_press)?;
        let (line, column) = (at.line.try_into().ok()?, at.column.try_into().ok()?);
        Some(Event::RightClick { client: self.client, line, column })
    }
}
