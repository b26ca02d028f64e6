// Plugins by the rules of OpenCode 1.x.
import { createClient } from "./client.js";
import { argumentsSchema } from "./schema.js";

/** @typedef {import("./scope.js").Scope} Scope */

/** The outputs that the server holds on to: a hook can edit them in place, but assigning a new one does nothing. */
const heldOutputs = new Map([
  ["chat.message", ["message", "parts"]],
  ["command.execute.before", ["parts"]],
  ["experimental.chat.messages.transform", ["messages"]],
  ["experimental.chat.system.transform", ["system"]],
  ["tool.execute.before", ["args"]],
]);

/** @param {any} module */
export const idOf = (module) => (typeof module.default?.id === "string" ? module.default.id : "");

/** The functions that make a module's hooks. @param {any} module @param {string} spec @returns {Function[]} */
function factories(module, spec) {
  const main = module.default;
  if (typeof main !== "object" || main === null || !["id", "server", "tui"].some((key) => key in main)) {
    return [...new Set(Object.values(module))].map((value) => {
      const factory = typeof value === "function" ? value : value?.server;
      if (typeof factory !== "function") throw new TypeError("Plugin export is not a function");
      return factory;
    });
  }
  const { id, server, tui } = main;
  /** @type {[boolean, string][]} */
  const faults = [
    [server !== undefined && typeof server !== "function", `Plugin ${spec} has invalid server export`],
    [tui !== undefined && typeof tui !== "function", `Plugin ${spec} has invalid tui export`],
    [!!server && !!tui, `Plugin ${spec} must default export either server() or tui(), not both`],
    [!server, `Plugin ${spec} must default export an object with server()`],
    [id !== undefined && typeof id !== "string", `Plugin ${spec} has invalid id type ${typeof id}`],
    [typeof id === "string" && !id.trim(), `Plugin ${spec} has an empty id`],
    [id === undefined && /^(\.|\/|file:)/.test(spec), `Path plugin ${spec} must export id`],
  ];
  for (const [found, message] of faults) if (found) throw new TypeError(message);
  return [server];
}

/** @param {Scope} scope @param {any} module */
export async function setUp(scope, module) {
  const { spec, options, project } = scope.setup;
  const time = { created: Date.now(), updated: Date.now() };
  /** @type {object | undefined} */
  let client;
  const input = {
    get client() {
      client ??= createClient(scope);
      return client;
    },
    project: {
      id: project.ID,
      worktree: project.Worktree,
      vcs: project.Worktree === "/" ? undefined : "git",
      sandboxes: [],
      time,
    },
    worktree: project.Worktree,
    directory: project.Directory,
    experimental_workspace: { register() {} },
    serverUrl: new URL(project.ServerURL),
    $: Bun.$,
  };
  const tools = [];
  for (const factory of factories(module, spec)) {
    const hooks = (await factory(input, options)) ?? {};
    register(scope, hooks);
    for (const [name, definition] of Object.entries(hooks.tool ?? {})) tools.push(tool(scope, name, definition));
  }
  scope.notify("tools", { tools });
}

/** @param {Scope} scope @param {Record<string, any>} hooks */
function register(scope, hooks) {
  for (const [name, hook] of Object.entries(hooks)) {
    if (typeof hook !== "function") continue;
    if (name === "event") scope.listen((event) => hooks.event({ event }));
    else if (name === "dispose") scope.cleanups.push(() => hooks.dispose());
    else {
      scope.hook(name, async ({ input, output }) => {
        const held = Object.fromEntries((heldOutputs.get(name) ?? []).map((key) => [key, output[key]]));
        await (name === "config" ? hooks.config(output) : hook(input, output));
        return { input, output: Object.assign(output, held) };
      });
    }
  }
}

/** @param {Scope} scope @param {string} name @param {any} definition */
function tool(scope, name, definition) {
  const { Directory: directory, Worktree: worktree } = scope.setup.project;
  const fn = scope.expose(async ({ Input, Session, Message, ID, Agent }, { id, signal }) => {
    const result = await definition.execute(Input, {
      sessionID: Session,
      messageID: Message,
      callID: ID,
      agent: Agent,
      directory,
      worktree,
      abort: signal,
      metadata: (/** @type {object} */ update) => scope.notify("progress", { id, ...update }),
      ask: (/** @type {object} */ request) => scope.call("ask", { id, request }),
    });
    if (typeof result === "string") return { output: result };
    if (typeof result?.output !== "string") throw new TypeError("A tool must return a string or { output: string }");
    return { output: result.output, title: result.title, metadata: result.metadata };
  });
  const schema = scope.schemaOf(name, () => argumentsSchema(definition.args ?? {}));
  return { name, description: definition.description, schema, fn };
}
