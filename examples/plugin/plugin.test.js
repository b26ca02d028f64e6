import { expect, test } from "bun:test";

test.each(["1.19.5", "2.2.5"])("the model can shout on OpenCode %s", async (version) => {
  const env = { PATH: process.env.PATH, FAKEOPENCODE_VERSION: version, FAKEOPENCODE_SCRIPT: "script.yaml" };
  env.OPENCODE_CONFIG_CONTENT = JSON.stringify({ plugin: [import.meta.dir] });
  env.OPENCODE_SERVER_PASSWORD = "pw";
  await using server = Bun.spawn(["fakeopencode", "serve", "--port", "0"], { env });
  const [url] = new TextDecoder().decode((await server.stdout.getReader().read()).value).match(/http:\S+/);
  const headers = { authorization: `Basic ${btoa("opencode:pw")}`, "content-type": "application/json" };
  const post = (path, body = {}) => fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) });

  if (version < "2") {
    const { id } = await (await post("/session")).json();
    await post(`/session/${id}/message`, { parts: [{ type: "text", text: "hi" }] });
  } else {
    const { id } = (await (await post("/api/session")).json()).data;
    await post(`/api/session/${id}/prompt`, { text: "hi" });
    await post(`/api/experimental/session/${id}/wait`);
  }
  const journal = await (await fetch(`${url}/_fake/journal`, { headers })).json();
  expect(journal.find(({ kind }) => kind === "tool")).toMatchObject({ name: "shout", text: "HELLO" });
});
