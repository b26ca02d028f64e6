// The Bun side of the plugin host: it imports plugins and runs their functions when the fake asks.
import { dirname, sep } from "node:path";
import { notify, serve } from "./link.js";
import { locate, provideRuntime, searchFrom } from "./packages.js";
import { Scope, track, waiting } from "./scope.js";
import * as v1 from "./v1.js";
import * as v2 from "./v2.js";

const line = process.argv[2] === "1" ? v1 : v2;

/** @type {any[]} */
const modules = [];
/** @type {Map<number, AbortController>} */
const running = new Map();

/** Makes the next import of a plugin evaluate its own files again. @param {string} entry */
function forget(entry) {
  const folder = dirname(entry) + sep;
  for (const file of [entry, ...Object.keys(require.cache)]) {
    if (file.startsWith(folder) && !file.includes("node_modules", folder.length)) delete require.cache[file];
  }
}

// As in the real server, a stray error of a plugin ends nothing.
process.on("unhandledRejection", (error) => console.error(error));
process.on("uncaughtException", (error) => console.error(error));

globalThis.fetch = new Proxy(fetch, {
  apply(target, _, /** @type {[any, RequestInit?]} */ [input, init]) {
    const url = String(input?.url ?? input).replace(/\?.*|(?<=\/\/)[^/]*@/g, "");
    return track(`${init?.method ?? input?.method ?? "GET"} ${url}`, target(input, init));
  },
});

if (line === v2) {
  provideRuntime();
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => notify("interrupted", {}));
}

notify("ready", {});
await serve({
  /** @param {{name: string, version: string, folders: string[]}} params */
  locate({ name, version, folders }) {
    searchFrom(folders);
    return locate(name, version);
  },
  /** @param {{entry: string, local: boolean, folders: string[]}} params */
  async import({ entry, local, folders }) {
    searchFrom([dirname(entry), ...folders]);
    if (line === v2 && local) forget(entry);
    const module = await import(entry);
    return { module: modules.push(module) - 1, id: line.idOf(module) };
  },
  /** @param {import("./scope.js").Setup} setup */
  async setup(setup) {
    const scope = new Scope(setup);
    try {
      await line.setUp(scope, modules[setup.module]);
    } finally {
      await scope.registered;
      await scope.settle();
    }
  },
  /** @param {{scope: number, fn: number, id: number, payload: unknown}} params */
  async call({ scope, fn, id, payload }) {
    const controller = new AbortController();
    running.set(id, controller);
    try {
      return await Scope.all.get(scope)?.functions[fn](payload, { id, signal: controller.signal });
    } finally {
      running.delete(id);
      await Scope.all.get(scope)?.settle();
    }
  },
  abort: ({ id }) => running.get(id)?.abort(),
  event({ scope, payload }) {
    for (const listener of Scope.all.get(scope)?.listeners ?? []) Promise.try(listener, payload).catch(console.error);
  },
  dispose: ({ scope }) => Scope.all.get(scope)?.dispose(),
  unload: ({ scope }) => Scope.all.get(scope)?.unload(),
  waiting: () => [...waiting].map(({ label }) => label),
});
process.exit(0);
