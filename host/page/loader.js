// Waits for the server to build the Go program, then runs it.
(async () => {
  const base = document.currentScript.src;
  const at = (name) => new URL(name, base);

  const show = (text) => {
    let status = document.getElementById("status");
    if (!status && text) {
      status = document.body.appendChild(document.createElement("pre"));
      status.id = "status";
    }
    if (status) status.textContent = text;
  };

  const built = async () => {
    for (;;) {
      const unanswered = { text: "The server does not answer. Trying again…" };
      const build = await fetch(at("tickwire-build.json")).then((answer) => answer.json(), () => unanswered);
      if (build.state === "ready") return;
      if (build.state === "failed") throw new Error(build.text);
      show(build.text);
      await new Promise((wake) => setTimeout(wake, 200));
    }
  };

  const script = (name) => new Promise((onload, fail) => {
    const onerror = () => fail(new Error(`could not load ${name}`));
    document.head.append(Object.assign(document.createElement("script"), { src: at(name), onload, onerror }));
  });

  if (document.readyState === "loading") {
    await new Promise((ready) => addEventListener("DOMContentLoaded", ready));
  }
  try {
    await built();
    show("Loading…");
    const download = fetch(at("main.wasm"));
    await script("wasm_exec.js");
    const go = new Go();
    go.exit = (code) => code && show(`The program stopped with status ${code}. The browser's console says why.`);
    const { instance } = await WebAssembly.instantiateStreaming(download, go.importObject);
    show("");
    await go.run(instance);
  } catch (error) {
    show(error.message);
    console.error(error);
  }
})();
