/**
 * A manifest that can be picked. Its edits stay while another is shown.
 * @typedef {Draft & {original: string, saved: string, option: HTMLOptionElement}} Sheet
 */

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
  /** @type {Draft | null} */
  #lastSound = null;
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
    for (const { agent, text } of about.manifests) this.#addSheet(agent, { name: `${agent}.toml`, text, onTop: false });
    this.#addSheet("A new agent", { name: "myagent.toml", text: about.example, onTop: true });
    this.#listen();
    this.#listenForFiles();
    this.#pick(0);
    // At its first dialog, where there is the most to see.
    this.#run(() => this.#load("An example. Drop a recording of yours anywhere.", packed("example"), true));
  }

  get #sheet() {
    const sheet = this.#sheets[this.#picker.selectedIndex];
    if (!sheet) throw new Error("no manifest is picked");
    return sheet;
  }

  #listen() {
    this.#picker.addEventListener("change", () => this.#pick(this.#picker.selectedIndex));
    this.#onTop.addEventListener("change", () => this.#edited());
    byId("save").addEventListener("click", () => this.#save());
    byId("revert").addEventListener("click", () => {
      if (this.#sheet.text !== this.#sheet.saved && !confirm("Drop your edits of this manifest?")) return;
      this.#sheet.text = this.#sheet.saved = this.#sheet.original;
      this.#pick(this.#picker.selectedIndex);
    });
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
      if (this.#sheets.some((sheet) => sheet.text !== sheet.saved)) event.preventDefault();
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
   * @param {Draft} draft
   */
  #addSheet(label, draft) {
    const option = new Option(label, label);
    this.#picker.add(option);
    return this.#sheets.push({ ...draft, original: draft.text, saved: draft.text, option }) - 1;
  }

  /** @param {number} index */
  #pick(index) {
    this.#picker.selectedIndex = index;
    this.#editor.text = this.#sheet.text;
    this.#onTop.checked = this.#sheet.onTop;
    this.#chosen = null;
    this.#edited();
  }

  #edited() {
    const sheet = Object.assign(this.#sheet, { text: this.#editor.text, onTop: this.#onTop.checked });
    const isEdited = sheet.text !== sheet.original;
    sheet.option.text = `${sheet.option.value}${isEdited ? " (edited)" : ""}`;
    typed("revert", HTMLButtonElement).disabled = !isEdited;
    this.#refresh();
  }

  #save() {
    const sheet = this.#sheet;
    const href = URL.createObjectURL(new Blob([sheet.text], { type: "application/toml" }));
    make("a", { href, download: sheet.name }).click();
    URL.revokeObjectURL(href);
    sheet.saved = sheet.text;
  }

  /** @param {File} file */
  async #openManifest(file) {
    const bytes = await readFile(file, this.#about.largestText);
    if (!bytes) return;
    const { value: text, fault } = await this.#engine.ask({ method: "decode", bytes });
    if (fault) complain(fault, file.name);
    else this.#pick(this.#addSheet(file.name, { name: file.name, text, onTop: true }));
  }

  /** @param {File} file */
  async #openRecording(file) {
    const bytes = await readFile(file, this.#about.largestRecording);
    if (bytes) await this.#load(file.name, bytes, false);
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
    if (value) label.dataset.name = name;
    label.textContent = label.dataset.name ?? "";
    if (fault) {
      engine.stop();
      return complain(fault, name);
    }
    this.#engine.stop();
    this.#engine = engine;
    this.#timeline.reset(value.end, value.end);
    typed("use-recording", HTMLInputElement).checked = true;
    // A manifest that is being worked on is not taken away.
    const own = this.#sheets.findIndex((sheet) => sheet.option.value === value.agent);
    if (own >= 0 && this.#sheet.text === this.#sheet.original && !this.#sheet.onTop) this.#pick(own);
    if (startsAtDialog) {
      const dialog = (await this.#view(this.#sheet)).value?.changes.find((change) => change.state === "blocked");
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
    const { name, text, onTop } = this.#sheet;
    const { value, fault } = await this.#view({ name, text, onTop });
    if (value) this.#lastSound = { name, text, onTop };
    const view = value ?? (this.#lastSound && (await this.#view(this.#lastSound)).value);
    this.#editor.judge(fault ?? null, `No faults. ${view?.agent} has ${view?.rules.length} rules.`);
    byId("results").classList.toggle("stale", !value);
    if (!view) return;
    this.#timeline.show(view);
    showMoment(view, this.#chosen, (chosen) => {
      this.#chosen = chosen;
      this.#editor.reveal(chosen);
      this.#refresh();
    });
  }

  /** @param {Draft} draft */
  #view({ name, text, onTop }) {
    return this.#engine.ask({
      method: "view",
      draft: { name, text, onTop },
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
 * @param {File} file
 * @param {number} limit
 */
async function readFile(file, limit) {
  if (file.size > limit) return complain(tooLarge(limit), file.name);
  const unreadable = () =>
    complain({ line: null, cause: "cannot be read; choose a file that you may open" }, file.name);
  return file.arrayBuffer().then((buffer) => new Uint8Array(buffer), unreadable);
}

/** @param {number} limit */
function tooLarge(limit) {
  return { line: null, cause: `it is larger than ${limit / 2 ** 20} MiB; shorten it` };
}

/**
 * @param {Fault | null} fault `null` clears the complaint.
 * @returns {undefined}
 */
function complain(fault, place = "") {
  byId("problem").hidden = fault === null;
  byId("problem").textContent = fault && `${place}${fault.line ? `:${fault.line}` : ""}: ${fault.cause}`;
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
