// Runs the engine off the page's thread, so that a long recording cannot freeze the editor.

/** @type {wasm_bindgen.Bench} */
let bench;

/** @param {Call} call */
async function perform(call) {
  switch (call.method) {
    case "start":
      await wasm_bindgen({ module_or_path: call.wasm });
      bench = new wasm_bindgen.Bench();
      return bench.about();
    case "decode":
      return bench.decode(call.bytes);
    case "load":
      return bench.load(call.bytes);
    case "view":
      // Half a surrogate pair, which a paste can hold, is not JSON to the engine.
      return bench.view(JSON.stringify(call, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)));
  }
}

let queue = Promise.resolve();
self.onmessage = (/** @type {MessageEvent<Call>} */ { data }) => {
  queue = queue
    .then(() => perform(data))
    .then(
      (answer) => self.postMessage({ answer }),
      (error) => self.postMessage({ crash: String(error) }),
    );
};
