//! How a checkout's branch stands against its base.

use anyhow::Result;

use crate::{Base, Head, Shadow};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BranchStatus {
    pub head: Head,
    pub base: Option<Base>,
    /// Where the branch's own work begins: its merge base, or HEAD if it has no base.
    pub fork_point: Option<String>,
    pub ahead: Option<u32>,
    pub behind: Option<u32>,
    /// Whether merging its commits into the base would conflict.
    pub conflicts: Option<bool>,
}

impl Shadow {
    /// `previous` saves most of the work while neither the branch nor its base has moved.
    pub fn branch_status(&self, previous: Option<&BranchStatus>) -> Result<BranchStatus> {
        let checkout = &self.checkout;
        let head = checkout.head()?;
        if let Some(previous) = previous.filter(|previous| previous.head == head) {
            let base_now = previous.base.as_ref().map(|base| checkout.commit(&base.reference)).transpose()?.flatten();
            if base_now.as_ref() == previous.base.as_ref().map(|base| &base.commit) {
                return Ok(previous.clone());
            }
        }
        let base = head.branch.as_deref().map(|branch| checkout.base(branch)).transpose()?.flatten();
        let fork_point = head.commit.clone();
        let mut status = BranchStatus { head, base, fork_point, ahead: None, behind: None, conflicts: None };
        if let (Some(tip), Some(Base { commit: base, .. })) = (&status.head.commit, &status.base)
            && let Some(fork_point) = checkout.merge_base(tip, base)?
        {
            let (ahead, behind) = (checkout.commits_ahead(tip, base)?, checkout.commits_ahead(base, tip)?);
            status.conflicts = match ahead.min(behind) {
                0 => Some(false),
                _ => self.merge(base, tip).ok().flatten().map(|merge| !merge.clean),
            };
            (status.fork_point, status.ahead, status.behind) = (Some(fork_point), Some(ahead), Some(behind));
        }
        Ok(status)
    }
}
