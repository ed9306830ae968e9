//! Why a row is in its state: what `zentry explain` prints.

use zentry_wire::time::age;

use super::calls::{self, Response, Ticket};
use super::methods::{self, Evidence};
use super::subpage::{self, Flow, Shared, Subpage, complaint, name_of};
use super::{Target, moved};
use crate::app::Scene;
use crate::host::Key;
use crate::line::{Line, paragraph};
use crate::text;
use crate::theme::Tone;

#[derive(Debug)]
pub struct ExplainPage {
    id: String,
    ticket: Ticket,
    evidence: Option<Result<Evidence, String>>,
    scroll: usize,
}

impl ExplainPage {
    pub fn new(id: String, shared: &mut Shared) -> Self {
        Self { ticket: shared.calls.query(methods::explain(&id)), id, evidence: None, scroll: 0 }
    }
}

fn sections(evidence: &Evidence, &Scene { columns, now, .. }: &Scene<'_>) -> Vec<Line<Target>> {
    let prose = |words: &str| paragraph(words, Tone::Plain, columns, 3, 20);
    let optional = |words: &Option<String>| prose(words.as_deref().unwrap_or_default());
    let witnesses = evidence.witnesses.iter().flat_map(|it| {
        let outlived = if it.outlived { ", but the screen has since shown otherwise" } else { "" };
        prose(&format!("{}: {}, for {}{outlived}", it.source, it.says, age(Some(it.since), now)))
    });
    let matched =
        evidence.matched.iter().flat_map(|it| it.lines()).flat_map(|line| text::fold(line, columns.saturating_sub(3)));
    let matched = matched.map(|words| Line::new(columns).add("  ▏", Tone::Faint).add(&words, Tone::Plain));
    let sections = [
        ("What it is", prose(&evidence.identity)),
        ("Its state rests on", optional(&evidence.basis)),
        ("Witnesses", witnesses.collect()),
        ("Its conversation", optional(&evidence.binding_evidence)),
        ("The screen rule", optional(&evidence.rule).into_iter().chain(matched).collect()),
    ];
    let present = sections.into_iter().filter(|(_, body)| !body.is_empty());
    present.flat_map(|(heading, body)| paragraph(heading, Tone::Faint, columns, 1, 1).into_iter().chain(body)).collect()
}

impl Subpage for ExplainPage {
    fn press(&mut self, key: &Key, _: &mut Shared) -> Flow {
        self.scroll = moved(self.scroll, key, usize::MAX);
        if *key == Key::Esc { Flow::Back } else { Flow::Stay }
    }

    fn respond(&mut self, ticket: Ticket, response: &Response, _: &mut Shared) -> Flow {
        if ticket != self.ticket {
            return Flow::Ignored;
        }
        self.evidence = Some(calls::parse(response).map_err(|error| error.message));
        Flow::Stay
    }

    fn hints(&self) -> String {
        "↑ up · ↓ down · Esc back".into()
    }

    fn draw(&mut self, scene: &Scene<'_>, room: usize, _: &mut Shared) -> Vec<Line<Target>> {
        let body = match &self.evidence {
            None => paragraph("Reading…", Tone::Faint, scene.columns, 1, 1),
            Some(Err(why)) => complaint(Some(why), scene.columns),
            Some(Ok(evidence)) => sections(evidence, scene),
        };
        self.scroll = self.scroll.min((body.len() + 1).saturating_sub(room));
        let heading = subpage::heading(&format!("The evidence on {}", name_of(scene.board, &self.id)), scene.columns);
        [heading].into_iter().chain(body.into_iter().skip(self.scroll)).collect()
    }
}
