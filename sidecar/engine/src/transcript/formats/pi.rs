//! Pi and oh-my-pi: a header, then entries that form a tree. Every branch was paid for, so all of them count.

use zentry_wire::Millis;

use super::{Format, RecordParser};
use crate::manifest::Verdict;
use crate::transcript::messages::MessageFormat;
use crate::transcript::{Call, Depth, Digest, Message, Record, sum};

pub(super) const FORMAT: Format = Format {
    subagent_logs: &["{stem}/*.jsonl", "{stem}/*/run-*/session.jsonl"],
    title_marks: &["\"session_info\"", "\"title_change\""],
    messages: MessageFormat {
        other_marks: &["\"role\":\"toolResult\"", "\"role\":\"bashExecution\""],
        ..MessageFormat::new(&["\"user\"", "\"assistant\""], messages)
    },
    ..Format::log::<Pi>("entry-tree", &["\"usage\""], |record| match &*record.str("type") {
        "session" => record.has("cwd"),
        kind => kind == "message" && record.has("parentId"),
    })
};

const OTHER_TYPES: &[&str] = &[
    "context_edit",
    "credential_pin",
    "custom",
    "custom_message",
    "label",
    "mode_change",
    "model_change",
    "service_tier_change",
    "session_init",
    "thinking_level_change",
    "ttsr_injection",
];

#[derive(Default)]
struct Pi;

impl RecordParser for Pi {
    fn read(&mut self, record: &Record, digest: &mut Digest, _: Depth) -> bool {
        let at = digest.dated(record.time("timestamp"));
        match &*record.str("type") {
            "session" => {
                let about = &mut digest.about;
                (about.id, about.cwd, about.created) = (record.line("id"), record.path("cwd"), at);
                about.title = about.title.take().or_else(|| record.line("title"));
                about.parent = record.path("parentSession").or_else(|| record.path("branchedFrom"));
                digest.calls.fork_at(at.filter(|_| about.parent.is_some()));
            }
            "session_info" => digest.about.title = record.line("name"),
            "title" | "title_change" => digest.about.title = record.line("title"),
            "reset_boundary" => digest.context = None,
            "message" => read_message(&record.object("message"), at, digest),
            "compaction" | "branch_summary" => {
                record_call(record, at, digest);
                // Pi does not record the new size until the next call.
                digest.context = record.count("tokensAfter");
            }
            "usage" | "model_usage" => _ = record_call(record, at, digest),
            other => return OTHER_TYPES.contains(&other),
        }
        true
    }
}

fn read_message(message: &Record, at: Option<Millis>, digest: &mut Digest) {
    match &*message.str("role") {
        "user" => {
            digest.prompted(message.typed("content"));
            digest.start_turn(at);
            digest.answers.ask(at);
        }
        "assistant" => {
            if let Some(context) = record_call(message, at, digest) {
                digest.context = Some(context);
                digest.use_model(message.line("model"));
                digest.model.provider = message.line("provider");
            }
            match &*message.str("stopReason") {
                "error" => digest.turn.end(at, Verdict::Failed, message.line("errorMessage")),
                "aborted" => digest.turn.end(at, Verdict::Interrupted, None),
                _ => digest.turn.reopen(at),
            }
            digest.answers.retract();
            for part in message.objects("content") {
                match &*part.str("type") {
                    "text" => digest.answers.say("", || part.str("text")),
                    "toolCall" => {
                        digest.answers.retract();
                        digest.activity.start_tool(&part.str("id"), at, part.line("name"));
                        digest.edits.start(&part.str("id"), &part.str("name"), &part, "arguments");
                    }
                    _ => {}
                }
            }
        }
        "toolResult" => {
            digest.activity.end_tool(&message.str("toolCallId"));
            if !message.is_true("isError") {
                digest.edits.complete(&message.str("toolCallId"), at);
            }
            // A tool may call a model itself.
            if let Some(call) = call(&message.object("usage"), at, digest) {
                digest.calls.record_of(message.line("model"), Call { by_subagent: true, ..call });
            }
        }
        _ => {}
    }
}

/// Returns the call's total tokens.
fn record_call(entry: &Record, at: Option<Millis>, digest: &mut Digest) -> Option<u64> {
    let call = call(&entry.object("usage"), at, digest)?;
    let size = sum(call.tokens);
    digest.calls.record_of(entry.line("model"), call);
    Some(size)
}

fn call(usage: &Record, at: Option<Millis>, digest: &mut Digest) -> Option<Call> {
    let tokens = digest.tokens(usage, ["input", "output", "cacheRead", "cacheWrite"])?;
    Some(Call { at, tokens, cost: usage.object("cost").number("total").unwrap_or_default(), ..Call::default() })
}

fn messages(record: &Record) -> Vec<Message> {
    let (at, message) = (record.time("timestamp"), record.object("message"));
    match (&*record.str("type"), &*message.str("role")) {
        ("message", "user") => Message::prompt(message.all_typed("content"), at),
        ("message", "assistant") => Message::answer(message.all_prose("content"), at),
        _ => Vec::new(),
    }
}
