/**
 * A manifest that can be picked. Its edits stay while another is shown.
 * @typedef {object} Sheet
 * @property {string | null} file The name of the file that it was opened from.
 * @property {UndoHistory} history
 * @property {boolean} onTop
 * @property {string} original
 * @property {string} saved
 * @property {Draft | null} lastSound
 * @property {HTMLOptionElement} option
 */

const EXAMPLE = "An example. Drop a recording of yours anywhere.";

/** Ties the inputs to the engine, and its answers to the page. */
class Workbench {
  #about;
  #engine;
  /** @type {Engine | null} The one that is reading a new recording. */
  #loading = null;
  #editor = new Editor(() => this.#edited());
  #timeline;
  #picker = typed("agent", HTMLSelectElement);
  #onTop = typed("on-top", HTMLInputElement);
  /** @type {Sheet[]} In the picker's order. */
  #sheets = [];
  /** @type {(Loaded & {name: string}) | null} */
  #recording = null;
  /** @type {Chosen | null} */
  #chosen = null;
  #isOutdated = false;
  #isRefreshing = false;
  #jobs = 0;

  /**
   * @param {Engine} engine
   * @param {About} about
   */
  constructor(engine, about) {
    this.#engine = engine;
    this.#about = about;
    this.#timeline = new Timeline(about.step, () => this.#refresh());
    for (const { agent, text } of about.manifests) this.#addSheet(agent, { file: null, text, onTop: false });
    this.#addSheet("A new agent", { file: null, text: about.example, onTop: true });
    this.#listen();
    this.#listenForFiles();
    this.#pick(0);
    // At its first dialog, where there is the most to see.
    this.#run(() => this.#load(EXAMPLE, packed("example"), true));
  }

