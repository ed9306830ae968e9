import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { asRows, cast, checkout, open, recorded, replay } from "./bench.mjs";

const home = mkdtempSync(join(tmpdir(), "workbench-"));
after(() => rmSync(home, { recursive: true }));

const TOY = `agent = "toy"
[topic]
title = '(.+)'
[region.footer]
last = 1
[[rule]]
id = "asks"
state = "blocked"
region = "footer"
any = ["go on?"]
not = ["never"]
detail = { regex = '^<.*' }
[[rule]]
state = "working"
region = "title"
regex = '^busy'
`;

/** @type {(name: string, text: string) => string} */
function saved(name, text) {
  const path = join(home, name);
  mkdirSync(join(path, ".."), { recursive: true });
  writeFileSync(path, text);
  return path;
}

test("every agent's timeline and screen equal those of `rules replay`", async (t) => {
  const bench = await open(t);
  const agents = readdirSync(join(checkout, "tests/recordings"));
  assert(agents.length >= 12);
  for (const agent of agents) {
    const names = readdirSync(join(checkout, "tests/recordings", agent));
    const file = recorded(`${agent}/${names.includes("dialogs-40.cast") ? "dialogs-40" : "login"}`);
    await bench.choose("recording", file);
    await bench.pick(agent);
    const changes = replay(home, file, "--agent", agent);
    assert.deepEqual(await bench.changes(), asRows(changes), agent);

    const dialog = changes.find((change) => change.state === "blocked");
    await bench.page.locator("#changes button", { hasText: "blocked" }).first().click();
    await bench.settled();
    const [moment] = replay(home, file, "--agent", agent, "--screen-at", String(dialog.time + 0.001));
    assert.deepEqual([await bench.text("#title"), await bench.text("#screen")], [moment.title, moment.text], agent);
    assert.equal(await bench.text("#winner"), `${moment.rule} wins, and says blocked. The state is blocked.`);
    assert((await bench.page.locator(".terminal mark").count()) > 0, agent);
    assert((await bench.text("#sidebar")).includes(`◆ ${agent}`), agent);
  }
});

