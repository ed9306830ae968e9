//! The processes and output of one session's panes. The cost follows activity: a quiet pane is hardly looked at.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use zentry_engine::fact::{Fact, PaneKey, ProcessId, ProcessTree};

use super::processes;
use super::terminal::Terminal;
use crate::os::{self, Probe, Trip, Tripwires};

/// After a command starts, its launchers need this long to reach the agent.
const STARTING: Duration = Duration::from_secs(3);
const RESCAN_STARTING: Duration = Duration::from_millis(250);
const RESCAN_PRINTING: Duration = Duration::from_secs(3);
const RESCAN_QUIET: Duration = Duration::from_secs(20);
/// A pane whose first process is not found for this long has it out of sight.
const UNROOTED: Duration = Duration::from_secs(1);
/// Zellij may parse output a little after the terminal was written to.
const FRESH: Duration = Duration::from_millis(700);
/// Each is an open file.
const MOST_PROBES: usize = 32;
/// How often terminals are asked in spite of their tripwires.
const SWEEP: Duration = Duration::from_secs(2);

#[derive(Debug)]
struct Root {
    process: ProcessId,
    /// Kept while it prints.
    probe: Option<Probe>,
    terminal: Option<Terminal>,
    tree: Option<ProcessTree>,
    scanned: Instant,
    /// When the foreground job last changed.
    started: Instant,
    printed: Option<Instant>,
    /// When its tripwire was last tripped, which may be by its process ending.
    tripped: Option<Instant>,
}

#[derive(Debug)]
pub struct PaneWatch {
    server: u32,
    roots: BTreeMap<u32, Root>,
    /// Since when, and whether the engine has been told.
    unrooted: BTreeMap<u32, (Instant, bool)>,
    searched: Option<Instant>,
    wires: Option<Tripwires>,
    swept: Instant,
    /// When a terminal, perhaps a pane's, last came or went.
    stirred: Instant,
}

impl PaneWatch {
    pub fn new(server: u32) -> Self {
        let (wires, now) = (Tripwires::new(), Instant::now());
        Self {
            server,
            roots: BTreeMap::new(),
            unrooted: BTreeMap::new(),
            searched: None,
            wires,
            swept: now,
            stirred: now,
        }
    }

    fn key(&self, pane: u32) -> PaneKey {
        PaneKey { server: self.server, pane }
    }

    /// Whether whatever happens next in any pane will end [`Self::wait_for_stir`].
    pub fn is_still(&self, now: Instant) -> bool {
        let is_still = |root: &Root| {
            root.terminal.as_ref().is_some_and(|terminal| terminal.wire.is_some()) && now >= root.started + STARTING
        };
        self.wires.is_some()
            && now >= self.stirred + FRESH
            && self.unrooted.is_empty()
            && self.roots.values().all(is_still)
    }

    pub async fn wait_for_stir(&self) {
        match &self.wires {
            Some(wires) => wires.wait().await,
            None => std::future::pending().await,
        }
    }

    fn hear_wires(&mut self, now: Instant) {
        let Some(wires) = &self.wires else { return };
        let sweep = now >= self.swept + SWEEP;
        self.swept = if sweep { now } else { self.swept };
        // Asked before the wires are heard, so that a write in between is not taken for one that they missed.
        let wired = self.roots.values().filter_map(|root| root.terminal.as_ref()).filter(|_| sweep);
        let written: Vec<i32> = wired.filter_map(|terminal| terminal.wire.filter(|_| terminal.has_printed())).collect();
        let trips = wires.trips();
        if trips.contains(&Trip::Terminals) {
            self.stirred = now;
        }
        for root in self.roots.values_mut() {
            let Some((wire, terminal)) = root.terminal.as_mut().and_then(|it| Some((it.wire?, it))) else { continue };
            if trips.contains(&Trip::Wire(wire)) {
                (terminal.wire, root.tripped) = (None, Some(now));
            } else if written.contains(&wire) {
                terminal.distrust_wire();
            }
        }
    }

    pub fn poll_output(&mut self, now: Instant, facts: &mut Vec<Fact>) {
        self.hear_wires(now);
        for (pane, root) in &mut self.roots {
            let is_stirred = root.is_stirred(now);
            let Some(terminal) = root.terminal.as_mut().filter(|terminal| terminal.wire.is_none()) else { continue };
            if let Some(wires) = self.wires.as_ref().filter(|_| !is_stirred) {
                terminal.set_wire(wires);
            }
            match terminal.printed() {
                Some(true) => {
                    (root.printed, terminal.wire) = (Some(now), None);
                    facts.push(Fact::Output { pane: PaneKey { server: self.server, pane: *pane } });
                }
                Some(false) => {}
                None => root.terminal = None,
            }
        }
    }

