/**
 * One replacement in a text.
 * @typedef {{at: number, removed: string, inserted: string}} Edit
 */

/** A manifest's text and its edits. A browser keeps one such list for the whole page, and drops it at a switch. */
class UndoHistory {
  /** @type {Edit[]} */
  #done = [];
  /** @type {Edit[]} */
  #undone = [];
  #text;

  /** @param {string} text */
  constructor(text) {
    this.#text = text;
  }

  get text() {
    return this.#text;
  }

  /** @param {string} text */
  record(text) {
    const old = this.#text;
    if (text === old) return;
    const shared = Math.min(old.length, text.length);
    let [at, after] = [0, 0];
    while (at < shared && old[at] === text[at]) at++;
    while (at + after < shared && old.at(-1 - after) === text.at(-1 - after)) after++;
    const edit = { at, removed: old.slice(at, old.length - after), inserted: text.slice(at, text.length - after) };
    const last = this.#undone.length === 0 ? this.#done.at(-1) : undefined;
    // A word that is typed is undone whole.
    const isTyping = edit.removed === "" && /^\w$/.test(edit.inserted);
    if (last && isTyping && last.at + last.inserted.length === at && /^\w+$/.test(last.inserted)) {
      last.inserted += edit.inserted;
    } else this.#done.push(edit);
    [this.#text, this.#undone] = [text, []];
  }

  /** Returns where the caret belongs, or `null` if there is nothing to undo. */
  undo() {
    return this.#reverse(this.#done, this.#undone);
  }

  redo() {
    return this.#reverse(this.#undone, this.#done);
  }

  /**
   * @param {Edit[]} from
   * @param {Edit[]} to
   */
  #reverse(from, to) {
    const edit = from.pop();
    if (!edit) return null;
    const { at, removed, inserted } = edit;
    this.#text = this.#text.slice(0, at) + removed + this.#text.slice(at + inserted.length);
    to.push({ at, removed: inserted, inserted: removed });
    return at + removed.length;
  }
}
