//! GitHub Copilot CLI: a log of events, with `workspace.yaml` beside it.

use zentry_wire::Millis;

use super::{Companion, Fold, Format, is_in_family};
use crate::manifest::Verdict;
use crate::transcript::calls::without_cache_in_input;
use crate::transcript::{Call, Depth, Digest, Record, record};

pub(super) const FORMAT: Format = Format {
    companions: &[Companion { path: "workspace.yaml", read: read_workspace }],
    tells_state: true,
    ..Format::log::<SessionEvents>("session-events", &["\"usage\""], |record| {
        record.has("data") && is_in_family(&record.str("type"), FAMILIES)
    })
};

const FAMILIES: &[&str] =
    &["assistant", "hook", "permission", "session", "skill", "subagent", "system", "tool", "user"];

#[derive(Default)]
struct SessionEvents {
    /// `assistant.turn_end` follows every model call; the turn ends with one that asked for no tool.
    answered: bool,
}

impl Fold for SessionEvents {
    fn read(&mut self, record: &Record, digest: &mut Digest, _: Depth) -> bool {
        let at = digest.dated(record.time("timestamp"));
        let (kind, data) = (record.str("type"), record.object("data"));
        digest.is_copy |= at.is_some() && at < digest.about.created;
        let by_subagent = record.has("agentId") || data.has("parentToolCallId");
        match &*kind {
            "session.usage_record" => read_usage(&data.object("usage"), at, by_subagent, digest),
            "permission.requested" => {
                let request = data.object("permissionRequest");
                let question = request.line("fullCommandText").or_else(|| request.line("intention"));
                digest.turn.ask(at, &data.str("requestId"), question);
            }
            "permission.completed" => digest.turn.answer(at, &data.str("requestId")),
            _ if by_subagent => {}
            "session.start" => {
                let about = &mut digest.about;
                (about.id, about.created) = (data.line("sessionId"), data.time("startTime"));
                about.cwd = data.object("context").path("cwd");
            }
            "session.resume" | "session.shutdown" => digest.turn.forget(),
            "session.compaction_complete" if data.is_true("success") => {
                digest.context = data.count("postCompactionTokens")
            }
            "session.info" if data.str("infoType") == "fork" => {
                digest.about.parent = forked_from(&data.str("message")).or(digest.about.parent.take());
            }
            "session.error" => digest.turn.end(at, Verdict::Failed, data.line("message")),
            "abort" => digest.turn.end(at, Verdict::Interrupted, None),
            "user.message" => {
                digest.prompted(&data.str("content"));
                digest.start_turn(at);
                digest.answers.ask(at);
            }
            "assistant.turn_start" => {
                self.answered = false;
                digest.turn.carry_on(at);
            }
            "assistant.message" => {
                self.answered = data.objects("toolRequests").next().is_none();
                digest.answers.retract();
                if self.answered {
                    digest.answers.say("", || data.str("content"));
                }
            }
            "assistant.turn_end" if self.answered => digest.turn.end(at, Verdict::Idle, None),
            "tool.execution_start" => {
                digest.activity.start_tool(&data.str("toolCallId"), at, data.line("toolName"));
            }
            "tool.execution_complete" => {
                digest.activity.end_tool(&data.str("toolCallId"));
            }
            "skill.invoked" => digest.activity.skill = data.line("name"),
            other => return is_in_family(other, FAMILIES),
        }
        true
    }
}

fn read_usage(usage: &Record, at: Option<Millis>, by_subagent: bool, digest: &mut Digest) {
    let keys = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"];
    let Some(tokens) = digest.tokens(usage, keys) else { return };
    if !by_subagent && matches!(&*usage.str("interactionType"), "" | "conversation-agent") {
        digest.use_model(usage.line("model"));
        (digest.context, digest.window) = (Some(tokens.input), usage.count("maxPromptTokens"));
    }
    match usage.object("accounting").line("sourceSessionId") {
        Some(maker) if digest.about.id.as_ref().is_some_and(|own| *own != maker) => digest.about.parent = Some(maker),
        _ => digest.calls.record(Call { at, tokens: without_cache_in_input(tokens), by_subagent, ..Call::default() }),
    }
}

/// From `Forked from "title" (ID) as "title" (ID).`
fn forked_from(message: &str) -> Option<String> {
    record::line(message.strip_prefix("Forked from ")?.split_once(") as ")?.0.rsplit_once('(')?.1)
}

fn read_workspace(yaml: &str, digest: &mut Digest) -> Option<()> {
    scalar(yaml, "id")?;
    digest.about.title = scalar(yaml, "name").or_else(|| scalar(yaml, "summary")).and_then(|name| record::line(&name));
    Some(())
}

/// A value in a flat mapping: plain, quoted or a block, with its lines joined.
fn scalar(yaml: &str, key: &str) -> Option<String> {
    let mut lines = yaml.lines();
    let first = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?.trim();
    let rest = lines.take_while(|line| line.is_empty() || line.starts_with(' ')).map(str::trim);
    let parts: Vec<&str> = (!first.starts_with(['|', '>'])).then_some(first).into_iter().chain(rest).collect();
    let value = parts.join(" ");
    let single_quoted = || Some(value.strip_prefix('\'')?.strip_suffix('\'')?.replace("''", "'"));
    serde_json::from_str(&value).ok().or_else(single_quoted).or(Some(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_however_it_is_quoted() {
        for written in ["it's: ok", "'it''s: ok'", "\"it's: ok\"", "|-\n  it's:\n  ok"] {
            let yaml = format!("client_name: x\nname: {written}\nuser_named: false\n");
            assert_eq!(scalar(&yaml, "name").as_deref(), Some("it's: ok"));
        }
    }
}
