// The 2.x tool `execute`, by which a model reaches the tools that are not offered to it directly.
import { messageOf } from "./link.js";
import { place } from "./scope.js";

const AsyncFunction = (async () => {}).constructor;

/** @param {import("./scope.js").Scope} scope @param {import("./catalog.js").Entries} entries */
export function codeMode(scope, entries) {
  const fn = scope.expose(async ({ Input: { code } }, { id }) => {
    /** @type {{tool: string, status: string, input: unknown}[]} */
    const toolCalls = [];
    const tools = {};
    for (const [tool, { definition }] of entries) {
      if (!definition || definition.options?.codemode === false) continue;
      const path = [definition.options?.namespace, definition.name].filter(Boolean).join(".");
      place(tools, path, async (input = {}) => {
        const call = { tool: path, status: "error", input };
        toolCalls.push(call);
        const { Output, Value } = await scope.call("invoke", { id, tool, input });
        call.status = "completed";
        return Value ?? Output;
      });
    }
    const output = await Promise.try(() => AsyncFunction("tools", code)(tools)).then(
      (value) => (typeof value === "string" ? value : JSON.stringify(value ?? null, null, 2)),
      messageOf,
    );
    return { output, value: { output, toolCalls, files: [] }, metadata: { toolCalls } };
  });
  const schema = { type: "object", properties: { code: { type: "string" } }, required: ["code"] };
  return { name: "execute", description: "Runs JavaScript that calls tools.NAME(input).", schema, unlisted: false, fn };
}
