// Holds a conversation through the official 2.x client, and prints what it saw.
import { OpenCode } from "@opencode/client";

const client = OpenCode.make({
  baseUrl: process.argv[2],
  headers: { authorization: `Basic ${btoa(`opencode:${process.env.OPENCODE_SERVER_PASSWORD}`)}` },
});
const stream = client.event.subscribe()[Symbol.asyncIterator]();
async function until(type) {
  for (;;) {
    const { value } = await stream.next();
    if (value.type === type) return value.data;
  }
}
await until("server.connected");

const { id: sessionID } = await client.session.create({ title: "t" });

await client.session.prompt({ sessionID, text: "use a tool" });
console.log("answer:", (await until("session.text.ended")).text);
await until("session.execution.succeeded");

await client.session.prompt({ sessionID, text: "go on for ever" });
console.log("streaming:", (await until("session.text.delta")).delta);
await client.session.interrupt({ sessionID });
console.log("aborted:", (await until("session.execution.interrupted")).reason === "user");

const { data: messages } = await client.message.list({ sessionID });
const tool = messages.flatMap((message) => message.content ?? []).find((part) => part.type === "tool");
console.log("tool:", tool.state.status);
process.exit(0);