  get #sheet() {
    const sheet = this.#sheets[this.#picker.selectedIndex];
    if (!sheet) throw new Error("no manifest is picked");
    return sheet;
  }

  /** The place of the built-in manifest of the recording's agent, or -1. */
  get #ownSheet() {
    return this.#sheets.findIndex((sheet) => !sheet.file && sheet.option.value === this.#recording?.agent);
  }

  #listen() {
    this.#picker.addEventListener("change", () => this.#pick(this.#picker.selectedIndex));
    this.#onTop.addEventListener("change", () => this.#edited());
    byId("save").addEventListener("click", () => this.#save());
    byId("revert").addEventListener("click", () => {
      const sheet = this.#sheet;
      if (sheet.history.text !== sheet.saved && !confirm("Drop your edits of this manifest?")) return;
      sheet.history.record(sheet.original);
      sheet.saved = sheet.original;
      this.#pick(this.#picker.selectedIndex);
    });
    byId("use-own").addEventListener("click", () => this.#pick(this.#ownSheet));
    for (const id of ["use-recording", "use-screen", "pasted-title", "pasted-text", "before"]) {
      byId(id).addEventListener("input", () => {
        complain(null);
        this.#refresh();
      });
    }
    addEventListener("keydown", (event) => {
      const isTyping = event.target instanceof Element && event.target.matches("textarea, [type=text]");
      const isCommand = (event.ctrlKey && !event.altKey) || event.metaKey;
      if (isCommand && event.key === "s") this.#save();
      else if (!isCommand && !isTyping && "[]".includes(event.key)) this.#timeline.skip(event.key === "]" ? 1 : -1);
      else return;
      event.preventDefault();
    });
    addEventListener("beforeunload", (event) => {
      if (this.#sheets.some((sheet) => sheet.history.text !== sheet.saved)) event.preventDefault();
    });
  }

  #listenForFiles() {
    /** @type {(kind: string, open: (file: File) => Promise<void>) => void} */
    const offer = (kind, open) => {
      const input = typed(`${kind}-file`, HTMLInputElement);
      byId(`open-${kind}`).addEventListener("click", () => input.click());
      input.addEventListener("change", () => {
        const file = input.files?.[0];
        // So that the same file can be chosen again.
        input.value = "";
        complain(null);
        if (file) this.#run(() => open(file));
      });
    };
    offer("manifest", (file) => this.#openManifest(file));
    offer("recording", (file) => this.#openRecording(file));

    addEventListener("dragover", (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      byId("drop").hidden = false;
    });
    addEventListener("dragleave", () => {
      byId("drop").hidden = true;
    });
    addEventListener("drop", (event) => {
      const files = [...(event.dataTransfer?.files ?? [])];
      byId("drop").hidden = true;
      if (files.length === 0) return;
      event.preventDefault();
      complain(null);
      this.#run(async () => {
        for (const file of files)
          await (/\.toml$/i.test(file.name) ? this.#openManifest(file) : this.#openRecording(file));
      });
    });
  }

  /**
   * @param {string} label
   * @param {{file: string | null, text: string, onTop: boolean}} source
   */
  #addSheet(label, { file, text, onTop }) {
    const [option, history] = [new Option(label, label), new UndoHistory(text)];
    this.#picker.add(option);
    return this.#sheets.push({ file, history, onTop, original: text, saved: text, lastSound: null, option }) - 1;
  }

  /** @param {number} index */
  #pick(index) {
    this.#picker.selectedIndex = index;
    this.#editor.open(this.#sheet.history);
    this.#onTop.checked = this.#sheet.onTop;
    this.#chosen = null;
    this.#edited();
  }

  #edited() {
    const sheet = Object.assign(this.#sheet, { onTop: this.#onTop.checked });
    const isEdited = sheet.history.text !== sheet.original;
    sheet.option.text = `${sheet.option.value}${isEdited ? " (edited)" : ""}`;
    typed("revert", HTMLButtonElement).disabled = !isEdited;
    this.#refresh();
  }

  #save() {
    const { name, text } = draftOf(this.#sheet);
    const href = URL.createObjectURL(new Blob([text], { type: "application/toml" }));
    make("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
    this.#sheet.saved = text;
  }

  /** @param {File} file */
  async #openManifest(file) {
    const bytes = await readFile(file, this.#about.largestText);
    const { value: text, fault } = bytes.fault
      ? bytes
      : await this.#engine.ask({ method: "decode", bytes: bytes.value });
    if (fault) complain(fault, file.name, `The manifest is still ${this.#sheet.option.value}.`);
    else this.#pick(this.#addSheet(file.name, { file: file.name, text, onTop: true }));
  }

  /** @param {File} file */
  async #openRecording(file) {
    const { value: bytes, fault } = await readFile(file, this.#about.largestRecording);
    if (fault) this.#refuseRecording(fault, file.name);
    else await this.#load(file.name, bytes, false);
  }

  /**
   * @param {Fault} fault
   * @param {string} name
   */
  #refuseRecording(fault, name) {
    const shown = this.#recording?.name ?? EXAMPLE;
    complain(fault, name, `The recording is still ${shown === EXAMPLE ? "the example" : shown}.`);
  }

  /**
   * The recording that is shown stays until this one has proved sound.
   * @param {string} name
   * @param {Uint8Array} bytes
   * @param {boolean} startsAtDialog
   */
  async #load(name, bytes, startsAtDialog) {
    this.#loading?.stop();
    const engine = new Engine();
    this.#loading = engine;
    const label = byId("recording-name");
    label.textContent = `Reading ${name}…`;
    const [, { value, fault }] = await Promise.all([engine.started, engine.ask({ method: "load", bytes })]);
    this.#loading = null;
    if (value) this.#recording = { ...value, name };
    label.textContent = this.#recording?.name ?? "";
    if (fault) {
      engine.stop();
      return this.#refuseRecording(fault, name);
    }
    this.#engine.stop();
    this.#engine = engine;
    this.#timeline.reset(value.end, value.end);
    typed("use-recording", HTMLInputElement).checked = true;
    // A manifest that is being worked on is not taken away.
    const { file, history, original } = this.#sheet;
    if (this.#ownSheet >= 0 && !file && history.text === original) this.#pick(this.#ownSheet);
    if (startsAtDialog) {
      const dialog = (await this.#view(draftOf(this.#sheet))).value?.changes.find(
        (change) => change.state === "blocked",
      );
      this.#timeline.reset(value.end, (dialog?.time ?? 0) * 1000);
    }
    this.#refresh();
  }

  /** Inputs that come while the engine is busy share one later answer. */
  #refresh() {
    this.#isOutdated = true;
    if (this.#isRefreshing) return;
    this.#isRefreshing = true;
    this.#run(async () => {
      try {
        while (this.#isOutdated) {
          this.#isOutdated = false;
          await this.#show().catch(unlessStopped);
        }
      } finally {
        this.#isRefreshing = false;
      }
    });
  }

  async #show() {
    const [sheet, draft, chosen] = [this.#sheet, draftOf(this.#sheet), this.#chosen];
    const { value, fault } = await this.#view(draft);
    if (value) sheet.lastSound = draft;
    const view = value ?? (sheet.lastSound && (await this.#view(sheet.lastSound)).value) ?? null;
    this.#editor.judge(fault ?? null, summary(view, fault));
    byId("results").classList.toggle("stale", !value);
    byId("results").hidden = !view;
    this.#advise(view, fault);
    if (!view) return;
    // It has been renamed or removed.
    if (chosen && !view.chosen && chosen === this.#chosen) {
      this.#chosen = null;
      this.#editor.reveal(null);
    }
    this.#timeline.show(view);
    showMoment(view, (chosen) => {
      this.#chosen = chosen;
      this.#editor.reveal(chosen);
      this.#refresh();
    });
  }

  /**
   * Says beside the results what could make them mislead.
   * @param {View | null} view
   * @param {Fault | undefined} fault
   */
  #advise(view, fault) {
    const recording = typed("use-recording", HTMLInputElement).checked ? this.#recording : null;
    const isForeign = view && recording?.agent && recording.agent !== view.agent;
    const advice = [
      fault && `The manifest has a fault. ${summary(view, fault)}`,
      recording?.isBlank && "This recording never draws anything, so the rules have nothing to read.",
      isForeign && `This recording looks like ${recording.agent}, and is read with the rules of ${view.agent}.`,
    ].filter(Boolean);
    byId("advice").hidden = advice.length === 0;
    byId("advice-text").textContent = advice.join(" ");
    byId("use-own").hidden = !isForeign || this.#ownSheet === this.#picker.selectedIndex;
    byId("use-own").textContent = `Use the rules of ${recording?.agent}`;
  }

  /** @param {Draft} draft */
  #view(draft) {
    return this.#engine.ask({
      method: "view",
      draft,
      subject: this.#subject(),
      chosen: this.#chosen,
    });
  }

  /** @returns {Subject} */
  #subject() {
    if (typed("use-recording", HTMLInputElement).checked) return { kind: "recording", at: this.#timeline.at };
    const [title, text] = [
      typed("pasted-title", HTMLInputElement).value,
      typed("pasted-text", HTMLTextAreaElement).value,
    ];
    const before = typed("before", HTMLSelectElement).value;
    if (new Blob([title, text]).size <= this.#about.largestText) return { kind: "screen", title, text, before };
    complain(tooLarge(this.#about.largestText), "The pasted screen");
    return { kind: "screen", title: "", text: "", before };
  }

  /**
   * The page counts as busy while any job runs.
   * @param {() => Promise<void>} job
   */
  async #run(job) {
    const count = (/** @type {number} */ step) => {
      this.#jobs += step;
      document.querySelector("main")?.setAttribute("aria-busy", String(this.#jobs > 0));
    };
    count(1);
    await job().catch(unlessStopped).catch(crashed);
    count(-1);
  }
}

/**
 * One that came from no file is named after its agent, even while it has a fault.
 * @param {Sheet} sheet
 * @returns {Draft}
 */
function draftOf({ file, history: { text }, onTop }) {
  const agent = /^\s*["']?agent["']?\s*=\s*["']\s*([\w-]+)\s*["']/im.exec(text)?.[1]?.toLowerCase();
  return { name: file ?? `${agent ?? "generic"}.toml`, text, onTop };
}

/**
 * @param {View | null} view
 * @param {Fault | undefined} fault
 */
function summary(view, fault) {
  if (!view) return "There are no results until it is mended.";
  if (fault) return "The results are those of its last sound text.";
  return `No faults. ${view.isGeneric ? "With this file for all agents, " : ""}${view.agent} has ${view.rules.length} rules.`;
}

/**
 * @param {File} file
 * @param {number} limit
 * @returns {Promise<Answer<Uint8Array>>}
 */
async function readFile(file, limit) {
  if (file.size > limit) return { fault: tooLarge(limit) };
  const unreadable = () => ({ fault: { line: null, cause: "cannot be read; choose a file that you may open" } });
  return file.arrayBuffer().then((buffer) => ({ value: new Uint8Array(buffer) }), unreadable);
}

/** @param {number} limit */
function tooLarge(limit) {
  return { line: null, cause: `it is larger than ${limit / 2 ** 20} MiB; shorten it` };
}

/**
 * @param {Fault | null} fault `null` clears the complaint.
 * @returns {undefined}
 */
function complain(fault, place = "", outcome = "") {
  byId("problem").hidden = fault === null;
  const told = fault && `${place}${fault.line ? `:${fault.line}` : ""}: ${fault.cause}`;
  byId("problem").textContent = outcome ? `${told}. ${outcome}` : told;
}

/** @param {Error} error */
function unlessStopped(error) {
  if (error.name !== "AbortError") throw error;
}

/** @param {Error} error */
function crashed(error) {
  byId("results").classList.add("stale");
  complain(
    { line: null, cause: `${error.message}. Your text is kept; open a recording to start it anew.` },
    "The engine failed",
  );
}

async function start() {
  const theme = typed("theme", HTMLSelectElement);
  theme.addEventListener("change", () => {
    document.documentElement.dataset.theme = theme.value;
  });
  const engine = new Engine();
  const { value, fault } = await engine.started;
  if (fault) throw new Error(fault.cause);
  new Workbench(engine, value);
}

start().catch(crashed);
