//! Reads the files and logs that name a process and its conversation together.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use zentry_engine::binding::{Claim, LAUNCH_VARIABLE, Method};
use zentry_engine::fact::{ConversationUpdate, WatchedAgent};
use zentry_engine::manifest::Pattern;
use zentry_engine::user_file;
use zentry_platform::{clock, files, os, processes};
use zentry_wire::Millis;
use zentry_wire::status::Certainty;

use super::{Throttle, app_server, log_database};

/// How a process was launched says nothing of an older one, which may have moved on since.
const JUST_LAUNCHED: Millis = 15_000;
/// How late an agent may write its log database.
const LOGGED_WITHIN: Millis = 12_000;
/// The most that is read of a log at one time.
const LOG_CHUNK: u64 = 4 << 20;

#[derive(Default)]
pub struct IdFinder {
    launched: Option<Claim>,
    standing: Option<(String, Certainty)>,
    /// The values of the variables that move a log database.
    moved: HashMap<String, PathBuf>,
    /// An agent's log may be written well after the screen has gone still.
    asking_until: Millis,
    /// How far each log has been read, and the last id in it.
    logs: HashMap<PathBuf, (u64, Option<String>)>,
    pace: Throttle,
    slow_pace: Throttle,
}

fn exact(id: &str, evidence: &str, at: Millis) -> Claim {
    Claim { id: id.into(), certainty: Certainty::Exact, evidence: evidence.into(), at }
}

impl IdFinder {
    pub fn new(subject: &WatchedAgent, environment: &HashMap<String, String>) -> Self {
        let inherited = |id: &&String| processes::environment(subject.pane.server).get(LAUNCH_VARIABLE) == Some(id);
        let chosen = || {
            Some(exact(
                environment.get(LAUNCH_VARIABLE).filter(|id| !inherited(id))?,
                "Zentry launched it on that one",
                subject.started,
            ))
        };
        let in_argv = |method: &Method| {
            let Method::Argument { regex, unless } = method else { return None };
            let line = processes::argv(subject.worker.pid).join(" ");
            let id =
                regex.last_group(&line).filter(|_| !unless.as_ref().is_some_and(|unless| unless.is_match(&line)))?;
            Some(exact(id, "its command line names it", subject.started))
        };
        let launched = || chosen().or_else(|| subject.manifest.binding.iter().find_map(in_argv));
        let moved = subject.manifest.binding.iter().filter_map(|method| {
            let Method::LogDatabase { env: Some(name), .. } = method else { return None };
            let folder = environment.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())?;
            Some((name.clone(), Path::new(subject.cwd.as_deref().unwrap_or("/")).join(folder)))
        });
        Self {
            launched: (clock::now() < subject.started + JUST_LAUNCHED).then(launched).flatten(),
            moved: moved.collect(),
            ..Self::default()
        }
    }

    /// A log may still name another conversation.
    pub fn is_asking(&self) -> bool {
        clock::now() < self.asking_until
    }

    pub fn poll(&mut self, subject: &WatchedAgent, home: Option<&Path>) -> Vec<ConversationUpdate> {
        let mut updates: Vec<ConversationUpdate> =
            self.launched.take().map(ConversationUpdate::Claim).into_iter().collect();
        if !self.pace.is_due(Duration::from_millis(if subject.active { 400 } else { 1900 })) {
            return updates;
        }
        let methods = &subject.manifest.binding;
        let standing = methods.iter().find_map(|method| self.standing(method, subject, home));
        let named = standing.as_ref().map(|claim| (claim.id.clone(), claim.certainty));
        if named != self.standing {
            self.standing = named;
            updates.push(ConversationUpdate::Standing(standing));
        }
        if subject.wants_recent {
            self.asking_until = clock::now() + LOGGED_WITHIN;
        }
        let worth_asking = self.standing.is_none() && (subject.conversation.is_none() || self.is_asking());
        if let Some(home) = home.filter(|_| worth_asking && self.slow_pace.is_due(Duration::from_millis(1500))) {
            updates.extend(
                methods
                    .iter()
                    .filter_map(|method| asked(method, subject, home, &self.moved))
                    .map(ConversationUpdate::Claim),
            );
        }
        updates
    }

    fn standing(&mut self, method: &Method, subject: &WatchedAgent, home: Option<&Path>) -> Option<Claim> {
        let (pid, now) = (subject.worker.pid, clock::now());
        match method {
            Method::PidList { path, pid: pid_field, field } => {
                let path = home?.join(path);
                // A list that is older than the process can only have an earlier holder of its pid.
                path.metadata()
                    .and_then(|file| file.modified())
                    .ok()
                    .filter(|time| clock::millis(*time) >= subject.started)?;
                let list: Vec<Value> =
                    serde_json::from_slice(&files::read_limited(&path, user_file::MAX_SIZE).ok()?).ok()?;
                let mut own = list.iter().filter(|entry| entry[pid_field] == pid);
                let claim =
                    exact(own.next_back()?[field].as_str()?, "its list of live conversations names its pid", now);
                // With several open, it may have gone back to an earlier one.
                Some(if own.next().is_some() { Claim { certainty: Certainty::Inferred, ..claim } } else { claim })
            }
            Method::ProcessLog { file, regex } => {
                let log =
                    os::system().open_files(pid).into_iter().find(|path| file.is_match(&path.to_string_lossy()))?;
                Some(exact(self.last_in_log(log, regex)?, "its own log names it", now))
            }
            Method::OpenFile { file } => {
                let open = os::system().open_files(pid);
                let mut ids: Vec<&str> = open.iter().filter_map(|path| file.last_group(path.to_str()?)).collect();
                ids.sort_unstable();
                ids.dedup();
                (ids.len() == 1)
                    .then(|| exact(ids[0], "its process holds that conversation's file open, and no other's", now))
            }
            _ => None,
        }
    }

    fn last_in_log(&mut self, path: PathBuf, regex: &Pattern) -> Option<&str> {
        let mut log = File::open(&path).ok()?;
        let (offset, id) = self.logs.entry(path).or_default();
        loop {
            let mut new = Vec::new();
            log.seek(SeekFrom::Start(*offset)).and_then(|_| (&log).take(LOG_CHUNK).read_to_end(&mut new)).ok()?;
            let is_last = new.len() < LOG_CHUNK as usize;
            new.truncate(memchr::memrchr(b'\n', &new).map_or(if is_last { 0 } else { new.len() }, |end| end + 1));
            *offset += new.len() as u64;
            *id = regex.last_group(&String::from_utf8_lossy(&new)).map(str::to_owned).or(id.take());
            if is_last {
                return id.as_deref();
            }
        }
    }
}

