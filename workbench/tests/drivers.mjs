// Three browsers behind one small interface. Playwright drives only its own builds of Firefox and WebKit, so the
// system's are driven by WebDriver: Firefox by BiDi, and WebKit by the classic protocol.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { launchChromium } from "./bench.mjs";

/**
 * @typedef {object} Driver
 * @property {(url: string, width: number, height: number) => Promise<void>} open In a new tab of this size.
 * @property {(expression: string) => Promise<string>} evaluate The expression gives a promise of a string.
 * @property {(keys: string[]) => Promise<void>} press All at once. They are named as Playwright names them.
 * @property {() => Promise<Buffer>} screenshot
 * @property {() => Promise<void>} close
 */

/** @type {Record<string, string>} */
const KEY_CODES = { Shift: "\ue008", Control: "\ue009", PageUp: "\ue00e", PageDown: "\ue00f" };

// The browsers are in process groups of their own, which a Ctrl-C would miss.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

/** @param {string[]} keys */
function keyActions(keys) {
  const values = keys.map((key) => KEY_CODES[key] ?? key);
  const actions = [
    ...values.map((value) => ({ type: "keyDown", value })),
    ...values.toReversed().map((value) => ({ type: "keyUp", value })),
  ];
  return [{ type: "key", id: "keyboard", actions }];
}

/**
 * Tries until it gives something.
 * @template T
 * @param {string} what
 * @param {() => Promise<T> | T} attempt
 */
export async function until(what, attempt) {
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await sleep(20)) {
    const outcome = await attempt();
    if (outcome) return outcome;
  }
  throw new Error(`never saw ${what}`);
}

/**
 * Runs a program in a scratch home, until `stop`.
 * @param {string} program
 * @param {(home: string) => string[]} args
 * @param {Record<string, string>} env
 */
async function start(program, args, env = {}) {
  const home = mkdtempSync(join(tmpdir(), "browser-"));
  const child = spawn(program, args(home), { env: { PATH: process.env.PATH, HOME: home, ...env }, detached: true });
  let printed = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (printed += chunk));
  await once(child, "spawn").catch(() => assert.fail(`${program} is missing; run scripts/test`));
  const ended = once(child, "exit");
  const end = () => child.pid && child.exitCode === null && child.signalCode === null && process.kill(-child.pid);
  process.once("exit", end);
  return {
    /** @param {RegExp} pattern */
    says: (pattern) =>
      until(`${program} start`, () => {
        assert.equal(child.exitCode, null, printed);
        return pattern.exec(printed)?.[0];
      }),
    async stop() {
      end();
      await ended;
      rmSync(home, { recursive: true, maxRetries: 5 });
    },
  };
}

/** @returns {Promise<Driver>} */
async function chromium() {
  const browser = await launchChromium();
  let page = await browser.newPage();
  return {
    async open(url, width, height) {
      await page.close();
      page = await browser.newPage({ offline: true, viewport: { width, height } });
      await page.goto(url);
    },
    evaluate: (expression) => page.evaluate(expression),
    press: (keys) => page.keyboard.press(keys.join("+")),
    screenshot: () => page.screenshot(),
    close: () => browser.close(),
  };
}

/** @returns {Promise<Driver>} */
async function firefox() {
  const browser = await start("firefox-esr", (home) => {
    writeFileSync(join(home, "user.js"), 'user_pref("network.dns.disabled", true);\n');
    return ["--headless", "--no-remote", "--profile", home, "--remote-debugging-port", "0"];
  });
  const socket = new WebSocket(`${await browser.says(/ws:\/\/127\.0\.0\.1:\d+(?=\s)/)}/session`);
  await once(socket, "open");
  /** @type {Map<number, (reply: {type: string, message: string, result: any}) => void>} */
  const waiting = new Map();
  socket.addEventListener("message", ({ data }) => {
    const reply = JSON.parse(data);
    waiting.get(reply.id)?.(reply);
  });
  /** @type {(method: string, params: object) => Promise<any>} */
  const call = (method, params) =>
    new Promise((resolve, reject) => {
      const id = waiting.size;
      waiting.set(id, (reply) => (reply.type === "error" ? reject(new Error(reply.message)) : resolve(reply.result)));
      socket.send(JSON.stringify({ id, method, params }));
    });
  await call("session.new", { capabilities: {} });
  let context = "";
  return {
    async open(url, width, height) {
      if (context) await call("browsingContext.close", { context });
      ({ context } = await call("browsingContext.create", { type: "tab" }));
      await call("browsingContext.navigate", { context, url, wait: "complete" });
      await call("browsingContext.setViewport", { context, viewport: { width, height } });
    },
    async evaluate(expression) {
      const outcome = await call("script.evaluate", { expression, target: { context }, awaitPromise: true });
      assert.equal(outcome.type, "success", outcome.exceptionDetails?.text);
      return outcome.result.value;
    },
    press: (keys) => call("input.performActions", { context, actions: keyActions(keys) }),
    screenshot: async () => Buffer.from((await call("browsingContext.captureScreenshot", { context })).data, "base64"),
    async close() {
      socket.close();
      await browser.stop();
    },
  };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/** @returns {Promise<Driver>} */
async function webkit() {
  // WebKitGTK has no headless mode.
  const display = await start("Xvfb", () => ["-displayfd", "1", "-screen", "0", "1600x1200x24", "-nolisten", "tcp"]);
  const port = await freePort();
  const env = { DISPLAY: `:${await display.says(/^\d+$/m)}` };
  // Compositing in software is slow, and only a screenshot needs it.
  const drawing = { WEBKIT_DISABLE_COMPOSITING_MODE: process.env.ZENTRY_TEST_SCREENSHOTS ? "0" : "1" };
  const server = await start("WebKitWebDriver", () => [`--port=${port}`], { ...env, ...drawing });
  const address = `http://127.0.0.1:${port}`;
  /** @type {(method: string, path: string, body?: object) => Promise<any>} */
  const request = async (method, path, body) => {
    const response = await fetch(address + path, {
      method,
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(120_000),
    });
    const { value } = /** @type {{value: any}} */ (await response.json());
    assert(response.ok, JSON.stringify(value));
    return value;
  };
  await until("WebKit's driver", () => request("GET", "/status").catch(() => null));
  const capabilities = { alwaysMatch: { timeouts: { script: 120_000 } } };
  const session = `/session/${(await request("POST", "/session", { capabilities })).sessionId}`;
  /** @type {Driver["evaluate"]} */
  const evaluate = (expression) =>
    request("POST", `${session}/execute/sync`, { script: `return ${expression}`, args: [] });
  return {
    async open(url, width, height) {
      await request("POST", `${session}/url`, { url });
      const bars = Number(await evaluate("String(outerHeight - innerHeight)"));
      await request("POST", `${session}/window/rect`, { width, height: height + bars });
    },
    evaluate,
    press: (keys) => request("POST", `${session}/actions`, { actions: keyActions(keys) }),
    screenshot: async () => Buffer.from(await request("GET", `${session}/screenshot`), "base64"),
    async close() {
      await request("DELETE", session).finally(server.stop).finally(display.stop);
    },
  };
}

export const drivers = { chromium, firefox, webkit };
