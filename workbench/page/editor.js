/** The manifest's text, with colours, line numbers and its fault. */
class Editor {
  /** Past this many characters, colours and numbers would slow typing. */
  static #LONGEST_COLOURED = 100_000;
  static #TOKEN = /('[^']*'?|"(?:\\.|[^"\\])*"?)|(#.*)|^\s*\[\[?[\w.-]+\]\]?/g;

  #area = typed("text", HTMLTextAreaElement);
  #lines = byId("lines");
  /** @type {Fault | null} */
  #fault = null;
  /** @type {string[]} */
  #drawn = [];
  #frame = 0;

  /** @param {() => void} onEdit */
  constructor(onEdit) {
    this.#area.addEventListener("input", () => {
      // Inserted text can arrive as an event for each of its lines.
      cancelAnimationFrame(this.#frame);
      this.#frame = requestAnimationFrame(() => this.#draw());
      onEdit();
    });
    byId("fault").addEventListener("click", () => this.#goTo(this.#fault?.line ?? 1));
  }

  get text() {
    return this.#area.value;
  }

  set text(text) {
    this.#area.value = text;
    this.#draw();
    this.#flag("marked", 0);
    byId("editor").scrollTo(0, 0);
  }

  /**
   * @param {Fault | null} fault
   * @param {string} otherwise What to say of a sound manifest.
   */
  judge(fault, otherwise) {
    this.#fault = fault;
    this.#draw();
    this.#area.setAttribute("aria-invalid", String(fault !== null));
    byId("fault").hidden = fault === null;
    byId("fault").textContent = fault && `${fault.line ? `Line ${fault.line}: ` : ""}${fault.cause}`;
    byId("sound").textContent = fault ? "The results are those of the last sound manifest." : otherwise;
    this.#flag("faulty", fault?.line ?? 0);
  }

  /**
   * Scrolls to where a rule or a region is written, if it is in this file.
   * @param {Chosen | null} chosen
   */
  reveal(chosen) {
    const wanted = chosen && (chosen.kind === "rule" ? `id=${chosen.name}` : `[region.${chosen.name}]`);
    const line = 1 + this.text.split("\n").findIndex((text) => text.replace(/#.*|["'\s]/g, "") === wanted);
    this.#flag("marked", line);
    if (line) this.#scrollTo(line);
  }

  /** @param {number} line */
  #goTo(line) {
    const above = this.text.split("\n", line - 1);
    const start = above.reduce((length, text) => length + text.length + 1, 0);
    this.#area.setSelectionRange(start, start);
    this.#area.focus({ preventScroll: true });
    this.#scrollTo(line);
  }

  /** @param {number} line */
  #scrollTo(line) {
    const [editor, height] = [byId("editor"), Number.parseFloat(getComputedStyle(this.#area).lineHeight)];
    editor.scrollTo(0, line * height - editor.clientHeight / 3);
  }

  /**
   * @param {string} flag
   * @param {number} line
   */
  #flag(flag, line) {
    this.#lines.querySelector(`.${flag}`)?.classList.remove(flag);
    this.#lines.querySelector(`div:not(.plain):nth-child(${line})`)?.classList.add(flag);
  }

  /** Draws only the lines that changed. */
  #draw() {
    const isPlain = this.text.length > Editor.#LONGEST_COLOURED;
    const [old, lines] = [this.#drawn, isPlain ? [`${this.text}\n`] : this.text.split("\n")];
    const shared = Math.min(old.length, lines.length);
    let [above, below] = [0, 0];
    while (above < shared && old[above] === lines[above]) above++;
    while (above + below < shared && old.at(-1 - below) === lines.at(-1 - below)) below++;

    const fresh = new DocumentFragment();
    for (const line of lines.slice(above, lines.length - below)) {
      fresh.append(isPlain ? make("div", { class: "plain" }, [line]) : Editor.#colour(line));
    }
    for (const line of [...this.#lines.children].slice(above, old.length - below)) line.remove();
    this.#lines.insertBefore(fresh, this.#lines.children[above] ?? null);
    this.#drawn = lines;
    // The browser scrolled it to follow the caret, before the sheet had grown.
    this.#area.scrollTo(0, 0);
  }

  /** @param {string} line */
  static #colour(line) {
    const parts = [];
    let done = 0;
    for (const { 0: token, 1: string, 2: comment, index } of line.matchAll(Editor.#TOKEN)) {
      const kind = (string && "string") ?? (comment && "comment") ?? "table";
      parts.push(line.slice(done, index), make("span", { class: kind }, [token]));
      done = index + token.length;
    }
    return make("div", {}, [...parts, line.slice(done)]);
  }
}
