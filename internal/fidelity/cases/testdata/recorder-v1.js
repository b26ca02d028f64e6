// Writes down what a 1.x plugin sees, and edits what it can.
import { appendFileSync, existsSync } from "node:fs";

const record = (what, value) => appendFileSync(process.env.PLUGIN_LOG, `${JSON.stringify({ what, value })}\n`);
const AsyncFunction = (async () => {}).constructor;
const turnEvents = ["session.created", "session.status", "session.idle", "session.error", "server.instance.disposed"];
let last = "";

record("evaluated");

const edits = {
  "chat.message"(_, output) {
    last = output.parts[0].text;
    if (last === "refuse") throw new Error("refused by the plugin");
    if (last === "edit") output.parts[0].text = "edited";
    if (last === "assign") output.parts = [{ ...output.parts[0], text: "assigned" }];
  },
  "experimental.chat.messages.transform"(_, output) {
    if (last === "edit") output.messages.at(-1).parts[0].text += " for the model";
    if (last === "assign") output.messages = [];
  },
  async "experimental.chat.system.transform"(_, output) {
    // The error must not get into the message's first event, which OpenCode encodes late.
    while (last === "break" && !existsSync(`${process.env.PLUGIN_LOG}.seen`)) await Bun.sleep(10);
    if (last === "break") throw new Error("broken by the plugin");
    if (last === "assign") output.system = [...output.system, "MARK_ASSIGNED"];
    else output.system.push("MARK_PUSHED");
  },
  "experimental.text.complete"(_, output) {
    if (last === "edit") output.text += " (checked)";
  },
  "tool.execute.before"(_, output) {
    if (output.args.text === "deny") throw new Error("denied by the plugin");
    if (last === "edit") output.args.text = "edited";
    if (last === "assign") output.args = { text: "assigned" };
  },
  "tool.execute.after"(_, output) {
    if (last === "edit") output.output += " (seen)";
  },
  "shell.env"(_, output) {
    output.env.FROM_PLUGIN = "yes";
  },
  "command.execute.before"(_, output) {
    output.parts[0].text += "!";
  },
  "chat.params"() {},
  "chat.headers"() {},
  "permission.ask"() {},
};

// The built-in prompt is OpenCode's own text, and a summary is written at no fixed time.
const comparable = (value) =>
  JSON.parse(JSON.stringify(value, (key, inner) => (key === "summary" ? undefined : key === "system" && Array.isArray(inner) ? inner.map((text) => typeof text) : inner)));

async function server(input, options) {
  const { directory, worktree, project, serverUrl } = input;
  record("factory", { keys: Object.keys(input), directory, worktree, project, serverUrl, options });
  const hooks = Object.entries(edits).map(([name, edit]) => [
    name,
    async (input, output) => {
      record(name, comparable({ input, output }));
      await edit(input, output);
    },
  ]);
  return {
    ...Object.fromEntries(hooks),
    async config(config) {
      record("config", config.model);
      config.command.greet = { template: "greet $ARGUMENTS", description: "from the plugin" };
      config.agent.helper = { mode: "subagent", description: "from the plugin", prompt: "MARK_HELPER" };
    },
    async event({ event }) {
      if (turnEvents.includes(event.type)) record("event", { keys: Object.keys(event), type: event.type, session: event.properties.sessionID, status: event.properties.status });
    },
    async "tool.definition"({ toolID }, output) {
      if (toolID !== "echo") return;
      record("tool.definition", { description: output.description, jsonSchema: output.jsonSchema });
      output.description += " MARK_DEFINITION";
    },
    dispose: async () => record("dispose"),
    tool: {
      echo: {
        description: "Echoes.",
        args: { text: { type: "string" } },
        async execute(args, { sessionID, messageID, callID, agent, directory, worktree, abort, ask }) {
          record("execute", { args, sessionID, messageID, callID, agent, directory, worktree, aborted: abort.aborted });
          if (args.text === "throw") throw new Error("thrown by the tool");
          if (args.text === "ask") await ask({ permission: "echo", patterns: ["ask"], always: ["*"], metadata: { why: "test" } });
          return args.text === "object" ? { output: "out", title: "titled", metadata: { n: 1 } } : `echo: ${args.text}`;
        },
      },
      evaluate: {
        description: "Runs code with the plugin's input.",
        args: { code: { type: "string" } },
        execute: async ({ code }, { sessionID }) => JSON.stringify(await AsyncFunction("input", "id", code)(input, sessionID)),
      },
    },
  };
}

export default { id: "recorder", server };
