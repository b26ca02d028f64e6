// The plugin that `seat` gives to OpenCode, on either line. It decides nothing: it registers what the seat
// names, and forwards calls and events. protocol.go describes the messages.

import { connect } from "node:net";
import { createInterface } from "node:readline";

/**
 * @typedef {{namespace: string, name: string, description: string, schema: {properties?: object}}} Tool
 * @typedef {{hooks: {name: string, fields: string[]}[], events: string[], batched?: string[], tools: Tool[]}} Manifest
 * @typedef {{path: (string | number)[], value: unknown}} Edit
 * @typedef {(permission: string, pattern: string) => Promise<unknown>} Ask
 * @typedef {Record<string, (key: string, value?: unknown) => Promise<unknown>>} Storage
 */

/** How long a batched event may wait for another message to share a write with. */
const batchMilliseconds = 1;

/** The one connection of this process to its seat. */
class Link {
  #socket;
  #lastID = 0;
  #lastInstance = 0;
  #lastSerial = 0;
  #unsent = "";
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #flushTimer;
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
  #calls = new Map();
  /** @type {Map<number, Storage | undefined>} */
  #storages = new Map();
  /** @type {Map<number, Ask>} */
  #asks = new Map();

  /** @param {string} address @param {string} token */
  constructor(address, token) {
    const { hostname, port } = new URL(`tcp://${address}`);
    this.#socket = connect({ host: hostname, port: Number(port), noDelay: true });
    this.#socket.write(`${token}\n`);
    // A server without its seat would go on taking prompts that nobody accounts for.
    const end = () => {
      console.error("seat: the link to the seat is gone, so this server ends");
      process.exit(1);
    };
    this.#socket.on("error", end).on("close", end);
    createInterface({ input: this.#socket }).on("line", (line) => this.#receive(JSON.parse(line)));
  }

  /** Whatever waits goes first, so messages keep their order. @param {object} message */
  #send(message, mayWait = false) {
    this.#unsent += `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
    if (mayWait) this.#flushTimer ??= setTimeout(() => this.#flush(), batchMilliseconds);
    else this.#flush();
  }

  #flush() {
    clearTimeout(this.#flushTimer);
    this.#socket.write(this.#unsent);
    this.#flushTimer = undefined;
    this.#unsent = "";
  }

  /** @param {string} method @param {object} params @returns {Promise<any>} */
  #call(method, params) {
    const id = ++this.#lastID;
    this.#send({ id, method, params });
    return new Promise((resolve, reject) => this.#calls.set(id, { resolve, reject }));
  }

  /** @param {{id: number, method?: string, params?: any, result?: unknown, error?: {message: string}}} message */
  async #receive({ id, method, params, result, error }) {
    if (method === undefined) {
      const call = this.#calls.get(id);
      this.#calls.delete(id);
      return error ? call?.reject(new Error(error.message)) : call?.resolve(result);
    }
    try {
      this.#send({ id, result: (await (method === "ask" ? this.#ask(params) : this.#store(params))) ?? null });
    } catch (failure) {
      this.#send({ id, error: { code: -32000, message: messageOf(failure) } });
    }
  }

  /** @param {{instance: number, method: string, key: string, value?: unknown}} request */
  #store({ instance, method, key, value }) {
    const storage = this.#storages.get(instance);
    if (!storage) throw new Error("no plugin storage");
    return storage[method](key, value);
  }

  /** @param {{serial: number, permission: string, pattern: string}} request */
  async #ask({ serial, permission, pattern }) {
    const ask = this.#asks.get(serial);
    if (!ask) throw new Error("the tool call is over");
    await ask(permission, pattern);
  }

  /**
   * Announces a new instance, has `register` carry out the seat's manifest, and says how that went.
   * @template T
   * @param {{directory: string, worktree?: string, project?: string}} place
   * @param {Storage | undefined} storage
   * @param {(manifest: Manifest, forward: (event: {type: string}) => void, unload: () => Promise<void>) => Promise<T>} register
   */
  async load(place, storage, register) {
    const instance = ++this.#lastInstance;
    this.#storages.set(instance, storage);
    /** @type {Manifest} */
    const manifest = await this.#call("load", { instance, ...place, pid: process.pid, env: process.env });
    /** @param {{type: string}} event */
    const forward = (event) => {
      if (!manifest.events.includes(event.type)) return;
      this.#send({ method: "event", params: { instance, event } }, manifest.batched?.includes(event.type));
    };
    const unload = async () => {
      await this.#call("unload", { instance });
      this.#storages.delete(instance);
    };
    try {
      const registered = await register(manifest, forward, unload);
      this.#send({ method: "ready", params: { instance } });
      return registered;
    } catch (failure) {
      this.#send({ method: "ready", params: { instance, error: messageOf(failure) } });
      throw failure;
    }
  }

  /**
   * Forwards a hook call, and makes the seat's edits in place: the host keeps its own references.
   * @param {Manifest["hooks"][number]} hook @param {Record<string, any>} payload
   */
  async hook({ name, fields }, payload) {
    const sent = Object.fromEntries(fields.map((field) => [field, payload[field]]));
    /** @type {Edit[] | null} */
    const edits = await this.#call("hook", { name, payload: sent });
    for (const { path, value } of edits ?? []) {
      path.slice(0, -1).reduce((parent, step) => parent[step], payload)[path[path.length - 1]] = value;
    }
  }

  /**
   * @param {{name: string, session: string, callID: string, input: unknown}} call
   * @param {AbortSignal} signal @param {Ask} ask @returns {Promise<string>}
   */
  async tool(call, signal, ask) {
    signal.throwIfAborted();
    const serial = ++this.#lastSerial;
    const abort = () => this.#send({ method: "abort", params: { serial } });
    signal.addEventListener("abort", abort);
    this.#asks.set(serial, ask);
    try {
      return await this.#call("tool", { serial, ...call });
    } finally {
      signal.removeEventListener("abort", abort);
      this.#asks.delete(serial);
    }
  }
}

