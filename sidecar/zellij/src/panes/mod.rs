//! The processes and output of one session's panes. The cost follows activity: a quiet pane is hardly looked at.

mod roots;
mod terminal;
mod tmux_guest;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::termios::{Winsize, tcsetwinsize};
use zentry_engine::fact::{Fact, PaneKey, Process, ProcessId, ProcessTree};
use zentry_platform::background::Background;
use zentry_platform::os::{self, Probe, TtyWatch};
use zentry_platform::{paths, processes};

use self::roots::RootFinder;
use self::terminal::PaneTty;

/// After a command starts, its launchers need this long to reach the agent.
const STARTING: Duration = Duration::from_secs(3);
const RESCAN_STARTING: Duration = Duration::from_millis(250);
const RESCAN_PRINTING: Duration = Duration::from_secs(3);
const RESCAN_QUIET: Duration = Duration::from_secs(120);
/// Zellij may parse output a little after the terminal was written to.
const FRESH: Duration = Duration::from_millis(700);
/// Zellij holds back a pane's output while it is busy, and while it waits for the answer to a query in it.
const DRAWN_WITHIN: Duration = Duration::from_secs(15);
/// By then Zellij has given a new terminal its size, and the shell has started.
const SIZED_WITHIN: Duration = Duration::from_millis(500);
/// Each probe keeps a file open.
const MOST_PROBES: usize = 32;
/// How often terminals are polled even though they are watched.
const SWEEP: Duration = Duration::from_secs(2);

/// A pane's first process.
struct Root {
    process: ProcessId,
    /// The probe is kept only while the pane prints.
    probe: Option<Probe>,
    terminal: Option<PaneTty>,
    tree: Option<ProcessTree>,
    /// The part of the tree that runs in tmux.
    guests: Vec<Process>,
    scanned: Instant,
    /// When the foreground job last changed.
    started: Instant,
    /// Its terminal's size has been looked at since then.
    is_size_checked: bool,
    printed: Option<Instant>,
    /// When its terminal's watch last fired, which may be because its process ended.
    woken: Option<Instant>,
}

struct Scan {
    tree: ProcessTree,
    guests: Vec<Process>,
}

pub struct PaneWatch {
    server: u32,
    roots: BTreeMap<u32, Root>,
    pub finder: RootFinder,
    scans: Background<(u32, ProcessId), Option<Scan>>,
    /// By folder.
    projects: HashMap<String, String>,
    project_lookups: Background<String, String>,
    tty_watch: Option<Box<dyn TtyWatch>>,
    swept: Instant,
    /// When a terminal, perhaps a pane's, last came or went.
    terminals_changed: Instant,
}

impl PaneWatch {
    pub fn new(server: u32) -> Self {
        Self {
            server,
            roots: BTreeMap::new(),
            finder: RootFinder::new(server),
            scans: Background::default(),
            projects: HashMap::new(),
            project_lookups: Background::default(),
            tty_watch: os::system().tty_watch(),
            swept: Instant::now(),
            terminals_changed: Instant::now(),
        }
    }

    /// Whether whatever happens next in any pane, except output in those that are ignored, will end
    /// [`Self::wait_for_activity`].
    pub fn is_still(&self, now: Instant, is_ignored: impl Fn(u32) -> bool) -> bool {
        let is_still = |(pane, root): (&u32, &Root)| {
            root.terminal.as_ref().is_some_and(|terminal| terminal.watch.is_some() || is_ignored(*pane))
                && now >= root.started + STARTING
        };
        self.tty_watch.is_some()
            && now >= self.terminals_changed + FRESH
            && self.finder.has_found_all()
            && self.roots.iter().all(is_still)
    }

    /// Whether some pane's processes are still to be read for the first time, and should be soon.
    pub fn is_starting(&self) -> bool {
        self.finder.is_waiting() || self.roots.values().any(|root| root.tree.is_none())
    }

    pub async fn wait_for_activity(&self) {
        match &self.tty_watch {
            Some(watch) => watch.wait().await,
            None => std::future::pending().await,
        }
    }

    fn take_tty_events(&mut self, now: Instant) {
        let Some(tty_watch) = &self.tty_watch else { return };
        let sweep = now >= self.swept + SWEEP;
        self.swept = if sweep { now } else { self.swept };
        // Poll before reading the events, so that a write in between is not taken for one that a watch missed.
        let swept = self.roots.values().filter_map(|root| root.terminal.as_ref()).filter(|_| sweep);
        let stamped: Vec<i32> =
            swept.filter_map(|terminal| terminal.watch.filter(|_| terminal.has_printed())).collect();
        let events = tty_watch.events();
        if events.came_or_went {
            self.terminals_changed = now;
        }
        for root in self.roots.values_mut() {
            let Some((watch, terminal)) = root.terminal.as_mut().and_then(|it| Some((it.watch?, it))) else { continue };
            if events.written.contains(&watch) {
                (terminal.watch, root.woken) = (None, Some(now));
            } else if stamped.contains(&watch) {
                terminal.distrust_watch();
            }
        }
    }

