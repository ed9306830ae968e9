//! A client's key bindings.

use prost::Message;

use super::key::Stroke;

/// Left encoded, since every instance gets it and only one reads it.
pub struct Keymap(pub(super) Vec<u8>);

#[derive(Clone, PartialEq, Message)]
pub struct ModalKey {
    #[prost(int32, tag = "1")]
    mode: i32,
    #[prost(message, required, tag = "2")]
    pub stroke: Stroke,
}

#[derive(Clone, PartialEq, Message)]
struct Modes {
    #[prost(message, repeated, tag = "1")]
    all: Vec<ModeBindings>,
}

#[derive(Clone, PartialEq, Message)]
struct ModeBindings {
    #[prost(int32, tag = "1")]
    mode: i32,
    #[prost(message, repeated, tag = "2")]
    bindings: Vec<Binding>,
}

#[derive(Clone, PartialEq, Message)]
struct Binding {
    #[prost(message, required, tag = "1")]
    stroke: Stroke,
    /// The kind of each.
    #[prost(message, repeated, tag = "2")]
    actions: Vec<i32>,
}

impl Keymap {
    /// Each bound key, and whether it does more than message a plugin.
    pub fn bindings(&self) -> impl Iterator<Item = (ModalKey, bool)> {
        const MESSAGE_PLUGIN: i32 = 84;
        Modes::decode(self.0.as_slice()).unwrap_or_default().all.into_iter().flat_map(
            |ModeBindings { mode, bindings }| {
                bindings.into_iter().map(move |Binding { stroke, actions }| {
                    (ModalKey { mode, stroke }, actions.iter().any(|kind| *kind != MESSAGE_PLUGIN))
                })
            },
        )
    }
}
