import { expect, test } from "bun:test";

test.each(["1.19.5", "2.2.5"])("the model can shout on OpenCode %s", async (version) => {
  const env = { PATH: process.env.PATH, FAKEOPENCODE_VERSION: version, FAKEOPENCODE_SCRIPT: "script.yaml" };
  env.OPENCODE_CONFIG_CONTENT = JSON.stringify({ plugin: [import.meta.dir] });
  const journal = await Bun.$`fakeopencode ask hi`.env(env).json();
  expect(journal.find(({ kind }) => kind === "tool")).toMatchObject({ name: "shout", text: "HELLO" });
});
