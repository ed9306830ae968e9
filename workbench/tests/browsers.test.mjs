// What depends on the browser, in each of them: the engine's worker, the layout, the editor's keys and the colours.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { asRows, cast, pageUrl, recorded, replay } from "./bench.mjs";
import { drivers, until } from "./drivers.mjs";

const wanted = process.env.ZENTRY_TEST_BROWSERS?.split(",") ?? Object.keys(drivers);
assert(
  wanted.every((name) => name in drivers),
  `ZENTRY_TEST_BROWSERS may name ${Object.keys(drivers)}`,
);

for (const [browser, launch] of Object.entries(drivers).filter(([name]) => wanted.includes(name))) {
  describe(browser, () => {
    /** @type {import("./drivers.mjs").Driver} */
    let driver;
    before(async () => {
      driver = await launch();
    });
    after(() => driver.close());

    /**
     * Runs a function in the page. `$` finds an element there.
     * @template {unknown[]} A
     * @template R
     * @param {($: (selector: string) => any, ...args: A) => R} act
     * @param {A} args
     * @returns {Promise<Awaited<R>>}
     */
    async function inPage(act, ...args) {
      const call = `(${act})((selector) => document.querySelector(selector), ...${JSON.stringify(args)})`;
      return JSON.parse(await driver.evaluate(`Promise.resolve(${call}).then((it) => JSON.stringify(it ?? null))`));
    }
    const settled = () =>
      until("the page at rest", () => inPage(($) => $("main").getAttribute("aria-busy") === "false"));
    const press = (/** @type {string[]} */ ...keys) => driver.press(keys).then(settled);

    /** @type {(width: number, height: number) => Promise<void>} */
    async function open(width, height) {
      await driver.open(pageUrl, width, height);
      await settled();
    }

    /** @type {(name: string, content: string) => Promise<void>} */
    async function drop(name, content) {
      await inPage(
        (_, name, content) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([content], name));
          dispatchEvent(new DragEvent("drop", { dataTransfer }));
        },
        name,
        content,
      );
      await settled();
    }

    /** @type {(selector: string, value: string) => Promise<void>} */
    async function select(selector, value) {
      await inPage(
        ($, selector, value) => Object.assign($(selector), { value }).dispatchEvent(new Event("change")),
        selector,
        value,
      );
      await settled();
    }

    /** For a person to look at, if ZENTRY_TEST_SCREENSHOTS names a folder. */
    async function keepPicture(/** @type {string} */ name) {
      const folder = process.env.ZENTRY_TEST_SCREENSHOTS;
      if (folder) writeFileSync(join(folder, `${browser}-${name}.png`), await driver.screenshot());
    }

    test("the timeline equals that of `rules replay`, and a narrow list cuts no name", async () => {
      await open(375, 700);
      const file = recorded("qwen/no-title-36");
      await drop("qwen.cast", readFileSync(file, "utf8"));
      const { rows, cut, overflow } = await inPage(($) => {
        $("#changes").scrollIntoView();
        /** @type {Element[][]} */
        const rows = [...$("#changes").querySelectorAll("button")].map((row) => [...row.children]);
        const cells = [...rows.flat(), $("#changes"), ...$("#rules").querySelectorAll("span")];
        return {
          rows: rows.map((row) => row.map((cell) => cell.textContent)),
          cut: cells.filter((cell) => cell.scrollWidth > cell.clientWidth).map((cell) => cell.textContent),
          overflow: $("html").scrollWidth - $("html").clientWidth,
        };
      });
      await keepPicture("375");
      assert.deepEqual(rows, asRows(replay(join(tmpdir(), "no-home"), file, "--agent", "qwen")));
      assert.deepEqual([cut, overflow], [[], 0]);
    });

    test("a refusal is in sight wherever the page is scrolled to, and names what is still shown", async () => {
      await open(600, 700);
      await drop("good.cast", cast([[0.1, "o", "hello\r\n".repeat(20)]]));
      await inPage(($) => $("#regions").scrollIntoView());
      await drop("bad.cast", "nonsense");
      const { text, isOnTop, scrolled } = await inPage(($) => {
        const { x, y, width, height } = $("#problem").getBoundingClientRect();
        const isOnTop = document.elementFromPoint(x + width / 2, y + height / 2) === $("#problem");
        return { text: $("#problem").textContent, isOnTop, scrolled: scrollY };
      });
      await keepPicture("600");
      assert(isOnTop && scrolled > 300);
      assert.match(text, /^bad\.cast:1: .* The recording is still good\.cast\.$/);
    });

    test("on a laptop the screen shows all its columns", async () => {
      await open(1280, 800);
      await keepPicture("1280-example");
      for (const columns of [40, 80, 100, 120]) {
        await drop("wide.cast", cast([[0.1, "o", "─".repeat(columns)]], columns));
        const { hidden, size } = await inPage(($) => ({
          hidden: $("#screen").scrollWidth - $("#screen").clientWidth,
          size: Number.parseFloat(getComputedStyle($("#screen")).fontSize),
        }));
        assert(hidden === 0 && size >= (columns > 100 ? 9 : 11), `${columns} columns: ${hidden}px hidden at ${size}px`);
      }
    });

    test("every state can be read in both themes, also on the chosen row", async () => {
      await open(1280, 800);
      for (const theme of ["light", "dark"]) {
        await select("#theme", theme);
        const weak = await inPage(($) => {
          const paint = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
          const luminance = (/** @type {string[]} */ ...layers) => {
            for (const colour of layers) Object.assign(paint, { fillStyle: colour }).fillRect(0, 0, 1, 1);
            const linear = (/** @type {number} */ part) =>
              part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4;
            const [red = 0, green = 0, blue = 0] = [...paint.getImageData(0, 0, 1, 1).data].map((byte) =>
              linear(byte / 255),
            );
            return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
          };
          const [row, name] = [$("#changes [aria-current]"), $("#changes [aria-current] b")];
          const behind = luminance(...[row.closest(".card"), row].map((it) => getComputedStyle(it).backgroundColor));
          return ["blocked", "failed", "done", "working", "idle"].filter((state) => {
            name.dataset.state = state;
            const text = luminance(getComputedStyle(name).color);
            return Math.max(text / behind, behind / text) < 4.5;
          });
        });
        assert.deepEqual(weak, [], theme);
      }
    });

    test("the caret goes with a page, and each manifest keeps its own undo", async () => {
      await open(1280, 800);
      const focus = () => inPage(($) => $("#text").focus({ preventScroll: true }));
      const caret = () =>
        inPage(($) => {
          const line = $("#text").value.slice(0, $("#text").selectionEnd).split("\n").length;
          const [row, editor] = [$(`#lines > :nth-child(${line})`), $("#editor")].map((it) =>
            it.getBoundingClientRect(),
          );
          return {
            line,
            isShown: row.top >= editor.top && row.bottom <= editor.bottom,
            start: $("#text").selectionStart,
          };
        });
      await focus();
      await press("PageDown");
      const { line, isShown } = await caret();
      assert(line > 20 && line < 45 && isShown, `line ${line}`);
      await press("PageDown");
      assert.deepEqual(Object.values(await caret()).slice(0, 2), [2 * line - 1, true]);
      await press("PageUp");
      await press("PageUp");
      await press("Shift", "PageDown");
      assert.deepEqual(await caret(), { line, isShown: true, start: 0 });

      const start = () => inPage(($) => $("#text").value.slice(0, 3));
      /** @type {Record<string, string>} */
      const originals = {};
      for (const agent of ["codex", "claude"]) {
        await select("#agent", agent);
        originals[agent] = await start();
        await focus();
        for (const key of "xyz") await press(key);
      }
      for (const agent of ["codex", "claude"]) {
        await select("#agent", agent);
        await focus();
        assert.equal(await start(), "xyz");
        await press("Control", "z");
        assert.deepEqual([await start(), await inPage(($) => $("#fault").hidden)], [originals[agent], true]);
        await press("Control", "y");
        assert.equal(await start(), "xyz");
        await press("Control", "z");
      }
    });
  });
}
