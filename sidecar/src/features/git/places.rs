//! Which checkout an agent works in.

use std::path::Path;

use anyhow::Result;
use zentry_engine::work::AgentWork;
use zentry_git::Checkout;
use zentry_platform::paths;
use zentry_wire::status::Turn;

/// What the answer rests on. It is sought again at each turn's start and end, which may have made a repository.
#[derive(Debug, Clone, PartialEq)]
pub struct Clues {
    cwd: String,
    folder: Option<String>,
    turn: Option<Turn>,
}

impl Clues {
    pub fn of(agent: &AgentWork) -> Self {
        Self { cwd: agent.cwd.clone(), folder: agent.folder().map(str::to_owned), turn: agent.turn }
    }

    /// This blocks.
    pub fn checkout(&self) -> Result<Option<Checkout>> {
        let home = paths::home().canonicalize().ok();
        // A repository of dotfiles at home is not the checkout of everything under it.
        let find =
            |folder: &str| Checkout::find(Path::new(folder)).map(|it| it.filter(|it| Some(&it.root) != home.as_ref()));
        let of_process = find(&self.cwd);
        let of_transcript = self.folder.as_deref().filter(|folder| *folder != self.cwd).map(find);
        match (of_process, of_transcript.and_then(Result::ok).flatten()) {
            // An agent whose shell has stepped into a submodule still works in the checkout around it.
            (Ok(Some(outer)), Some(inner))
                if inner.root.starts_with(&outer.root) && inner.common_dir != outer.common_dir =>
            {
                Ok(Some(outer))
            }
            (of_process, None) => of_process,
            (_, named) => Ok(named),
        }
    }
}