    pub fn poll_output(&mut self, now: Instant, facts: &mut Vec<Fact>) {
        self.take_tty_events(now);
        for (pane, root) in &mut self.roots {
            let is_active = root.is_active(now);
            let Some(terminal) = root.terminal.as_mut().filter(|terminal| terminal.watch.is_none()) else { continue };
            if let Some(tty_watch) = self.tty_watch.as_deref().filter(|_| !is_active) {
                terminal.start_watch(tty_watch);
            }
            match terminal.printed() {
                Some(true) => {
                    (root.printed, terminal.watch) = (Some(now), None);
                    facts.push(Fact::Output { pane: PaneKey { server: self.server, pane: *pane } });
                }
                Some(false) => {}
                None => root.terminal = None,
            }
        }
    }

    /// Whether the pane's screen may just have changed. `None` if its output cannot be seen.
    pub fn is_fresh(&self, pane: u32, now: Instant) -> Option<bool> {
        self.has_printed_within(FRESH, pane, now)
    }

    /// The pane is known to have printed nothing that Zellij has yet to draw.
    pub fn is_drawn(&self, pane: u32, now: Instant) -> bool {
        self.has_printed_within(DRAWN_WITHIN, pane, now) == Some(false)
    }

    fn has_printed_within(&self, time: Duration, pane: u32, now: Instant) -> Option<bool> {
        let root = self.roots.get(&pane).filter(|root| root.terminal.is_some())?;
        Some(root.printed.is_some_and(|printed| now < printed + time))
    }

    /// The panes whose terminals have 0 by 0 cells. Each is looked at once for each new job.
    ///
    /// Zellij starts a shell before it sizes the terminal. Readline reads the size and writes it back, so now and
    /// then it undoes Zellij's, and every program in that pane draws for the wrong width.
    pub fn take_sizeless(&mut self, now: Instant) -> Vec<u32> {
        let due = self.roots.iter_mut().filter(|(_, root)| !root.is_size_checked && now >= root.started + SIZED_WITHIN);
        let sizeless = |(pane, root): (&u32, &mut Root)| {
            root.is_size_checked = true;
            root.terminal.as_ref()?.without_size().map(|_| *pane)
        };
        due.filter_map(sizeless).collect()
    }

    pub fn give_size(&self, pane: u32, rows: u16, columns: u16) -> Option<()> {
        let terminal = self.roots.get(&pane)?.terminal.as_ref()?.without_size()?;
        log::info!("pane {pane} of session {} had no size, and gets {columns} by {rows}", self.server);
        tcsetwinsize(terminal, Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }).ok()
    }

    /// `running` are the panes that Zellij lists as not having exited.
    pub async fn poll_processes(&mut self, now: Instant, running: &BTreeSet<u32>, has_plugin: bool) -> Vec<Fact> {
        self.roots.retain(|pane, _| running.contains(pane));
        let mut trees: BTreeMap<u32, Option<ProcessTree>> = self.find_roots(now, running, has_plugin);
        let probing = self.roots.values_mut().filter(|root| root.probe.is_some());
        probing.skip(MOST_PROBES).for_each(|root| root.probe = None);
        let mut due = Vec::new();
        self.roots.retain(|pane, root| {
            let is_due = root.is_due(now);
            due.extend((is_due == Some(true)).then_some((*pane, root.process)));
            is_due.is_some()
        });

        // Processes and their folders are read on another thread: a folder may be on a hung mount.
        let mut scans = self.scans.late().await;
        for (pane, process) in due {
            let scan = self.scans.run((pane, process), move || scan(process.pid)).await;
            scans.push(((pane, process), scan.flatten()));
        }
        let mut scanned = self.take_scans(now, scans);
        self.look_up_projects(&mut scanned).await;
        for (pane, tree) in scanned {
            if let Some(root) = self.roots.get_mut(&pane).filter(|root| root.tree.as_ref() != Some(&tree)) {
                trees.insert(pane, Some(root.tree.insert(tree).clone()));
            }
        }
        let fact = |(pane, tree)| Fact::Processes { pane: PaneKey { server: self.server, pane }, tree };
        trees.into_iter().map(fact).collect()
    }

    /// Takes only each pane's newest scan: a tree tells of a change in tmux once, and only one tree is passed on.
    fn take_scans(&mut self, now: Instant, scans: Vec<((u32, ProcessId), Option<Scan>)>) -> BTreeMap<u32, ProcessTree> {
        let newest: BTreeMap<_, Scan> = scans.into_iter().filter_map(|(key, scan)| Some((key, scan?))).collect();
        let take = |((pane, process), scan)| {
            let root = self.roots.get_mut(&pane).filter(|root| root.process == process)?;
            Some((pane, root.take_scan(now, scan)))
        };
        newest.into_iter().filter_map(take).collect()
    }

    /// Returns the panes whose processes have turned out to be out of sight.
    fn find_roots(
        &mut self,
        now: Instant,
        running: &BTreeSet<u32>,
        has_plugin: bool,
    ) -> BTreeMap<u32, Option<ProcessTree>> {
        let wanted = running.iter().copied().filter(|pane| !self.roots.contains_key(pane)).collect();
        let known = self.roots.values().map(|root| root.process.pid).collect();
        let search = self.finder.search(now, &wanted, &known, has_plugin);
        self.roots.extend(search.found.into_iter().filter_map(|(pane, pid)| Some((pane, Root::new(now, pid)?))));
        search.out_of_sight.into_iter().map(|pane| (pane, None)).collect()
    }

    /// A folder is its own project until its lookup ends. Trees that a late result changes are added to `trees`.
    async fn look_up_projects(&mut self, trees: &mut BTreeMap<u32, ProcessTree>) {
        let late = self.project_lookups.late().await;
        if trees.is_empty() && late.is_empty() {
            return;
        }
        let folders = |tree: &ProcessTree| tree.processes.iter().filter_map(|it| it.cwd.clone()).collect::<Vec<_>>();
        let due: BTreeSet<String> = trees.values().flat_map(folders).collect();
        if !late.is_empty() {
            for (pane, tree) in self.roots.iter().filter_map(|(pane, root)| Some((*pane, root.tree.as_ref()?))) {
                trees.entry(pane).or_insert_with(|| tree.clone());
            }
        }
        if self.projects.len() > 4 * self.roots.len() {
            let in_use: BTreeSet<String> = self.roots.values().flat_map(|root| &root.tree).flat_map(folders).collect();
            self.projects.retain(|folder, _| in_use.contains(folder));
        }
        self.projects.extend(late);
        for folder in due {
            let asked = folder.clone();
            let look_up = move || paths::project_of(Path::new(&asked)).to_string_lossy().into_owned();
            if let Some(project) = self.project_lookups.run(folder.clone(), look_up).await {
                self.projects.insert(folder, project);
            }
        }
        for process in trees.values_mut().flat_map(|tree| &mut tree.processes) {
            process.project = process.cwd.as_ref().map(|cwd| self.projects.get(cwd).unwrap_or(cwd).clone());
        }
    }
}

