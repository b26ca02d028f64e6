// The stand-in client sends what the real SDK sends, and answers as it does.
import { afterAll, expect, test } from "bun:test";
import { createOpencodeClient } from "@opencode-ai/sdk/client";
import { standIn } from "../js/client.js";

const server = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  async fetch(request) {
    const url = new URL(request.url);
    if (url.pathname.endsWith("/event")) return new Response('data: {"n":1}\n\ndata: {"n":2}\n\n');
    if (url.pathname.endsWith("/empty")) return new Response(null, { status: 204 });
    if (url.pathname.endsWith("/missing")) return Response.json({ name: "NotFoundError", data: { message: "gone" } }, { status: 404 });
    const headers = ["authorization", "x-opencode-directory"].map((name) => request.headers.get(name));
    return Response.json([request.method, url.pathname, Object.fromEntries(url.searchParams), headers, await request.text()]);
  },
});
afterAll(() => server.stop(true));

const config = () => ({ baseUrl: server.url.origin, directory: "/a dir", headers: { Authorization: "Basic x" } });
const [ours, real] = [standIn(config()), createOpencodeClient(config())];
const methods = Object.entries(ours).flatMap(([domain, value]) =>
  typeof value === "function" ? [[domain]] : Object.keys(value).map((name) => [domain, name]),
);

async function outcome(client, [domain, name], options) {
  const result = await (name ? client[domain][name](options) : client[domain](options)).catch((error) => error.message);
  if (result?.stream) return Array.fromAsync(result.stream);
  return result?.response ? { ...result, request: result.request.method, response: result.response.status } : result;
}

test.each(methods.map((method) => [method]))("%s", async (method) => {
  const options = { path: { id: "a/b", messageID: "m", name: "n", permissionID: "p" }, query: { limit: 1 } };
  expect(await outcome(ours, method, options)).toEqual(await outcome(real, method, options));
});

test.each([
  { path: { id: "empty" } },
  { path: { id: "missing" } },
  { path: { id: "missing" }, throwOnError: true },
  { path: { id: "s" }, body: { title: "t" }, responseStyle: "data" },
])("session.update %j", async (options) => {
  expect(await outcome(ours, ["session", "update"], options)).toEqual(await outcome(real, ["session", "update"], options));
});
