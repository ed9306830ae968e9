//! Pi: a header, then entries that form a tree. Every branch was paid for, so all of them count.

use zentry_wire::Millis;

use super::{Fold, Format};
use crate::manifest::Verdict;
use crate::transcript::{Call, Depth, Digest, Record, sum};

pub(super) const FORMAT: Format = Format {
    title_mark: Some("\"session_info\""),
    ..Format::log::<EntryTree>("entry-tree", &["\"usage\""], |record| match &*record.str("type") {
        "session" => record.has("cwd"),
        kind => kind == "message" && record.has("parentId"),
    })
};

#[derive(Default)]
struct EntryTree;

impl Fold for EntryTree {
    fn read(&mut self, record: &Record, digest: &mut Digest, _: Depth) -> bool {
        let at = digest.dated(record.time("timestamp"));
        match &*record.str("type") {
            "session" => {
                let about = &mut digest.about;
                (about.id, about.cwd, about.created) = (record.line("id"), record.path("cwd"), at);
                about.parent = record.path("parentSession");
                digest.calls.fork_at(at.filter(|_| record.has("parentSession")));
            }
            "session_info" => digest.about.title = record.line("name"),
            "message" => read_message(&record.object("message"), at, digest),
            "compaction" | "branch_summary" => {
                record_call(&record.object("usage"), at, digest);
                // The new size is not recorded until the next call.
                digest.context = None;
            }
            "model_change" | "thinking_level_change" | "custom" | "custom_message" | "label" => {}
            _ => return false,
        }
        true
    }
}

fn read_message(message: &Record, at: Option<Millis>, digest: &mut Digest) {
    match &*message.str("role") {
        "user" => {
            digest.prompted(&message.prose("content"));
            digest.start_turn(at);
            digest.answers.ask(at);
        }
        "assistant" => {
            if let Some(context) = record_call(&message.object("usage"), at, digest) {
                digest.context = Some(context);
                digest.use_model(message.line("model"));
            }
            match &*message.str("stopReason") {
                "error" => digest.turn.end(at, Verdict::Failed, message.line("errorMessage")),
                "aborted" => digest.turn.end(at, Verdict::Interrupted, None),
                _ => digest.turn.carry_on(at),
            }
            digest.answers.retract();
            for part in message.objects("content") {
                match &*part.str("type") {
                    "text" => digest.answers.say("", || part.str("text")),
                    "toolCall" => {
                        digest.answers.retract();
                        digest.activity.start_tool(&part.str("id"), at, part.line("name"));
                    }
                    _ => {}
                }
            }
        }
        "toolResult" => digest.activity.end_tool(&message.str("toolCallId")),
        _ => {}
    }
}

/// Gives the call's size.
fn record_call(usage: &Record, at: Option<Millis>, digest: &mut Digest) -> Option<u64> {
    let tokens = digest.tokens(usage, ["input", "output", "cacheRead", "cacheWrite"])?;
    let cost = usage.object("cost").number("total").unwrap_or_default();
    digest.calls.record(Call { at, tokens, cost, ..Call::default() });
    Some(sum(tokens))
}
