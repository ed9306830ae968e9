//! Kimi Code: the main agent's `wire.jsonl`, with `state.json` two folders up.

use super::{Companion, Format, RecordParser, is_in_family};
use crate::manifest::Verdict;
use crate::transcript::messages::MessageFormat;
use crate::transcript::{Call, Calls, Depth, Digest, Message, Record, record, sum};

pub(super) const FORMAT: Format = Format {
    companions: &[Companion { path: "../../state.json", read: read_state }],
    prompt_marks: &["turn.prompt"],
    subagent_logs: &["../*/wire.jsonl"],
    tells_state: true,
    messages: MessageFormat {
        other_marks: &["\"type\":\"tool.result\""],
        ..MessageFormat::new(&["\"turn.prompt\"", "\"turn.steer\"", "\"content.part\""], messages)
    },
    ..Format::log::<Kimi>("wire-log", &["\"usage", "\"forked\"", "\"llm.request\""], |record| {
        record.has("protocol_version") || record.has("agentId") && record.has("time")
    })
};

const FAMILIES: &[&str] = &[
    "agent",
    "config",
    "context",
    "cron",
    "file_history",
    "full_compaction",
    "goal",
    "interaction",
    "interruptionReminder",
    "llm",
    "mcp",
    "permission",
    "plan",
    "plan_mode",
    "plugin",
    "profile",
    "prompt",
    "runtime",
    "subagent",
    "swarm_mode",
    "task",
    "token_counting",
    "tools",
    "tower_mode",
    "turn",
];

#[derive(Default)]
struct Kimi {
    /// A usage record names the model only by its alias in the configuration.
    requested_model: Option<String>,
}

impl RecordParser for Kimi {
    fn read(&mut self, record: &Record, digest: &mut Digest, _: Depth) -> bool {
        let at = digest.dated(record.time("time"));
        match &*record.str("type") {
            "metadata" => digest.about.created = digest.about.created.or(record.time("created_at")),
            "forked" => {
                digest.calls = Calls::default();
                digest.turn.forget();
            }
            "turn.prompt" => {
                digest.prompted(typed(record));
                digest.start_turn(at);
                digest.answers.ask(at);
            }
            "turn.ended" => match &*record.str("reason") {
                "completed" => digest.turn.end(at, Verdict::Idle, None),
                "cancelled" => digest.turn.end(at, Verdict::Interrupted, None),
                "failed" => digest.turn.end(at, Verdict::Failed, record.object("error").line("message")),
                _ => digest.turn.forget(),
            },
            "interaction.request" => {
                let request = record.object("request");
                let question = || request.objects("questions").next()?.line("question");
                digest.turn.ask(at, &record.str("id"), request.line("action").or_else(question));
            }
            "interaction.resolved" => digest.turn.answer(at, &record.str("id")),
            "llm.request" => self.requested_model = record.line("model"),
            "usage.record" => {
                let keys = ["inputOther", "output", "inputCacheRead", "inputCacheCreation"];
                if let Some(tokens) = digest.tokens(&record.object("usage"), keys) {
                    digest.calls.record_of(self.requested_model.clone(), Call { at, tokens, ..Call::default() });
                    digest.use_model(self.requested_model.clone());
                    digest.model.alias = record.line("model");
                    // Older versions record no context size, so it is taken from the turn's usage.
                    if record.str("usageScope") == "turn" {
                        digest.context = Some(sum(tokens));
                    }
                }
            }
            kind if kind.starts_with("token_counting.") && record.has("tokens") => {
                digest.context = record.count("tokens").filter(|tokens| *tokens > 0);
            }
            "context.append_loop_event" => {
                let event = record.object("event");
                match &*event.str("type") {
                    "content.part" if event.object("part").str("type") == "text" => {
                        digest.answers.say(&event.str("stepUuid"), || event.object("part").str("text"));
                    }
                    "tool.call" => {
                        digest.answers.retract();
                        digest.activity.start_tool(&event.str("toolCallId"), at, event.line("name"));
                        digest.edits.start(&event.str("toolCallId"), &event.str("name"), &event, "args");
                    }
                    "tool.result" => {
                        digest.activity.end_tool(&event.str("toolCallId"));
                        if !event.object("result").is_true("isError") {
                            digest.edits.complete(&event.str("toolCallId"), at);
                        }
                    }
                    _ => {}
                }
            }
            other => return is_in_family(other, FAMILIES),
        }
        true
    }
}

/// A command's input is the text that it stands for.
fn typed(prompt: &Record) -> Option<String> {
    let origin = prompt.object("origin");
    match &*origin.str("kind") {
        "" | "user" => prompt.typed("input"),
        "skill_activation" => Some(format!("/skill:{} {}", origin.str("skillName"), origin.str("skillArgs"))),
        "plugin_command" => Some(format!("/{} {}", origin.str("commandName"), origin.str("commandArgs"))),
        _ => None,
    }
}

fn read_state(json: &str, digest: &mut Digest) -> Option<()> {
    let (state, about) = (Record::parse(json)?, &mut digest.about);
    (about.title, about.cwd, about.parent) =
        (state.typed("title").as_deref().and_then(record::line), state.path("cwd"), state.line("forkedFrom"));
    about.cwd = about.cwd.take().or_else(|| state.path("workDir"));
    about.created = state.time("createdAt").or(about.created);
    // A fork copies its subagents' logs too.
    digest.calls.fork_at(state.time("createdAt").filter(|_| about.parent.is_some()));
    Some(())
}

fn messages(record: &Record) -> Vec<Message> {
    let (at, part) = (record.time("time"), record.object("event").object("part"));
    match &*record.str("type") {
        "turn.prompt" | "turn.steer" => Message::prompt(typed(record), at),
        "context.append_loop_event" if part.str("type") == "text" => Message::answer(part.str("text"), at),
        _ => Vec::new(),
    }
}
