// Writes down what a 2.x plugin sees, and edits what it can.
import { appendFileSync } from "node:fs";
import { Plugin } from "@opencode/plugin";

const record = (what, value) => appendFileSync(process.env.PLUGIN_LOG, `${JSON.stringify({ what, value })}\n`);
const AsyncFunction = (async () => {}).constructor;
let last = "";

record("evaluated");

const edits = {
  "session.prompt"(event) {
    last = event.prompt.text;
    if (last === "refuse") throw new Error("refused by the plugin");
    if (last === "edit") event.prompt.text = "edited";
  },
  "session.context"(event) {
    if (last === "break") throw new Error("broken by the plugin");
    event.system.push({ type: "text", text: "MARK_PUSHED" });
    if (last !== "edit") return;
    event.messages[0].content[0].text += " for the model";
    delete event.tools.evaluate;
  },
  "session.model.request"() {},
  "session.http.request"() {},
  "session.http.response"() {},
  "session.experimental.idle"() {},
  "session.retry"(event) {
    event.decision = { retry: false };
  },
  "tool.execute.before"(event) {
    if (event.input.text === "deny") throw new Error("denied by the plugin");
    if (event.input.text === "redirect") Object.assign(event, { tool: "evaluate", input: { code: "return 1" } });
    if (last === "edit") event.input = { text: "edited" };
  },
  "tool.execute.after"(event) {
    if (last === "edit") event.result = { ...event.result, content: [{ type: "text", text: "replaced" }] };
  },
  "shell.create.before"(event) {
    event.env.FROM_PLUGIN = "yes";
  },
  "permission.evaluate"(event) {
    if (event.resources[0] === "echo denied") event.effect = "deny";
  },
};

// The built-in prompt and tools are OpenCode's own text, and the environment is the machine's.
function comparable(key, value) {
  if (value instanceof Request) return `${value.method} ${value.url}`;
  if (value instanceof Response) return value.status;
  if (value instanceof Error && key === "error" && !value._tag) return `Error: ${value.message}`;
  if (key === "system") return [...new Set(value.map((part) => part.type))];
  if (key === "tools") return { ns_echo: value.ns_echo, hidden: value.hidden, shell: Object.keys(value.shell) };
  if (key === "delay") return typeof value; // it has jitter
  return key === "env" ? typeof value.PATH : value;
}

const results = {
  string: "bare",
  output: { output: 1 },
  parts: { content: [{ type: "text", text: "part" }] },
  empty: { content: "" },
  nothing: {},
};

function addTools(editor, ctx) {
  const properties = { list: { type: "array", items: { type: "boolean" } }, n: { type: "integer" }, text: { type: "string" } };
  const input = { type: "object", properties, required: ["text"], additionalProperties: false };
  async function execute(args, { signal, progress, ...context }) {
    record("execute", { args, context, aborted: signal.aborted });
    if (args.text === "throw") throw new Error("thrown by the tool");
    if (args.text === "ask") {
      const source = { type: "tool", messageID: context.messageID, id: context.id };
      await ctx.permission.assert({ sessionID: context.sessionID, action: "echo", resources: ["ask"], source }).catch((error) => {
        record("refused", [error.name, error.message]);
        throw error;
      });
    }
    if (args.text === "progress") await progress({ done: 1 });
    return results[args.text] ?? { content: `echo: ${args.text}`, metadata: { n: 1 } };
  }
  editor.namespace({ name: "ns", description: "A namespace." });
  editor.add({ name: "echo", description: "Echoes. MARK_TOOL", options: { namespace: "ns", codemode: false }, input, execute });
  editor.add({ name: "hidden", description: "Echoes in code mode.", input, execute });
  editor.add({
    name: "evaluate",
    description: "Runs code with the plugin's context.",
    options: { codemode: false },
    input: { type: "object", properties: { code: { type: "string" } } },
    async execute({ code }, { sessionID }) {
      const outcome = await AsyncFunction("ctx", "sessionID", code)(ctx, sessionID).catch((error) => ({ threw: error.name }));
      return { content: JSON.stringify(outcome) ?? "undefined" };
    },
  });
}

async function follow(events) {
  for await (const event of events) {
    if (/^session\.(created|execution|inbox)/.test(event.type)) record("event", { ...event, session: event.data.sessionID });
  }
}

export default Plugin.define({
  id: "recorder",
  async setup(ctx) {
    record("setup", { keys: Object.keys(ctx).sort(), app: ctx.app, location: ctx.location, options: ctx.options });
    for (const [name, edit] of Object.entries(edits)) {
      const [domain, ...hook] = name.split(".");
      await ctx[domain].hook(hook.join("."), (event) => {
        record(name, JSON.parse(JSON.stringify(event, comparable)));
        edit(event);
      });
    }
    await ctx.tool.transform((editor) => addTools(editor, ctx));
    await ctx.command.transform((editor) =>
      editor.add({ name: "greet", description: "from the plugin", execute: async (input) => record("command", input) }),
    );
    await ctx.agent.transform((editor) =>
      editor.update("helper", (agent) => Object.assign(agent, { description: "from the plugin", system: "MARK_HELPER" })),
    );
    follow(ctx.event.subscribe());
    return () => record("cleanup");
  },
});
