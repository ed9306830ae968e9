//! Runs the page in this terminal, and carries out its commands.

use std::io::{self, stdout};
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use ratatui::crossterm::{cursor, execute};

use crate::diff::Diff;
use crate::page::{Command, Message, Page};
use crate::syntax::{Highlighter, LineAt, Spans};
use crate::{Agent, Changes, Delivery, Drafts, Since, comments, editor, text};

/// How often colours are looked for while some are on their way. Otherwise the page sleeps until a key comes.
const COLOUR_POLL: Duration = Duration::from_millis(15);

/// Shows `changes` until the user closes the page.
pub fn run(title: &str, changes: &Changes, agent: &mut dyn Agent, drafts: Drafts) -> Result<()> {
    let mut review = Review::open(title, changes, agent, drafts);
    let (mut screen, mut colours) = (Screen::enter()?, ColourThread::start());
    // Keys that were typed ahead need the rows, which the first frame lays out.
    screen.0.draw(|frame| review.page.draw(frame))?;
    loop {
        // A burst of input, as from the wheel, is drawn once.
        if !event::poll(Duration::ZERO)? {
            screen.0.draw(|frame| review.page.draw(frame))?;
            if colours.wait(&mut review.page)? == Woken::ByColours {
                continue;
            }
        }
        match review.page.handle(&event::read()?) {
            None => {}
            Some(Command::Quit) => return Ok(()),
            Some(Command::Edit { path, line }) => {
                drop(screen);
                let edited = review.edit(&editor::configured(), &path, line);
                screen = Screen::enter()?;
                review.report(edited);
            }
            Some(command) => {
                if matches!(command, Command::Load(_) | Command::Send(_) | Command::MarkReviewed) {
                    review.page.say(Message::Info("Working…".into()));
                    screen.0.draw(|frame| review.page.draw(frame))?;
                }
                let outcome = review.perform(command);
                review.report(outcome);
            }
        }
    }
}

/// The page, and all that it acts on.
pub(crate) struct Review<'a> {
    pub page: Page,
    agent: &'a mut dyn Agent,
    drafts: Drafts,
    root: Option<PathBuf>,
}

impl<'a> Review<'a> {
    pub fn open(title: &str, changes: &Changes, agent: &'a mut dyn Agent, drafts: Drafts) -> Self {
        let mut review = Self { page: Page::new(title), agent, drafts, root: changes.root.clone() };
        review.page.show(changes);
        let listed = review.list_comments();
        review.report(listed);
        review
    }

    pub fn report(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.page.say(Message::Error(format!("{error:#}")));
        }
    }

    pub fn perform(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Quit | Command::Edit { .. } => Ok(()),
            Command::Load(since) => self.load(since),
            Command::MarkReviewed => {
                self.agent.mark_reviewed()?;
                self.load(Since::Review)?;
                self.page.say(Message::Info("Marked as reviewed.".into()));
                Ok(())
            }
            Command::Save(comment) => {
                self.drafts.save(comment.clone()).inspect_err(|_| self.page.edit_comment(comment))?;
                self.list_comments()
            }
            Command::Delete(comment) => self.drafts.remove(&[comment]).and_then(|()| self.list_comments()),
            Command::Send(comments) => {
                let delivery = self.agent.prompt(&comments::prompt(&comments));
                let count = text::count(comments.len(), "comment");
                self.page.say(Message::Info(match delivery.context("Not sent, and the comments are kept")? {
                    Delivery::Sent => format!("Sent {count}."),
                    Delivery::Queued => format!("Queued {count} for when the agent is free."),
                }));
                self.drafts.remove(&comments).context("Sent, but they are still listed")?;
                self.list_comments()
            }
        }
    }

    pub fn edit(&mut self, editor: &str, path: &str, line: u32) -> Result<()> {
        let root = self.root.as_ref().context("This file is on another machine; open the page there to edit it.")?;
        let file = root.join(path);
        ensure!(file.is_file(), "{path} is not a file in the checkout now.");
        let status = editor::command(editor, &file, line).current_dir(root).status().context("cannot run sh")?;
        self.load(self.page.since())?;
        ensure!(status.success(), "`{editor}` failed ({status}); check $VISUAL and $EDITOR.");
        Ok(())
    }

    fn load(&mut self, since: Since) -> Result<()> {
        let changes = self.agent.changes(since)?;
        self.page.show(&changes);
        self.root = changes.root;
        self.list_comments()
    }

    fn list_comments(&mut self) -> Result<()> {
        self.drafts.list().map(|comments| self.page.set_comments(comments))
    }
}

/// The terminal, taken over until this is dropped.
struct Screen(DefaultTerminal);

impl Screen {
    fn enter() -> Result<Self> {
        let screen = Self(ratatui::try_init().context("the review page needs a terminal; leave out --page")?);
        execute!(stdout(), EnableMouseCapture, EnableBracketedPaste)?;
        Ok(screen)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        execute!(stdout(), DisableMouseCapture, DisableBracketedPaste, cursor::Show).ok();
        ratatui::try_restore().ok();
    }
}

/// Loading a grammar can take longer than the page may take to open, so no frame waits for colours.
struct ColourThread {
    requests: mpsc::Sender<(Arc<Diff>, Vec<LineAt>)>,
    results: mpsc::Receiver<Colours>,
    is_busy: bool,
}

struct Colours {
    diff: Arc<Diff>,
    lines: Vec<(LineAt, Spans)>,
}

#[derive(PartialEq)]
enum Woken {
    ByColours,
    ByInput,
}

impl ColourThread {
    fn start() -> Self {
        let ((requests, inbox), (outbox, results)) = (mpsc::channel::<(Arc<Diff>, Vec<LineAt>)>(), mpsc::channel());
        thread::spawn(move || {
            let mut highlighter = None;
            for (diff, lines) in inbox {
                let highlighter = highlighter.get_or_insert_with(Highlighter::new);
                let lines = lines.into_iter().map(|at| (at, highlighter.spans(&diff, at))).collect();
                outbox.send(Colours { diff, lines }).ok();
            }
        });
        Self { requests, results, is_busy: false }
    }

    /// Asks for the colours that the page lacks, and returns once they or some input have come.
    fn wait(&mut self, page: &mut Page) -> io::Result<Woken> {
        let (diff, lines) = page.uncoloured();
        if !self.is_busy && !lines.is_empty() {
            self.is_busy = self.requests.send((diff, lines)).is_ok();
        }
        while self.is_busy && !event::poll(COLOUR_POLL)? {
            let result = self.results.try_recv();
            self.is_busy = matches!(result, Err(mpsc::TryRecvError::Empty));
            if let Ok(Colours { diff, lines }) = result {
                page.set_colours(&diff, lines);
                return Ok(Woken::ByColours);
            }
        }
        Ok(Woken::ByInput)
    }
}
