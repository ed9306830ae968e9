// Tells Zentry what opencode is doing. `zentry integration` replaces and removes this file, so edits are lost.
import { spawn } from "node:child_process";

const COMMAND = "__COMMAND__";
const EVENTS = ["__EVENTS__"];

// One hook at a time keeps the events in order. opencode never waits for them.
let queue = Promise.resolve();

function send(payload) {
  const run = (done) => {
    const hook = spawn("/bin/sh", ["-c", COMMAND], { stdio: ["pipe", "ignore", "ignore"] });
    hook.on("error", done).on("exit", done);
    hook.stdin.on("error", () => {}).end(JSON.stringify(payload));
  };
  queue = queue.then(() => new Promise(run)).catch(() => {});
}

export const Zentry = async ({ directory }) => {
  const parents = new Map();
  const busy = new Set();
  const rootOf = (session) => (parents.has(session) ? rootOf(parents.get(session)) : session);

  // `busy` repeats at each model call, and the `idle` after an error would hide how the turn ended.
  function isNews(type, { sessionID, status }) {
    if (type === "session.error") busy.delete(sessionID);
    if (type !== "session.status") return true;
    if (status?.type === "idle") return busy.delete(sessionID);
    return status?.type === "busy" && !busy.has(sessionID) && Boolean(busy.add(sessionID));
  }

  function report({ type, properties = {} }) {
    const { sessionID, info } = properties;
    if (type.startsWith("session.") && info?.parentID) parents.set(info.id, info.parentID);
    if (!sessionID || !EVENTS.includes(type) || !isNews(type, properties)) return;
    const subagent = parents.has(sessionID) ? sessionID : undefined;
    send({ type, properties, directory, root: rootOf(sessionID), subagent });
  }

  return {
    event: async ({ event }) => report(event),
    "chat.message": async ({ sessionID }) => report({ type: "chat.message", properties: { sessionID } }),
  };
};
