import { call, messageOf, notify } from "./link.js";

/**
 * What the fake tells a plugin's setup.
 * @typedef {object} Setup
 * @property {number} scope
 * @property {number} group the same for all plugins of one load of a directory
 * @property {number} module
 * @property {string} spec
 * @property {string} entry
 * @property {Record<string, unknown>} [options]
 * @property {Project} project
 * @property {string[]} operations the calls of the 2.x context that the fake answers or refuses
 *
 * @typedef {object} Project
 * @property {string} Version
 * @property {string} ID
 * @property {string} Directory
 * @property {string} Worktree
 * @property {string} ServerURL
 * @property {string[]} Tools the built-in ones
 *
 * @typedef {{id: number, signal: AbortSignal}} Call
 * @typedef {(payload: any, call: Call) => unknown} Exposed
 */

/** One plugin, set up for one directory: the functions that the fake may call, and nothing else. */
export class Scope {
  /** @type {Map<number, Scope>} */
  static all = new Map();

  /** @type {Exposed[]} */
  functions = [];
  /** @type {Set<(event: any) => unknown>} */
  listeners = new Set();
  /** @type {(() => unknown)[]} */
  cleanups = [];
  unloaded = new AbortController();
  /** Resolves when the fake has every hook so far. */
  registered = Promise.resolve();
  unsettled = false;

  /** @param {Setup} setup */
  constructor(setup) {
    this.setup = setup;
    Scope.all.set(setup.scope, this);
  }

  /** @param {string} method @param {object} params */
  call(method, params = {}) {
    return call(method, { scope: this.setup.scope, ...params });
  }

  /** @param {string} method @param {object} params */
  notify(method, params = {}) {
    this.unsettled = true;
    notify(method, { scope: this.setup.scope, ...params });
  }

  /** Resolves when the fake has acted on the notifications so far. */
  async settle() {
    if (!this.unsettled) return;
    this.unsettled = false;
    await this.call("settled");
  }

  /** Gives a function the number by which the fake calls it. @param {Exposed} fn */
  expose(fn) {
    return this.functions.push(fn) - 1;
  }

  /** @param {string} name @param {Exposed} hook returns the payload with its edits */
  async hook(name, hook) {
    const fn = this.expose(async (payload, call) => {
      const before = JSON.stringify(payload);
      const edited = await hook(payload, call);
      // Most calls edit nothing, and null spares the fake from reading the payload back.
      return JSON.stringify(edited) === before ? null : edited;
    });
    // One at a time: hooks run in the order in which the fake hears of them.
    const registered = this.registered.then(() => this.call("hook", { name, fn }));
    this.registered = registered.catch(() => {});
    await registered;
    return { dispose: async () => void (await this.call("unhook", { fn })) };
  }

  /** @param {(event: any) => unknown} listener */
  listen(listener) {
    this.listeners.add(listener);
    this.notify("subscribe");
    return () => this.listeners.delete(listener);
  }

  /** A tool whose schema cannot be converted can still be called. @param {string} tool @param {() => object} convert */
  schemaOf(tool, convert) {
    try {
      return convert();
    } catch (error) {
      this.notify("note", { text: `tool ${tool} is offered without its schema: ${messageOf(error)}` });
      return { type: "object" };
    }
  }

  /** A 2.x transform that throws disables its plugin. @param {string} domain @param {() => unknown} run */
  transform(domain, run) {
    try {
      return run();
    } catch (error) {
      this.notify("fail", { domain, text: messageOf(error) });
    }
  }

  async dispose() {
    for (const cleanup of this.cleanups.splice(0)) await Promise.try(cleanup).catch(console.error);
  }

  unload() {
    Scope.all.delete(this.setup.scope);
    this.unloaded.abort();
  }
}

/** The calls that plugins are waiting for. @type {Set<{label: string}>} */
export const waiting = new Set();

/** @template T @param {string} label @param {Promise<T>} promise */
export function track(label, promise) {
  const entry = { label };
  waiting.add(entry);
  return promise.finally(() => waiting.delete(entry));
}

/** Stores value under a dotted name such as "session.get". @param {any} root @param {string} name @param {unknown} value */
export function place(root, name, value) {
  const [key, ...rest] = name.split(".");
  if (rest.length === 0) root[key] = value;
  else root[key] = place(root[key] ?? {}, rest.join("."), value);
  return root;
}
