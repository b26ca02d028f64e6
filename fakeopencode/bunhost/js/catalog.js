// The tools and commands of 2.x plugins. They are what the plugins' transforms make of the built-in
// ones, so every change runs the transforms of the directory again, and tells the fake the result.
import { codeMode, pathOf } from "./codemode.js";
import { decode, inputSchema } from "./schema.js";

/**
 * @typedef {import("./scope.js").Scope} Scope
 * @typedef {"tool" | "command"} Domain
 * @typedef {{scope: Scope, domain: Domain, edit: Function}} Transform
 * @typedef {Map<string, {scope?: Scope, definition: any}>} Entries a built-in tool has no scope until a plugin edits it
 */

export class Catalog {
  /** @type {Map<number, Catalog>} */
  static groups = new Map();

  /** @type {Set<Scope>} */
  scopes = new Set();
  /** @type {Transform[]} */
  transforms = [];
  /** @type {Entries} */
  tools = new Map();
  stale = true;
  batching = false;

  /** The catalog that a plugin shares with the others of its directory. @param {Scope} scope */
  static of(scope) {
    const { group } = scope.setup;
    const catalog = Catalog.groups.get(group) ?? new Catalog();
    Catalog.groups.set(group, catalog);
    catalog.scopes.add(scope);
    scope.unloaded.signal.addEventListener("abort", () => {
      catalog.scopes.delete(scope);
      if (catalog.scopes.size === 0) Catalog.groups.delete(group);
    });
    return catalog;
  }

  /** Holds changes back until setup has returned, or looks at them. @param {() => Promise<void>} setup */
  async batch(setup) {
    this.batching = true;
    await setup().finally(() => {
      this.batching = false;
    });
    this.flush();
  }

  /** @param {Scope} scope @param {Domain} domain */
  domain(scope, domain) {
    /** @param {Transform[]} transforms */
    const change = async (transforms) => {
      this.transforms = transforms.toSorted((a, b) => a.scope.setup.scope - b.scope.setup.scope);
      this.stale = true;
      if (!this.batching) this.flush();
      await scope.settle();
    };
    return {
      reload: () => change(this.transforms),
      transform: async (/** @type {Function} */ edit) => {
        const transform = { scope, domain, edit };
        await change([...this.transforms, transform]);
        return { dispose: () => change(this.transforms.filter((other) => other !== transform)) };
      },
    };
  }

  list() {
    this.flush();
    return toolEditor(this.tools, undefined).list();
  }

  flush() {
    if (!this.stale) return;
    this.stale = false;
    /** @type {Entries} */
    const commands = new Map();
    const [first] = this.scopes;
    const builtins = first?.setup.project.Tools.filter((name) => name !== "execute") ?? [];
    this.tools = new Map(builtins.map((name) => [name, { definition: builtin(name) }]));
    for (const { scope, domain, edit } of this.transforms.filter(({ scope }) => this.scopes.has(scope))) {
      const add = (/** @type {any} */ definition) => commands.set(definition.name, { scope, definition });
      scope.transform(domain, () => edit(domain === "tool" ? toolEditor(this.tools, scope) : { add }));
    }
    for (const scope of this.scopes) {
      const own = (/** @type {Entries} */ entries) => [...entries].filter(([, entry]) => entry.scope === scope);
      const tools = own(this.tools).map(([id, { definition }]) => tool(scope, id, definition));
      scope.notify("tools", { tools: scope === first ? [...tools, codeMode(scope, this.tools)] : tools });
      scope.notify("commands", { commands: own(commands).map(([, { definition }]) => command(scope, definition)) });
    }
  }
}

/** @param {Entries} tools @param {any} scope the plugin that edits */
function toolEditor(tools, scope) {
  const get = (/** @type {string} */ id) =>
    tools.get(id)?.definition ? { ...tools.get(id)?.definition, id } : undefined;
  return {
    list: () => [...tools.keys()].flatMap((id) => get(id) ?? []),
    get,
    namespace() {},
    add(/** @type {any} */ definition) {
      const id = [definition.options?.namespace, definition.name].filter(Boolean).join("_");
      tools.set(id.replace(/[^\w-]/g, "_"), { scope, definition });
    },
    update(/** @type {string} */ id, /** @type {Function} */ update) {
      const entry = tools.get(id);
      if (!entry?.definition) return;
      entry.scope ??= scope;
      entry.definition = { ...entry.definition };
      update(entry.definition);
    },
    remove(/** @type {string} */ id) {
      if (tools.has(id)) tools.set(id, { scope, definition: undefined });
    },
  };
}

async function runBuiltin() {
  throw new Error("fakeopencode does not model a plugin's call of a built-in tool");
}

/** @param {string} name */
const builtin = (name) => ({ name, description: "", input: {}, options: { codemode: false }, execute: runBuiltin });

/** @param {Scope} scope @param {string} name @param {any} definition */
function tool(scope, name, definition) {
  if (!definition) return { name, unlisted: true };
  const fn = scope.expose(async ({ Input, Session, Message, ID, Agent }, { id, signal }) => {
    const progress = async (/** @type {object} */ metadata) => scope.notify("progress", { id, metadata });
    const context = { sessionID: Session, agent: Agent, messageID: Message, id: ID, progress, signal };
    return toolResult(definition, await definition.execute(await decode(definition.input, Input), context));
  });
  const schema = scope.schemaOf(name, () => inputSchema(definition.input));
  const { description, options, execute } = definition;
  const unlisted = options?.codemode !== false;
  return { name, description, schema, unlisted, path: pathOf(definition), fn: execute === runBuiltin ? null : fn };
}

/** What a tool returned is not a result. */
class MalformedResult extends Error {
  name = "MalformedResult";
}

/** @param {any} definition @param {any} result */
function toolResult(definition, result) {
  if (Object(result) !== result) throw new MalformedResult(`s is not an Object. (evaluating '"output"in s')`);
  const declared = definition.output !== undefined;
  if (!declared && "output" in result)
    throw new MalformedResult("Tool result declared output without an output schema");
  if (declared && !("output" in result)) throw new Error("Tool did not return its declared output");
  const shown = typeof result.output === "string" ? result.output : String(JSON.stringify(result.output));
  const content = result.content ?? shown;
  const output = Array.isArray(content) ? content.flatMap((part) => part.text ?? []).join("\n") : content;
  return { output, value: result.output, metadata: result.metadata };
}

/** @param {Scope} scope @param {any} definition */
function command(scope, definition) {
  const fn = scope.expose(async ({ Session, Text }) => {
    await definition.execute({ sessionID: Session, prompt: { text: Text }, delivery: "steer" });
  });
  return { name: definition.name, description: definition.description, fn };
}
