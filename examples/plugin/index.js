const text = { type: "string" };
const shout = (/** @type {{text: string}} */ args) => args.text.toUpperCase();

export default {
  id: "shout",
  // OpenCode 1.x calls server.
  server: async () => ({ tool: { shout: { description: "Shouts.", args: { text }, execute: shout } } }),
  // OpenCode 2.x calls setup.
  async setup(/** @type {import("@opencode/plugin").Plugin.Context} */ ctx) {
    const input = { type: "object", properties: { text } };
    const execute = async (/** @type {any} */ args) => ({ content: shout(args) });
    await ctx.tool.transform((tools) =>
      tools.add({ name: "shout", description: "Shouts.", input, options: { codemode: false }, execute }),
    );
  },
};
