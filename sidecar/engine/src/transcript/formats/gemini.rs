//! Gemini CLI: a header, then messages that are written again as they change, among `$set` and `$patch` lines.
//! Older versions write one document, which is the header with the messages in it.

use zentry_wire::Millis;
use zentry_wire::status::Tokens;

use super::{Companion, Format, RecordParser};
use crate::text;
use crate::transcript::calls::without_cache_in_input;
use crate::transcript::messages::MessageFormat;
use crate::transcript::{Call, Depth, Digest, Message, Record};

pub(super) const FORMAT: Format = Format {
    companions: &[Companion { path: "../.project_root", read: read_project_root }],
    title_marks: &["\"summary\""],
    subagent_logs: &["{id}/*.jsonl", "{id}/*.json"],
    messages: MessageFormat::new(&["\"user\"", "\"gemini\"", "\"qwen\""], messages),
    ..Format::log::<Gemini>("chat-patches", &["\"tokens\"", "Imported session"], |record| {
        record.has("projectHash") || record.str("type") == "gemini"
    })
};

#[derive(Default)]
struct Gemini;

impl RecordParser for Gemini {
    fn read(&mut self, record: &Record, digest: &mut Digest, _: Depth) -> bool {
        let at = digest.dated(record.time("timestamp"));
        match &*record.str("type") {
            "user" => {
                let typed = typed(record);
                if typed.is_some() && at >= digest.turn.started {
                    digest.prompted(typed);
                    digest.answers.ask(at);
                    digest.start_turn(at);
                }
            }
            "gemini" | "qwen" => read_answer(record, at, digest),
            "info" => {
                if let Some(path) = record.str("content").strip_prefix("Imported session from ") {
                    digest.about.parent = Some(text::path(path));
                    digest.calls.fork_at(at);
                }
            }
            "error" | "warning" => {}
            "" if record.has("projectHash") => {
                let about = &mut digest.about;
                (about.id, about.created) = (record.line("sessionId"), about.created.or(record.time("startTime")));
                about.is_subagent = record.str("kind") == "subagent";
                about.title = record.line("summary").or(about.title.take());
                for message in record.objects("messages").filter(|message| !message.has("messages")) {
                    digest.skipped.unknown += u64::from(!self.read(&message, digest, Depth::Everything));
                }
            }
            "" if record.has("$set") => {
                digest.about.title = record.object("$set").line("summary").or(digest.about.title.take());
            }
            _ => return record.keys().any(|key| key.starts_with('$')),
        }
        true
    }
}

fn read_answer(message: &Record, at: Option<Millis>, digest: &mut Digest) {
    digest.answers.retract();
    if message.objects("toolCalls").next().is_none() {
        digest.answers.say("", || message.prose("content"));
    }
    for call in message.objects("toolCalls").filter(|call| call.str("status") == "success") {
        digest.edits.start(&call.str("id"), &call.str("name"), &call, "args");
        digest.edits.complete(&call.str("id"), call.time("timestamp").or(at));
    }
    let usage = message.object("tokens");
    let Some(served) = digest.tokens(&usage, ["input", "output", "cached", "cacheWrite"]) else { return };
    // Some servers count the thoughts in the output, which the total shows.
    let is_whole = usage.count("total") == Some(served.input + served.output);
    let [tool, thoughts] = ["tool", "thoughts"].map(|key| usage.count(key).filter(|_| !is_whole).unwrap_or(0));
    let tokens =
        without_cache_in_input(Tokens { input: served.input + tool, output: served.output + thoughts, ..served });
    let key = Call::key_of(&message.str("id"));
    digest.calls.record_of(message.line("model"), Call { key, at, tokens, ..Call::default() });
    digest.context = Some(served.input).filter(|prompt| *prompt > 0);
    digest.use_model(message.line("model"));
}

fn read_project_root(path: &str, digest: &mut Digest) -> Option<()> {
    digest.about.cwd = Some(text::path(path.trim_end_matches(['\r', '\n']))).filter(|path| !path.is_empty());
    Some(())
}

/// The content has the files and commands that the prompt names, written out.
fn typed(prompt: &Record) -> Option<String> {
    let is_result = prompt.objects("content").any(|part| part.has("functionResponse"));
    prompt.typed("displayContent").or_else(|| prompt.typed("content")).filter(|_| !is_result)
}

fn messages(record: &Record) -> Vec<Message> {
    let one = |message: &Record| match &*message.str("type") {
        "user" => Message::prompt(typed(message), message.time("timestamp")),
        "gemini" | "qwen" => Message::answer(message.all_prose("content"), message.time("timestamp")),
        _ => Vec::new(),
    };
    record.objects("messages").flat_map(|message| one(&message)).chain(one(record)).collect()
}
