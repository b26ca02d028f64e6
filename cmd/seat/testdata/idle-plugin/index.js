// A plugin that hears what the bridge hears in a plain turn, and does nothing.
const nothing = async () => {};

export default {
  id: "idle",
  server: async () => ({
    event: nothing,
    "chat.message": nothing,
    "experimental.chat.system.transform": nothing,
    "tool.definition": nothing,
  }),
  async setup(ctx) {
    await ctx.session.hook("prompt", nothing);
    await ctx.session.hook("context", nothing);
    (async () => {
      for await (const _ of ctx.event.subscribe());
    })();
  },
};