/** @param {unknown} failure */
const messageOf = (failure) => (failure instanceof Error ? failure.message : String(failure));

/** @param {Tool} tool */
const fullName = (tool) => `${tool.namespace}_${tool.name}`;

/**
 * OpenCode evaluates this module again for each directory and reload, so the link lives on globalThis.
 * There is none in an OpenCode that merely inherited the config, such as one that the agent starts.
 */
function sharedLink() {
  const shared = /** @type {{seatBridge?: Link}} */ (globalThis);
  const { SEAT_BRIDGE_ADDRESS: address, SEAT_BRIDGE_TOKEN: token } = process.env;
  if (!shared.seatBridge && address && token) {
    delete process.env.SEAT_BRIDGE_TOKEN;
    shared.seatBridge = new Link(address, token);
  }
  return shared.seatBridge;
}

/**
 * The entry of 1.x.
 * @param {import("@opencode-ai/plugin").PluginInput} input
 */
async function server({ directory, worktree, project }) {
  const link = sharedLink();
  if (!link) return {};
  return link.load({ directory, worktree, project: project.id }, undefined, async (manifest, forward, unload) => {
    const tools = new Map(manifest.tools.map((tool) => [fullName(tool), tool]));
    /** @type {Record<string, unknown>} */
    const hooks = {
      event: (/** @type {{event: {type: string}}} */ { event }) => forward(event),
      dispose: unload,
      tool: Object.fromEntries([...tools].map(([name, tool]) => [name, toolOfLine1(link, tool)])),
      // Left to itself, 1.x tells the model that every argument is required.
      "tool.definition": (/** @type {{toolID: string}} */ { toolID }, /** @type {{jsonSchema?: object}} */ output) => {
        const tool = tools.get(toolID);
        if (tool) output.jsonSchema = tool.schema;
      },
    };
    for (const hook of manifest.hooks) {
      hooks[hook.name] = (/** @type {object} */ input, /** @type {object} */ output) =>
        link.hook(hook, { input, output });
    }
    return hooks;
  });
}

/** @param {Link} link @param {Tool} tool */
function toolOfLine1(link, tool) {
  return {
    description: tool.description,
    args: tool.schema.properties ?? {},
    /** @param {unknown} input @param {import("@opencode-ai/plugin").ToolContext & {callID: string}} call */
    execute: (input, call) =>
      link.tool(
        { name: fullName(tool), session: call.sessionID, callID: call.callID, input },
        call.abort,
        (permission, pattern) => call.ask({ permission, patterns: [pattern], always: [pattern], metadata: {} }),
      ),
  };
}

/**
 * The entry of 2.x. Hooks are registered by names that arrive at run time, which its types cannot express.
 * @param {any} ctx
 */
async function setup(ctx) {
  const link = sharedLink();
  if (!link) return undefined;
  const { directory, project } = ctx.location;
  const place = { directory, worktree: project?.directory, project: project?.id };
  return link.load(place, ctx.storage, async (manifest, forward, unload) => {
    for (const hook of manifest.hooks) {
      const [domain, ...name] = hook.name.split(".");
      await ctx[domain].hook(name.join("."), (/** @type {object} */ payload) => link.hook(hook, payload));
    }
    await ctx.tool.transform((/** @type {any} */ editor) => {
      for (const name of new Set(manifest.tools.map((tool) => tool.namespace))) {
        editor.namespace({ name, description: `The ${name} tools` });
      }
      for (const tool of manifest.tools) editor.add(toolOfLine2(link, tool, ctx.permission));
    });
    const subscription = new AbortController();
    (async () => {
      for await (const event of ctx.event.subscribe({ signal: subscription.signal })) forward(event);
    })().catch((failure) => subscription.signal.aborted || console.error("seat: events stopped:", failure));
    return () => {
      subscription.abort();
      return unload();
    };
  });
}

/** @param {Link} link @param {Tool} tool @param {{assert: (request: object) => Promise<void>}} permissions */
function toolOfLine2(link, tool, permissions) {
  return {
    name: tool.name,
    description: tool.description,
    input: tool.schema,
    // Without codemode:false the tool is missing from the model's list.
    options: { namespace: tool.namespace, codemode: false },
    /**
     * @param {unknown} input
     * @param {{sessionID: string, agent: string, messageID: string, id: string, signal: AbortSignal}} call
     */
    execute: async (input, { sessionID, agent, messageID, id, signal }) => ({
      content: await link.tool(
        { name: fullName(tool), session: sessionID, callID: id, input },
        signal,
        (action, pattern) =>
          permissions.assert({
            sessionID,
            agent,
            action,
            resources: [pattern],
            source: { type: "tool", messageID, id },
          }),
      ),
    }),
  };
}

export default { id: "seat", server, setup };
