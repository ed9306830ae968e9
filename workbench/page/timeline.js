/** A recording's states over time, and the moment that is chosen. Times are in milliseconds. */
class Timeline {
  /** More changes than this are counted, and reached by key, but not drawn. */
  static #MOST_DRAWN = 5000;

  #slider = typed("at", HTMLInputElement);
  /** @type {Change[]} */
  #changes = [];
  #drawn = "";
  #onMove;

  /**
   * @param {number} step How often the sidecar looks at a pane.
   * @param {() => void} onMove
   */
  constructor(step, onMove) {
    this.#slider.step = String(step);
    this.#onMove = onMove;
    this.#slider.addEventListener("input", onMove);
    byId("previous").addEventListener("click", () => this.skip(-1));
    byId("next").addEventListener("click", () => this.skip(1));
  }

  get at() {
    return this.#slider.valueAsNumber;
  }

  /**
   * @param {number} end
   * @param {number} at
   */
  reset(end, at) {
    this.#slider.max = String(end);
    this.#slider.valueAsNumber = at;
    this.#drawn = "";
  }

  /** @param {1 | -1} direction */
  skip(direction) {
    const times = this.#changes.map((change) => this.#firstLookAt(change));
    const time = direction > 0 ? times.find((time) => time > this.at) : times.findLast((time) => time < this.at);
    if (time !== undefined) this.#moveTo(time);
  }

  /** @param {View} view */
  show({ changes, shipped }) {
    const drawn = JSON.stringify([changes, shipped]);
    if (drawn !== this.#drawn) this.#draw(changes, shipped);
    [this.#changes, this.#drawn] = [changes, drawn];

    const time = `${(this.at / 1000).toFixed(2)} s`;
    byId("time").textContent = `${time} of ${(Number(this.#slider.max) / 1000).toFixed(2)}`;
    const index = changes.findLastIndex((change) => this.#firstLookAt(change) <= this.at);
    this.#slider.setAttribute("aria-valuetext", `${time}, ${changes[index]?.state ?? "unknown"}`);
    const list = byId("changes");
    const [former, current] = [list.querySelector("[aria-current]"), list.children[index]?.querySelector("button")];
    if (former === current) return;
    former?.removeAttribute("aria-current");
    current?.setAttribute("aria-current", "true");
    if (current && !list.matches(":hover")) list.scrollTop = current.offsetTop - list.clientHeight / 2.5;
  }

  /**
   * @param {Change[]} changes
   * @param {Change[] | null} shipped
   */
  #draw(changes, shipped) {
    const states = (/** @type {Change[]} */ list) => list.map(({ time, state }) => `${time} ${state}`).join();
    const differs = shipped !== null && states(shipped) !== states(changes);
    byId("shipped").hidden = !differs;
    fill(byId("track"), this.#stretches(changes));
    fill(byId("shipped-track"), this.#stretches(differs ? shipped : []));
    const undrawn = changes.length > Timeline.#MOST_DRAWN ? `, the first ${Timeline.#MOST_DRAWN} drawn` : "";
    byId("difference").textContent = `${changes.length} ${changes.length === 1 ? "change" : "changes"}${undrawn}`;

    const row = (/** @type {Change} */ change) => {
      const cells = [
        make("span", { class: "faint" }, [change.time.toFixed(2)]),
        stateName(change.state),
        make("span", {}, [change.rule ?? UNKNOWN]),
        make("span", { class: "faint" }, [change.detail ?? ""]),
      ];
      // The keyboard has [ and ] for these, and need not tab through them all.
      return choice({ tabindex: "-1" }, cells, () => this.#moveTo(this.#firstLookAt(change)));
    };
    fill(byId("changes"), changes.slice(0, Timeline.#MOST_DRAWN).map(row));
  }

  /** @param {Change[]} changes */
  #stretches(changes) {
    const end = Number(this.#slider.max) / 1000;
    return changes.slice(0, Timeline.#MOST_DRAWN).map(({ time, state }, index) => {
      const share = ((changes[index + 1]?.time ?? end) - time) / end;
      const stretch = make("span", { "data-state": state ?? "" }, [make("span", {}, [state ?? UNKNOWN])]);
      Object.assign(stretch.style, { left: `${(100 * time) / end}%`, width: `${100 * share}%` });
      return stretch;
    });
  }

  /**
   * A turn can settle between two looks.
   * @param {Change} change
   */
  #firstLookAt({ time }) {
    const step = Number(this.#slider.step);
    return Math.ceil(Math.round(time * 1000) / step) * step;
  }

  /** @param {number} at */
  #moveTo(at) {
    this.#slider.valueAsNumber = at;
    this.#onMove();
  }
}
