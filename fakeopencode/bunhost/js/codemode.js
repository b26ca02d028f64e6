// The 2.x tool `execute`, by which a model reaches the tools that are not offered to it directly.
import { messageOf } from "./link.js";
import { place } from "./scope.js";

const AsyncFunction = (async () => {}).constructor;

/** @param {any} definition */
export const pathOf = (definition) => [definition.options?.namespace, definition.name].filter(Boolean).join(".");

/** @param {import("./scope.js").Scope} scope @param {import("./catalog.js").Entries} entries */
export function codeMode(scope, entries) {
  const fn = scope.expose(async ({ Input: { code } }, { id }) => {
    /** @type {{tool: string, status: string, input: unknown}[]} */
    const toolCalls = [];
    const tools = {};
    for (const [tool, { definition }] of entries) {
      if (!definition || definition.options?.codemode === false) continue;
      const path = pathOf(definition);
      place(tools, path, async (input = {}) => {
        const call = { tool: path, status: "running", input: Object.keys(input).length > 0 ? input : undefined };
        toolCalls.push(call);
        scope.notify("progress", { id, metadata: { toolCalls } });
        call.status = "error";
        const { Output, Value } = await scope.call("invoke", { id, tool, input });
        call.status = "completed";
        return Value ?? Output;
      });
    }
    const { output, error } = await Promise.try(() => AsyncFunction("tools", code)(tools)).then(
      (value) => ({
        output: typeof value === "string" ? value : JSON.stringify(value ?? null, null, 2),
        error: undefined,
      }),
      (thrown) => ({ output: messageOf(thrown), error: true }),
    );
    return { output, value: { output, toolCalls, files: [], error }, metadata: { toolCalls, error } };
  });
  const schema = { type: "object", properties: { code: { type: "string" } }, required: ["code"] };
  return { name: "execute", description: "Runs JavaScript that calls tools.NAME(input).", schema, unlisted: false, fn };
}
