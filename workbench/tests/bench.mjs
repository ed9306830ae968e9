// The built page in a headless browser, opened from disk with the network off.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const checkout = resolve(import.meta.dirname, "../..");
const built = join(checkout, "workbench/dist/workbench.html");
const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
const executablePath = process.env.ZENTRY_TEST_BROWSER ?? onPath.find(existsSync);
assert(executablePath && existsSync(built), "Chromium or the built page is missing; run scripts/test");

export const pageUrl = pathToFileURL(built).href;
export const launchChromium = () => chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });

/** @type {ReturnType<typeof launchChromium> | undefined} */
let launched;
after(async () => (await launched)?.close());

/** @param {string} name */
export const recorded = (name) => join(checkout, "tests/recordings", `${name}.cast`);

/** @param {unknown[][]} events */
export const cast = (events, width = 80, height = 24) =>
  [{ version: 2, width, height }, ...events].map((line) => JSON.stringify(line)).join("\n");

/**
 * What `zentry rules replay` prints with `--json`.
 * @param {string} home
 * @param {string[]} args
 */
export function replay(home, ...args) {
  const binary = process.env.ZENTRY_TEST_BINARY;
  assert(binary, "ZENTRY_TEST_BINARY must name zentry; run scripts/test workbench");
  const printed = execFileSync(binary, ["rules", "replay", "--json", ...args], {
    env: { HOME: home },
    encoding: "utf8",
  });
  return printed.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
}

/**
 * As the page lists them.
 * @param {{time: number, state: string | null, rule: string | null, detail: string | null}[]} changes
 */
export const asRows = (changes) =>
  changes.map(({ time, state, rule, detail }) => [time.toFixed(2), state ?? "—", rule ?? "—", detail ?? ""]);

/**
 * The test fails if the page throws, or asks for any address.
 * @param {import("node:test").TestContext} test
 * @param {import("playwright-core").BrowserContextOptions} options
 */
export async function open(test, options = {}) {
  launched ??= launchChromium();
  const browser = await launched;
  const context = await browser.newContext({ offline: true, viewport: { width: 1440, height: 900 }, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(120_000);
  /** @type {string[]} */
  const troubles = [];
  page.on("pageerror", (error) => troubles.push(String(error)));
  page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
  page.on("request", (request) => /workbench\.html$|^blob:/.test(request.url()) || troubles.push(request.url()));
  test.after(async () => {
    await context.close();
    assert.deepEqual(troubles, []);
  });

  const settled = () => page.locator("main[aria-busy=false]").waitFor();
  await page.goto(pageUrl);
  await settled();
  return {
    page,
    troubles,
    settled,
    /** @param {string} selector */
    text: (selector) => page.locator(selector).evaluate((element) => element.textContent),
    changes: () =>
      page
        .locator("#changes button")
        .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent))),
    /** @type {(selector: string, text: string) => Promise<void>} */
    async fill(selector, text) {
      await page.fill(selector, text);
      await settled();
    },
    /** @type {(kind: "recording" | "manifest", file: string | {name: string, content: string | Buffer}) => Promise<void>} */
    async choose(kind, file) {
      const given =
        typeof file === "string" ? file : { name: file.name, mimeType: "", buffer: Buffer.from(file.content) };
      await page.setInputFiles(`#${kind}-file`, given);
      await settled();
    },
    /** @param {string} agent */
    async pick(agent) {
      await page.selectOption("#agent", agent);
      await settled();
    },
  };
}
