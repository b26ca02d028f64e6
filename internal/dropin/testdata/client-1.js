// Holds a conversation through the official 1.x client, and prints what it saw.
import { createOpencodeClient } from "@opencode-ai/sdk/v2/client";

const client = createOpencodeClient({
  baseUrl: process.argv[2],
  headers: { authorization: `Basic ${btoa(`opencode:${process.env.OPENCODE_SERVER_PASSWORD}`)}` },
  throwOnError: true,
});
const { stream } = await client.event.subscribe();
async function until(type) {
  for (;;) {
    const { value } = await stream.next();
    if (value.type === type) return value.properties;
  }
}
await until("server.connected");

const sessionID = (await client.session.create({ title: "t" })).data.id;
const prompt = (text) => ({ sessionID, parts: [{ type: "text", text }] });

const { data: answer } = await client.session.prompt(prompt("use a tool"));
console.log("answer:", answer.parts.find((part) => part.type === "text").text);
await until("session.idle");

await client.session.promptAsync(prompt("go on for ever"));
console.log("streaming:", (await until("message.part.delta")).delta);
await client.session.abort({ sessionID });
console.log("aborted:", (await until("session.error")).error.name === "MessageAbortedError");

const { data: messages } = await client.session.messages({ sessionID });
const tool = messages.flatMap((message) => message.parts).find((part) => part.type === "tool");
console.log("tool:", tool.state.status);
process.exit(0);
