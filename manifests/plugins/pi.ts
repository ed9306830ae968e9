// Tells Zentry what Pi is doing. `zentry integration` replaces and removes this file, so edits are lost.
import { spawn } from "node:child_process";

const COMMAND = "__COMMAND__";
const EVENTS = ["__EVENTS__"];

// One hook at a time keeps the events in order.
let queue = Promise.resolve();

function send(payload) {
  const run = (done) => {
    const hook = spawn("/bin/sh", ["-c", COMMAND], { stdio: ["pipe", "ignore", "ignore"] });
    hook.on("error", done).on("exit", done);
    hook.stdin.on("error", () => {}).end(JSON.stringify(payload));
  };
  queue = queue.then(() => new Promise(run)).catch(() => {});
}

export default function (pi) {
  // `agent_settled` does not say whether the turn failed; its last answer does.
  let answer;
  pi.on("agent_end", ({ messages }) => {
    answer = messages?.findLast(({ role }) => role === "assistant");
  });

  for (const name of EVENTS) {
    pi.on(name, async (event, context) => {
      const ending = name === "agent_settled" ? answer : undefined;
      send({
        name,
        event,
        cwd: context.cwd,
        sessionId: context.sessionManager.getSessionId(),
        sessionFile: context.sessionManager.getSessionFile(),
        contextWindow: context.model?.contextWindow,
        idle: context.isIdle?.(),
        stopReason: ending?.stopReason,
        errorMessage: ending?.errorMessage,
      });
      // Pi waits only here, where it would otherwise exit with events unsent.
      if (name === "session_shutdown") await queue;
    });
  }
}
