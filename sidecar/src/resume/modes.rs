//! Reads from a transcript the permission modes that its agent was last in.

use std::fs::File;
use std::io::{BufRead, BufReader};

use zentry_engine::launch::{Launch, LoggedModes};
use zentry_engine::text;
use zentry_stores::Conversation;
use zentry_wire::{Code, Error};

pub fn logged(launch: &Launch, conversation: Option<&Conversation>) -> Result<LoggedModes, Error> {
    let mut modes = LoggedModes::default();
    let Some(Conversation { path, .. }) = conversation.filter(|_| launch.logs_modes()) else { return Ok(modes) };
    let unreadable = |error| {
        let path = text::path(&path.to_string_lossy());
        Error::new(Code::Failed, format!("cannot read the permission mode in {path}: {error}; make it readable"))
    };
    for line in BufReader::new(File::open(path).map_err(unreadable)?).split(b'\n') {
        modes.read_line(launch, &String::from_utf8_lossy(&line.map_err(unreadable)?));
    }
    Ok(modes)
}
