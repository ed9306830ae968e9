//! Qwen Code: a line for each message, and one for each model call, including subagents' and internal ones.

use zentry_wire::Millis;
use zentry_wire::status::Tokens;

use super::{Format, RecordParser};
use crate::transcript::calls::without_cache_in_input;
use crate::transcript::messages::MessageFormat;
use crate::transcript::{Call, Depth, Digest, Message, Record};

pub(super) const FORMAT: Format = Format {
    title_marks: &["\"custom_title\""],
    messages: MessageFormat {
        other_marks: &["\"type\":\"tool_result\""],
        ..MessageFormat::new(&["\"text\"", "\"displayText\""], messages)
    },
    ..Format::log::<Qwen>("message-records", &["\"usageMetadata\"", "api_response"], recognises)
};

/// Input, output, cache read, thoughts and total.
const EVENT_KEYS: [&str; 5] = [
    "input_token_count",
    "output_token_count",
    "cached_content_token_count",
    "thoughts_token_count",
    "total_token_count",
];
const MESSAGE_KEYS: [&str; 5] =
    ["promptTokenCount", "candidatesTokenCount", "cachedContentTokenCount", "thoughtsTokenCount", "totalTokenCount"];

fn recognises(record: &Record) -> bool {
    record.has("sessionId") && (record.has("systemPayload") || record.object("message").has("parts"))
}

#[derive(Default)]
struct Qwen {
    /// The transcript has an event for each call, so the tokens in an answer are repeats.
    logs_calls: bool,
}

impl RecordParser for Qwen {
    fn read(&mut self, record: &Record, digest: &mut Digest, _: Depth) -> bool {
        let kind = record.str("type");
        if !matches!(&*kind, "user" | "assistant" | "tool_result" | "system") {
            return false;
        }
        let at = digest.dated(record.time("timestamp"));
        note_origin(record, at, digest);
        let (message, payload) = (record.object("message"), record.object("systemPayload"));
        match (&*kind, &*record.str("subtype")) {
            ("user", "") => {
                digest.prompted(typed(record));
                digest.answers.ask(at);
                digest.start_turn(at);
            }
            ("user", "notification" | "cron") => digest.start_turn(at),
            ("assistant", _) => self.read_answer(record, &message, at, digest),
            ("tool_result", _) => {
                for part in message.objects("parts") {
                    let result = part.object("functionResponse");
                    digest.activity.end_tool(&result.str("id"));
                    if !result.object("response").has("error") {
                        digest.edits.complete(&result.str("id"), at);
                    }
                }
            }
            (_, "ui_telemetry") => {
                let event = payload.object("uiEvent");
                if event.str("event.name").ends_with("api_response") {
                    self.logs_calls = true;
                    let call = Call { at, by_subagent: is_subagents(&event), ..Call::default() };
                    record_call(record, &event, EVENT_KEYS, call, digest);
                }
            }
            (_, "custom_title") => digest.about.title = payload.line("customTitle"),
            (_, "chat_compression") => digest.context = payload.object("info").count("newTokenCount"),
            _ => {}
        }
        true
    }
}

impl Qwen {
    fn read_answer(&self, record: &Record, message: &Record, at: Option<Millis>, digest: &mut Digest) {
        let usage = record.object("usageMetadata");
        if !self.logs_calls {
            record_call(record, &usage, MESSAGE_KEYS, Call { at, ..Call::default() }, digest);
        }
        digest.use_model(record.line("model"));
        if let Some(prompt) = usage.count("promptTokenCount").filter(|prompt| *prompt > 0) {
            (digest.context, digest.window) = (Some(prompt), record.count("contextWindowSize"));
        }
        digest.answers.retract();
        for part in message.objects("parts").filter(|part| !part.is_true("thought")) {
            digest.answers.say("", || part.str("text"));
            if part.has("functionCall") {
                let call = part.object("functionCall");
                digest.answers.retract();
                digest.activity.start_tool(&call.str("id"), at, call.line("name"));
                digest.edits.start(&call.str("id"), &call.str("name"), &call, "args");
            }
        }
    }
}

/// A fork marks each line that it copied, and begins with its first own one.
fn note_origin(record: &Record, at: Option<Millis>, digest: &mut Digest) {
    let about = &mut digest.about;
    if about.id.is_none() {
        (about.id, about.cwd) = (record.line("sessionId"), record.path("cwd"));
        about.is_subagent = record.is_true("isSidechain");
    }
    match record.object("forkedFrom").line("sessionId") {
        Some(parent) => (about.parent, about.created, digest.is_copy) = (Some(parent), None, true),
        None => (about.created, digest.is_copy) = (about.created.or(at), false),
    }
}

/// Older versions name a subagent only in the prompt's id, as `session#name#turn`.
fn is_subagents(event: &Record) -> bool {
    event.has("subagent_name") || event.str("prompt_id").split('#').nth(1).is_some_and(|name| !name.is_empty())
}

fn record_call(record: &Record, usage: &Record, keys: [&str; 5], call: Call, digest: &mut Digest) {
    let [input, output, cached, thoughts, total] = keys;
    let Some(served) = digest.tokens(usage, [input, output, cached, ""]).filter(|_| !record.has("forkedFrom")) else {
        return;
    };
    // Most servers count the thoughts in the output, which the total shows.
    let is_apart = usage.count(total).is_some_and(|total| total > served.input + served.output);
    let thoughts = usage.count(thoughts).filter(|_| is_apart).unwrap_or(0);
    let tokens = without_cache_in_input(Tokens { output: served.output + thoughts, ..served });
    let model = usage.line("model").or_else(|| record.line("model"));
    digest.calls.record_of(model, Call { key: Call::key_of(&record.str("uuid")), tokens, ..call });
}

fn typed(prompt: &Record) -> Option<String> {
    prompt.object("systemPayload").typed("displayText").or_else(|| prompt.object("message").typed("parts"))
}

fn messages(record: &Record) -> Vec<Message> {
    let at = record.time("timestamp");
    match (&*record.str("type"), &*record.str("subtype")) {
        ("user", "") => Message::prompt(typed(record), at),
        ("assistant", _) => Message::answer(record.object("message").all_prose("parts"), at),
        _ => Vec::new(),
    }
}