fn scan(pid: u32) -> Option<Scan> {
    let tree = processes::tree(pid)?;
    Some(Scan { guests: tmux_guest::guests(&tree), tree })
}

impl Root {
    fn new(now: Instant, pid: u32) -> Option<Self> {
        Some(Self {
            process: ProcessId { pid, start: os::stat(pid)?.start },
            probe: None,
            terminal: PaneTty::of(pid),
            tree: None,
            guests: Vec::new(),
            scanned: now,
            started: now,
            is_size_checked: false,
            printed: None,
            woken: None,
        })
    }

    fn take_scan(&mut self, now: Instant, Scan { mut tree, guests }: Scan) -> ProcessTree {
        let leader = |guests: &[Process]| guests.first().map(|guest| guest.id);
        let has_new_job = self.tree.as_ref().is_some_and(|old| old.foreground != tree.foreground);
        if has_new_job || leader(&self.guests) != leader(&guests) {
            (self.started, self.is_size_checked) = (now, false);
        }
        self.scanned = now;
        tree.processes.extend(guests.iter().cloned());
        // An agent that tmux no longer shows has not died, so it is listed once more, as nobody's child.
        let mut hidden = std::mem::replace(&mut self.guests, guests);
        hidden.retain(|guest| !tree.has(guest.id.pid) && processes::is_alive(guest.id));
        tree.processes.extend(hidden.into_iter().map(|guest| Process { parent: 0, ..guest }));
        tree
    }

    fn is_active(&self, now: Instant) -> bool {
        self.printed.max(self.woken).is_some_and(|at| now < at + FRESH)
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
        if !overdue && !printed_since(now) && !self.is_active(now) {
            return Some(false);
        }
        let probe = probe.or_else(|| os::system().probe(self.process.pid))?;
        let stat = probe().filter(|stat| stat.start == self.process.start)?;
        self.probe = Some(probe).filter(|_| self.is_active(now));
        let is_replaced = |leader: &Process| os::stat(leader.id.pid).is_none_or(|it| it.foreground != Some(it.group));
        Some(overdue || stat.foreground != Some(tree.foreground) || self.guests.first().is_some_and(is_replaced))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_agent_that_tmux_has_hidden_is_listed_also_when_a_late_scan_comes_with_the_next() {
        let (now, pid) = (Instant::now(), std::process::id());
        let root = Root::new(now, pid).unwrap();
        let key = (1, root.process);
        let guests = vec![Process { id: root.process, ..Process::default() }];
        let mut watch = PaneWatch::new(0);
        watch.roots.insert(1, Root { guests, ..root });
        let hidden = || (key, Some(Scan { tree: ProcessTree::default(), guests: Vec::new() }));
        assert!(watch.take_scans(now, vec![hidden(), hidden(), (key, None)])[&1].has(pid));
        assert!(!watch.take_scans(now, vec![hidden()])[&1].has(pid));
    }
}
