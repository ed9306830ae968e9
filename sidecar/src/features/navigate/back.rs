//! The way back from jumps.

use std::cell::RefCell;

use zentry_wire::request::Origin;
use zentry_wire::{Code, Entry, EntryId, Error};

use crate::runtime::Handle;

const MOST_JUMPS: usize = 50;

/// The oldest first.
#[derive(Default)]
struct Jumps(RefCell<Vec<Jump>>);

struct Jump {
    from: EntryId,
    to: EntryId,
}

pub fn note_jump(handle: &Handle, from: EntryId, to: EntryId) {
    let jumps = handle.resource::<Jumps>();
    let mut jumps = jumps.0.borrow_mut();
    jumps.extend((from != to).then_some(Jump { from, to }));
    if jumps.len() > MOST_JUMPS {
        jumps.remove(0);
    }
}

/// Forgets a jump, and returns where it began. Several people may be jumping, so one that ended `here` comes first.
pub fn take_start(handle: &Handle, here: Option<&EntryId>) -> Result<Entry, Error> {
    let jumps = handle.resource::<Jumps>();
    let mut jumps = jumps.0.borrow_mut();
    while let Some(last) = jumps.len().checked_sub(1) {
        let at = jumps.iter().rposition(|jump| Some(&jump.to) == here).unwrap_or(last);
        let from = jumps.remove(at).from.to_string();
        // Its pane may have closed.
        if let Ok(entry) = handle.read(|state| state.find(&from, &Origin::default())) {
            return Ok(entry);
        }
    }
    Err(Error::new(Code::TargetNotFound, "there is no jump to go back from"))
}
