/** The engine, in a worker. Each recording gets a new one, so that a slow or broken one can be dropped whole. */
class Engine {
  static #wasm = packed("wasm");
  static #script = URL.createObjectURL(new Blob([packed("worker-source")], { type: "text/javascript" }));

  #worker = new Worker(Engine.#script);
  /** @type {PromiseWithResolvers<string>[]} */
  #waiting = [];

  constructor() {
    this.#worker.onmessage = (/** @type {MessageEvent<{answer: string} | {crash: string}>} */ { data }) => {
      const next = this.#waiting.shift();
      if ("answer" in data) next?.resolve(data.answer);
      else next?.reject(new Error(data.crash));
    };
    this.#worker.onerror = (event) => this.#rejectAll(new Error(event.message ?? "the browser refused its worker"));
    this.started = this.ask({ method: "start", wasm: Engine.#wasm });
  }

  /**
   * @template {Call} C
   * @param {C} call
   * @returns {Promise<Answer<Results[C["method"]]>>}
   */
  async ask(call) {
    /** @type {PromiseWithResolvers<string>} */
    const reply = Promise.withResolvers();
    this.#waiting.push(reply);
    this.#worker.postMessage(call);
    return JSON.parse(await reply.promise);
  }

  stop() {
    this.#worker.terminate();
    this.#rejectAll(new DOMException("the engine was stopped", "AbortError"));
  }

  /** @param {Error} error */
  #rejectAll(error) {
    for (const waiting of this.#waiting.splice(0)) waiting.reject(error);
  }
}