/// The methods that cost more than reading a small file.
fn asked(method: &Method, subject: &WatchedAgent, home: &Path, moved: &HashMap<String, PathBuf>) -> Option<Claim> {
    let (found, evidence) = match method {
        Method::LogDatabase { path, query, env } => {
            let folder = env.as_ref().and_then(|name| moved.get(name)).map_or(home, PathBuf::as_path);
            let row = log_database::only_row(&folder.join(path), query, subject);
            (row, "its log shows it loading a conversation as only that one loaded")
        }
        Method::AppServer { socket, server, locks } => (
            app_server::thread_of(subject.worker.pid, &home.join(socket), server, &home.join(locks)),
            "its daemon says that this thread talks to its port",
        ),
        _ => return None,
    };
    let (id, at) =
        found.inspect_err(|error| log::debug!("cannot bind process {}: {error:#}", subject.worker.pid)).ok()??;
    Some(Claim { id, certainty: Certainty::Inferred, evidence: evidence.into(), at })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sources::homes::subject;

    #[test]
    fn codexs_log_database_is_read_where_its_variable_puts_it() {
        let folder = tempfile::TempDir::new().unwrap();
        std::fs::create_dir(folder.path().join("moved")).unwrap();
        let (pid, second) = (std::process::id(), clock::now() / 1000);
        let rows = format!(
            "CREATE TABLE logs (ts, ts_nanos, process_uuid, feedback_log_body, target, thread_id);
            INSERT INTO logs VALUES ({second}, 0, 'pid:{pid}:a', 'create new session', '', NULL),
                ({second}, 0, 'pid:1:b', '', 'codex_core::shell_snapshot', 'thread');"
        );
        rusqlite::Connection::open(folder.path().join("moved/logs_2.sqlite")).unwrap().execute_batch(&rows).unwrap();
        let subject = WatchedAgent { cwd: folder.path().to_str().map(String::from), ..subject("codex", pid) };
        let is_bound = |value: &str| {
            let environment = HashMap::from([("CODEX_SQLITE_HOME".into(), value.into())]);
            let updates = IdFinder::new(&subject, &environment).poll(&subject, Some(folder.path()));
            updates.iter().any(|update| matches!(update, ConversationUpdate::Claim(claim) if claim.id == "thread"))
        };
        assert_eq!(["", "moved", folder.path().join("moved").to_str().unwrap()].map(is_bound), [false, true, true]);
    }
}