test("breaking a rule changes the timeline, as it does for `rules replay`", async (t) => {
  const bench = await open(t);
  const file = recorded("qwen/no-title-36");
  await bench.choose("recording", file);
  assert.equal(await bench.page.inputValue("#agent"), "qwen");
  const [before, sound] = [await bench.changes(), await bench.page.inputValue("#text")];
  assert(before.some(([, state]) => state === "blocked") && (await bench.page.isHidden("#shipped")));

  await bench.fill("#text", sound.replace(/Waiting for user[^']*/, "Waiting for Godot"));
  const broken = await bench.changes();
  assert(!broken.some(([, state]) => state === "blocked") && (await bench.page.isVisible("#shipped")));
  const [download] = await Promise.all([bench.page.waitForEvent("download"), bench.page.keyboard.press("Control+s")]);
  await download.saveAs(join(home, "broken", download.suggestedFilename()));
  assert.deepEqual(broken, asRows(replay(home, file, "--agent", "qwen", "--manifests", join(home, "broken"))));

  await bench.pick("claude");
  await bench.pick("qwen");
  assert.deepEqual(await bench.changes(), broken, "an edit outlasts a look at another manifest");
  await bench.page.click("#revert");
  await bench.settled();
  assert.deepEqual(await bench.changes(), before);
});

test("a dropped manifest lies on top of the built-in ones, as in the user's folder", async (t) => {
  const bench = await open(t);
  const file = recorded("gemini/dialogs-40");
  const text =
    '\ufeffAgent = "Gemini"\r\nsettle_ms = 1000\r\n[[rule]]\r\nstate = "blocked"\r\nany = "call finished"\r\n';
  const dataTransfer = await bench.page.evaluateHandle(
    (files) => {
      const transfer = new DataTransfer();
      for (const [name, content] of Object.entries(files)) transfer.items.add(new File([content], name));
      return transfer;
    },
    { "mine.toml": text, "wrong.cast": readFileSync(file, "utf8") },
  );
  await bench.page.dispatchEvent("body", "drop", { dataTransfer });
  await bench.settled();
  saved("user/.config/zentry/manifests/mine.toml", text);
  const expected = replay(join(home, "user"), file, "--agent", "gemini");
  assert(expected.some((change) => change.rule === "mine.toml#1"));
  assert.deepEqual(await bench.changes(), asRows(expected));

  await bench.choose("manifest", { name: "wide.toml", content: Buffer.from(`\ufeff${TOY}`, "utf16le") });
  assert.equal(await bench.page.inputValue("#text"), TOY);
});

test("a fault shows at its line, and the last sound results stay", async (t) => {
  const bench = await open(t);
  await bench.fill("#text", TOY);
  const sound = await bench.changes();
  /** @type {[string, string, number, string][]} */
  const cases = [
    ["'^busy'", "'^(busy'", 16, "bad regex"],
    ["last = 1", "lsat = 1", 5, "did you mean `last`"],
    ['"blocked"', '"blocked', 8, "no closing quote"],
    ['region = "title"', 'region = "Titel"', 15, "no region `titel`"],
    ["{ regex = ", '{ region = "foot", regex = ', 12, "no region `foot`"],
    ["last = 1", 'last = 1\nwithin = "box"', 6, "no region `box`"],
    ["'^busy'", '"\\\\s(busy"', 16, "bad regex"],
    ["[topic]", "format = 2\n[topic]", 2, "format"],
  ];
  for (const [right, wrong, line, cause] of cases) {
    const text = TOY.replace(right, wrong);
    await bench.fill("#text", text);
    assert.match(await bench.text("#fault"), new RegExp(`^Line ${line}: .*${cause}`));
    assert.deepEqual(await bench.page.locator("#lines > div").allTextContents(), text.split("\n"));
    assert.equal(await bench.text("#lines .faulty"), text.split("\n")[line - 1]);
    assert.deepEqual([await bench.changes(), await bench.page.getAttribute("#results", "class")], [sound, "stale"]);
  }
  await bench.fill("#text", TOY.replace('"blocked"', '"blocked'));
  await bench.page.click("#fault");
  await bench.page.keyboard.press("End");
  await bench.page.keyboard.type('"');
  await bench.settled();
  assert.deepEqual([await bench.page.inputValue("#text"), await bench.page.isHidden("#fault")], [TOY, true]);
  await bench.fill("#text", "");
  assert.match(await bench.text("#fault"), /agent = "NAME"/);
});

test("a broken manifest never shows another's results", async (t) => {
  const bench = await open(t);
  await bench.choose("manifest", { name: "toy.toml", content: TOY.replace("last", "lsat") });
  assert(await bench.page.isHidden("#results"));
  assert.equal(await bench.text("#sound"), "There are no results until it is mended.");
  await bench.fill("#text", TOY);
  const own = await bench.changes();
  await bench.fill("#text", `${TOY}[`);
  await bench.pick("claude");
  assert.notDeepEqual(await bench.changes(), own);
  await bench.pick("toy.toml");
  assert.deepEqual([await bench.changes(), await bench.page.isVisible("#results.stale")], [own, true]);
});

test("a recording gets its own agent's rules, or a hint if that would take an edit away", async (t) => {
  const bench = await open(t);
  const picked = async () => [await bench.page.inputValue("#agent"), await bench.page.isVisible("#advice")];
  await bench.pick("A new agent");
  await bench.choose("recording", recorded("qwen/no-title-36"));
  assert.deepEqual(await picked(), ["qwen", false]);
  await bench.fill("#text", `${await bench.page.inputValue("#text")}# edited\n`);
  await bench.choose("recording", recorded("claude/dialogs-40"));
  assert.deepEqual(await picked(), ["qwen", true]);
  assert.match(await bench.text("#advice"), /looks like claude, and is read with the rules of qwen/);
  await bench.page.click("#use-own");
  await bench.settled();
  assert.deepEqual(await picked(), ["claude", false]);
});

test("a file for all agents is tried on the recording's agent, or on a new one", async (t) => {
  const bench = await open(t);
  const file = recorded("claude/dialogs-40");
  const text = '[[rule]]\nstate = "blocked"\npriority = 999\nany = "call finished"\n';
  saved("all/.config/zentry/manifests/all.toml", text);
  await bench.choose("manifest", { name: "all.toml", content: text });
  const expected = replay(join(home, "all"), file, "--agent", "claude");
  assert(expected.some((change) => change.rule === "all.toml#1"));
  assert.deepEqual(await bench.changes(), asRows(expected));

  await bench.choose("manifest", join(checkout, "manifests/generic.toml"));
  assert.match(await bench.text("#sound"), /^No faults\. With this file for all agents, claude has/);
  await bench.pick("generic");
  await bench.page.check("#use-screen");
  await bench.fill("#pasted-text", "Continue? [y/N]");
  assert.match(await bench.text("#winner"), /^generic-yes-no wins/);
});

test("a new agent is saved under its name, even with a fault", async (t) => {
  const bench = await open(t);
  await bench.pick("A new agent");
  await bench.fill("#text", `${TOY}[`);
  const [download] = await Promise.all([bench.page.waitForEvent("download"), bench.page.click("#save")]);
  assert.equal(download.suggestedFilename(), "toy.toml");
});

test("a pasted screen shows what each rule finds", async (t) => {
  const bench = await open(t);
  const marked = (/** @type {string} */ kind) => bench.page.locator(`.terminal mark.${kind}`).allTextContents();
  await bench.fill("#text", TOY);
  await bench.page.check("#use-screen");
  await bench.fill("#pasted-text", "go on?\nİ 模 GO │ on?  \n");
  assert.deepEqual([await marked("region"), await marked("found")], [["İ 模 "], ["GO │ on?"]]);

  await bench.fill("#pasted-text", "never go on?");
  await bench.fill("#pasted-title", "busy now");
  assert.deepEqual(await marked("found"), ["busy"]);
  assert.match(await bench.text("#sidebar"), /◐ toy.*busy now/);
  await bench.page.click("#rules button:has-text('asks')");
  await bench.settled();
  assert.deepEqual([await marked("forbidden"), await bench.text("#lines .marked")], [["never"], 'id = "asks"']);

  await bench.fill("#text", TOY.replace('"asks"', '"inquires"'));
  assert.deepEqual([await bench.text("#marking"), await marked("found")], ["marked for the rule toy.toml#2", ["busy"]]);
  assert.equal(await bench.page.locator("#lines .marked, [aria-pressed=true]").count(), 0);

  await bench.fill("#pasted-text", "\tone\n模\ttwo");
  assert.equal(await bench.text("#screen"), "        one\n模      two");

  await bench.page.selectOption("#before", "working");
  await bench.fill("#pasted-title", "");
  assert.equal(await bench.text("#winner"), "No rule holds. The state is done.");
});

test("HTML in a recording, a manifest or a file's name stays text", async (t) => {
  const bench = await open(t);
  const html = '<img src=x onerror="document.title=1"><script>document.title=2</script>';
  await bench.choose("manifest", { name: "<img src=x>.toml", content: TOY.replace('"asks"', `'${html}'`) });
  await bench.choose("recording", { name: html, content: cast([[0.1, "o", `\x1b]2;${html}\x07${html}\r\ngo on?`]]) });
  assert.deepEqual(await bench.changes(), [["0.15", "blocked", html, html]]);
  for (const part of ["#screen", "#title", "#recording-name", "#winner", "#rules", "#lines"]) {
    assert((await bench.text(part)).includes(html), part);
  }
  assert.match(await bench.text("#sidebar"), /<img src=x/);
  await bench.choose("recording", { name: html, content: html });
  assert((await bench.text("#problem")).startsWith(`${html}:1: `));
  assert.equal(await bench.page.locator("img, main script, #problem *").count(), 0);
  assert.equal(await bench.page.title(), "Zentry rule workbench");
});

test("its policy lets neither the page nor its worker reach a server", async (t) => {
  let requests = 0;
  const server = createServer((_, response) => response.end(String(requests++)));
  await new Promise((listening) => server.listen(0, "127.0.0.1", () => listening(null)));
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}/`;
  const bench = await open(t, { offline: false });
  const send = (/** @type {string} */ url) =>
    fetch(url, { method: "POST", mode: "no-cors" }).then(
      () => "sent",
      () => "refused",
    );

  assert.equal(await bench.page.evaluate(send, url), "refused");
  assert.equal(await bench.page.workers().at(-1)?.evaluate(send, url), "refused");
  assert.equal(requests, 0);
  assert.match(bench.troubles.splice(0).join(), /Content Security Policy/);

  const plain = await bench.page.context().newPage();
  await plain.goto(`file://${saved("plain.html", "<p>")}`);
  assert.equal(await plain.evaluate(send, url), "sent", "a page with no policy does reach it");
});

test("bad and oversized input is refused, and the recording stays", async (t) => {
  const bench = await open(t);
  const before = await bench.changes();
  const huge = saved("huge", "");
  truncateSync(huge, 2 ** 26 + 1);
  /** @type {["recording" | "manifest", Parameters<typeof bench.choose>[1], RegExp][]} */
  const cases = [
    ["recording", huge, /^huge: .*64 MiB/],
    ["manifest", huge, /^huge: .*1 MiB/],
    ["recording", { name: "a", content: "" }, /empty/],
    ["recording", { name: "a", content: `${cast([[0, "o", "x"]])}\n[1,` }, /^a:3: this is not an event/],
    ["recording", { name: "a", content: cast([], 9999) }, /9999x24/],
    ["manifest", { name: "a", content: Buffer.from([10, 255]) }, /^a:2: .*UTF-8/],
  ];
  for (const [kind, file, complaint] of cases) {
    await bench.choose(kind, file);
    assert.match(await bench.text("#problem"), complaint);
    assert.deepEqual(await bench.changes(), before);
  }
  await bench.choose("recording", { name: "blank", content: cast([]) });
  assert.deepEqual([await bench.changes(), await bench.page.isHidden("#problem")], [[], true]);
  assert.match(await bench.page.innerText("#advice"), /never draws anything/);
  await bench.page.check("#use-screen");
  await bench.fill("#pasted-text", "é".repeat(2 ** 19 + 1));
  assert.match(await bench.text("#problem"), /pasted screen: .*1 MiB/);
});

test("the keyboard moves through time and the rules", async (t) => {
  const bench = await open(t);
  const press = (/** @type {string} */ key) => bench.page.keyboard.press(key).then(bench.settled);
  const state = () => bench.text("#changes [aria-current] b");
  assert.equal(await state(), "blocked");
  await press("]");
  assert.equal(await state(), "working");
  await press("[");
  await bench.page.focus("#at");
  await press("ArrowLeft");
  assert.equal(await state(), "working");

  await bench.page.focus("#rules button");
  await press("Tab");
  await press("Enter");
  assert.equal(await bench.page.locator("#rules li:nth-child(2) [aria-pressed=true]:focus").count(), 1);
  await bench.page.focus("#text");
  await press("[");
  assert(await bench.page.isVisible("#fault"), "in the editor a bracket is text");
});

test("it follows the system's colours, unless told otherwise", async (t) => {
  const { page } = await open(t, { colorScheme: "dark" });
  const red = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)));
  assert((await red()) < 64);
  await page.selectOption("#theme", "light");
  assert((await red()) > 192);
});
