// Plugins by the rules of OpenCode 2.x.
import { EventEmitter, on } from "node:events";
import { Catalog } from "./catalog.js";
import { runEffect } from "./effect.js";
import { place, track } from "./scope.js";

/** @typedef {import("./scope.js").Scope} Scope */

/** What a plugin may register here is accepted and never used. */
const inertDomains =
  "model provider integration mcp reference skill vcs websearch worktree experimental.artifact".split(" ");

/** The id of a well-formed plugin, else null. @param {any} module */
export function idOf({ default: plugin }) {
  const runnable = typeof plugin?.effect === "function" || typeof plugin?.setup === "function";
  return typeof plugin === "object" && runnable && typeof plugin.id === "string" ? plugin.id : null;
}

/** @param {Scope} scope @param {any} module */
export async function setUp(scope, { default: plugin }) {
  const catalog = Catalog.of(scope);
  const ctx = context(scope, catalog);
  await catalog.batch(async () => {
    const cleanup = await (typeof plugin.effect === "function" ? runEffect(plugin, ctx) : plugin.setup(ctx));
    if (typeof cleanup === "function") scope.cleanups.push(cleanup);
  });
}

/** @param {Scope} scope @param {Catalog} catalog */
function context(scope, catalog) {
  const { project, options = {}, operations } = scope.setup;
  const root = project.Worktree === "/" ? project.Directory : project.Worktree;
  const ctx = {
    app: { name: "cli", version: project.Version, channel: "latest" },
    location: { directory: project.Directory, project: { id: project.ID, directory: root, canonical: root } },
    options,
    event: { subscribe: (/** @type {object} */ filter) => subscribe(scope, filter) },
    storage: {
      get: async (/** @type {string} */ key) => (await scope.call("storage.get", { key })) ?? undefined,
      set: async (/** @type {string} */ key, /** @type {unknown} */ value) =>
        void (await scope.call("storage.set", { key, value })),
      remove: async (/** @type {string} */ key) => void (await scope.call("storage.remove", { key })),
      scan: async (/** @type {any} */ { prefix, after, limit }) => scope.call("storage.scan", { prefix, after, limit }),
    },
    tool: { ...catalog.domain(scope, "tool"), list: async () => catalog.list() },
    command: catalog.domain(scope, "command"),
    agent: {
      transform: (/** @type {Function} */ edit) =>
        scope.hook("agent.transform", (agents) => scope.transform("agent", () => editAgents(agents, edit))),
      reload: async () => (await scope.hook("agent.transform", () => null)).dispose(),
    },
  };
  for (const name of operations) {
    place(ctx, name, async (/** @type {object?} */ input) => {
      catalog.flush();
      return (await track(`ctx.${name}`, scope.call("operation", { name, input: input ?? {} }))) ?? undefined;
    });
  }
  for (const domain of ["session", "tool", "shell", "permission", "aisdk"]) {
    place(
      ctx,
      `${domain}.hook`,
      (/** @type {string} */ name, /** @type {Function} */ callback, { providerID = "" } = {}) =>
        scope.hook(`${domain}.${name}`, async (payload) => {
          if (providerID && payload.model?.providerID !== providerID) return null;
          await callback(revive(payload));
          return { ...payload, request: undefined, response: undefined };
        }),
    );
  }
  for (const name of ["rpc.register", ...inertDomains.map((domain) => `${domain}.transform`)]) {
    place(ctx, name, async () => {
      scope.notify("note", { text: `ctx.${name} is accepted, but the fake does not use what it registers` });
      return { async dispose() {}, ...(name === "rpc.register" && { events: { async emit() {} } }) };
    });
  }
  for (const domain of inertDomains) place(ctx, `${domain}.reload`, async () => {});
  return ctx;
}

/** Makes objects of what a hook gets as objects, and JSON cannot carry. @param {any} payload */
function revive(payload) {
  const { request, response, error } = payload;
  if (request)
    payload.request = new Request(request.url, { ...request, body: JSON.stringify({ model: payload.model.id }) });
  if (response) payload.response = new Response("", response);
  if (error?.error) error.error = new Error(error.error.message);
  return payload;
}

/** @param {Scope} scope @param {{signal?: AbortSignal, types?: string[]}} filter */
function subscribe(scope, { signal, types } = {}) {
  return {
    async *[Symbol.asyncIterator]() {
      const ended = AbortSignal.any([scope.unloaded.signal, ...(signal ? [signal] : [])]);
      const emitter = new EventEmitter();
      const stop = scope.listen((event) => (!types || types.includes(event.type)) && emitter.emit("event", event));
      try {
        for await (const [event] of on(emitter, "event", { signal: ended })) yield event;
      } catch (error) {
        if (!ended.aborted) throw error;
      } finally {
        stop();
      }
    },
  };
}

/** @param {{items: any[], blank: object, default?: string}} agents @param {Function} edit */
function editAgents(agents, edit) {
  const get = (/** @type {string} */ id) => agents.items.find((agent) => agent.id === id);
  edit({
    list: () => [...agents.items],
    get,
    default(/** @type {string | undefined} */ id) {
      agents.default = id;
    },
    update(/** @type {string} */ id, /** @type {Function} */ update) {
      if (!get(id)) agents.items.push({ ...structuredClone(agents.blank), id, name: id });
      update(get(id));
    },
    remove(/** @type {string} */ id) {
      agents.items = agents.items.filter((agent) => agent.id !== id);
    },
  });
  return agents;
}