    /// Whether the pane's screen may just have changed. `None` if its output cannot be seen.
    pub fn is_fresh(&self, pane: u32, now: Instant) -> Option<bool> {
        let root = self.roots.get(&pane).filter(|root| root.terminal.is_some())?;
        Some(root.printed.is_some_and(|printed| now < printed + FRESH))
    }

    /// `running` are the panes that Zellij lists as not having exited.
    pub fn poll_processes(&mut self, now: Instant, running: &BTreeSet<u32>, facts: &mut Vec<Fact>) {
        self.roots.retain(|pane, _| running.contains(pane));
        self.find_roots(now, running, facts);
        self.roots
            .values_mut()
            .filter(|root| root.probe.is_some())
            .skip(MOST_PROBES)
            .for_each(|root| root.probe = None);
        let server = self.server;
        self.roots.retain(|pane, root| {
            let Some(due) = root.is_due(now) else { return false };
            if let Some(tree) = due.then(|| processes::tree(root.process.pid)).flatten() {
                root.scanned = now;
                if root.tree.as_ref().is_some_and(|old| old.foreground != tree.foreground) {
                    root.started = now;
                }
                if root.tree.as_ref() != Some(&tree) {
                    root.tree = Some(tree.clone());
                    facts.push(Fact::Processes { pane: PaneKey { server, pane: *pane }, tree: Some(tree) });
                }
            }
            true
        });
    }

    /// Zellij does not tell pids, but each pane's first process is the server's child, with the pane's id in its environment.
    fn find_roots(&mut self, now: Instant, running: &BTreeSet<u32>, facts: &mut Vec<Fact>) {
        self.unrooted.retain(|pane, _| running.contains(pane));
        for pane in running.iter().filter(|pane| !self.roots.contains_key(pane)) {
            self.unrooted.entry(*pane).or_insert((now, false));
        }
        let awaited = self.unrooted.values().any(|(_, told)| !told);
        if self.unrooted.is_empty() || !awaited && self.searched.is_some_and(|at| now < at + UNROOTED) {
            return;
        }
        self.searched = Some(now);
        let known: BTreeSet<u32> = self.roots.values().map(|root| root.process.pid).collect();
        for pid in os::children(self.server).into_iter().filter(|pid| !known.contains(pid)) {
            // A command that a plugin runs has no terminal.
            let Some(stat) = os::stat(pid).filter(|stat| stat.foreground.is_some()) else { continue };
            let pane = processes::environment(pid).get("ZELLIJ_PANE_ID").and_then(|id| id.parse().ok());
            if let Some(pane) = pane.filter(|pane| self.unrooted.remove(pane).is_some()) {
                let (process, terminal) = (ProcessId { pid, start: stat.start }, Terminal::of(pid));
                self.roots.insert(
                    pane,
                    Root {
                        process,
                        probe: None,
                        terminal,
                        tree: None,
                        scanned: now,
                        started: now,
                        printed: None,
                        tripped: None,
                    },
                );
            }
        }
        let overdue = self.unrooted.iter_mut().filter(|(_, (since, told))| !told && now >= *since + UNROOTED);
        let overdue: Vec<u32> = overdue
            .map(|(pane, (_, told))| {
                *told = true;
                *pane
            })
            .collect();
        facts.extend(overdue.into_iter().map(|pane| Fact::Processes { pane: self.key(pane), tree: None }));
    }
}

impl Root {
    fn is_stirred(&self, now: Instant) -> bool {
        self.printed.max(self.tripped).is_some_and(|at| now < at + FRESH)
    }

    /// Whether to read the whole tree again. `None` if the process has ended.
    fn is_due(&mut self, now: Instant) -> Option<bool> {
        let probe = self.probe.take();
        let Some(tree) = &self.tree else { return processes::is_alive(self.process).then_some(true) };
        let printed_since =
            |time: Instant| self.terminal.is_none() || self.printed.is_some_and(|printed| printed + FRESH > time);
        let interval = match printed_since(self.scanned) {
            _ if now < self.started + STARTING => RESCAN_STARTING,
            true => RESCAN_PRINTING,
            false => RESCAN_QUIET,
        };
        let overdue = now >= self.scanned + interval;
        if !overdue && !printed_since(now) && !self.is_stirred(now) {
            return Some(false);
        }
        let probe = probe.or_else(|| Probe::new(self.process.pid))?;
        let stat = probe.stat().filter(|stat| stat.start == self.process.start)?;
        self.probe = Some(probe).filter(|_| self.is_stirred(now));
        Some(overdue || stat.foreground != Some(tree.foreground))
    }
}
