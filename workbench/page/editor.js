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
  #history = new UndoHistory("");
  #onEdit;

  /** @param {() => void} onEdit */
  constructor(onEdit) {
    this.#onEdit = onEdit;
    this.#area.addEventListener("input", () => {
      this.#history.record(this.text);
      // Inserted text can arrive as an event for each of its lines.
      cancelAnimationFrame(this.#frame);
      this.#frame = requestAnimationFrame(() => this.#draw());
      onEdit();
    });
    this.#area.addEventListener("keydown", (event) => this.#takeKey(event) && event.preventDefault());
    // As from the browser's menus.
    this.#area.addEventListener("beforeinput", (event) => {
      if (!event.inputType.startsWith("history")) return;
      event.preventDefault();
      this.#restore(event.inputType === "historyUndo" ? this.#history.undo() : this.#history.redo());
    });
    byId("fault").addEventListener("click", () => this.#goTo(this.#fault?.line ?? 1));
  }

  get text() {
    return this.#area.value;
  }

  /** @param {UndoHistory} history */
  open(history) {
    this.#history = history;
    this.#area.value = history.text;
    this.#area.setSelectionRange(0, 0);
    this.#draw();
    this.#flag("marked", 0);
    byId("editor").scrollTo(0, 0);
  }

  /**
   * Says whether the key was the editor's own.
   * @param {KeyboardEvent} event
   */
  #takeKey({ key, ctrlKey, metaKey, altKey, shiftKey }) {
    const command = (ctrlKey || metaKey) && !altKey ? key.toLowerCase() : null;
    if (command === "z" && !shiftKey) this.#restore(this.#history.undo());
    else if (command === "z" || (command === "y" && ctrlKey)) this.#restore(this.#history.redo());
    else if (!command && ["PageUp", "PageDown"].includes(key)) this.#page(key === "PageUp" ? -1 : 1, shiftKey);
    else return false;
    return true;
  }

  /** @param {number | null} caret */
  #restore(caret) {
    if (caret === null) return;
    this.#area.value = this.#history.text;
    this.#draw();
    this.#area.setSelectionRange(caret, caret);
    this.#bringIntoView(this.#lineAt(caret));
    this.#onEdit();
  }

  /**
   * The text area is as tall as its text, so the browser does not know how much a page is.
   * @param {1 | -1} direction
   * @param {boolean} selects
   */
  #page(direction, selects) {
    const { selectionStart: start, selectionEnd: end, selectionDirection } = this.#area;
    const [anchor, caret] = selectionDirection === "backward" ? [end, start] : [start, end];
    const [editor, lines, from] = [byId("editor"), this.text.split("\n"), this.#lineAt(caret)];
    const step = direction * Math.max(1, Math.floor(editor.clientHeight / this.#lineHeight) - 1);
    const to = Math.min(Math.max(from + step, 1), lines.length);
    const moved = this.#startOf(to) + Math.min(caret - this.#startOf(from), lines[to - 1]?.length ?? 0);
    const [other, top] = [selects ? anchor : moved, editor.scrollTop];
    this.#area.setSelectionRange(
      Math.min(other, moved),
      Math.max(other, moved),
      moved < other ? "backward" : "forward",
    );
    editor.scrollTop = top + step * this.#lineHeight;
    this.#bringIntoView(to);
  }

  get #lineHeight() {
    return Number.parseFloat(getComputedStyle(this.#area).lineHeight);
  }

  /** @param {number} offset */
  #lineAt(offset) {
    return this.text.slice(0, offset).split("\n").length;
  }

  /** @param {number} line */
  #startOf(line) {
    return this.text.split("\n", line - 1).reduce((length, text) => length + text.length + 1, 0);
  }

  /** @param {number} line */
  #bringIntoView(line) {
    const [editor, top] = [byId("editor"), (line - 1) * this.#lineHeight];
    const isShown = top >= editor.scrollTop && top + 1.5 * this.#lineHeight <= editor.scrollTop + editor.clientHeight;
    if (!isShown) this.#scrollTo(line);
  }

  /**
   * @param {Fault | null} fault
   * @param {string} summary
   */
  judge(fault, summary) {
    this.#fault = fault;
    this.#draw();
    this.#area.setAttribute("aria-invalid", String(fault !== null));
    byId("fault").hidden = fault === null;
    byId("fault").textContent = fault && `${fault.line ? `Line ${fault.line}: ` : ""}${fault.cause}`;
    byId("sound").textContent = summary;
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
    const start = this.#startOf(line);
    this.#area.setSelectionRange(start, start);
    this.#area.focus({ preventScroll: true });
    this.#scrollTo(line);
  }

  /** @param {number} line */
  #scrollTo(line) {
    const editor = byId("editor");
    editor.scrollTo(0, line * this.#lineHeight - editor.clientHeight / 3);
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
