// JSON-RPC with the fake, one message a line. Standard input and output stay the plugins' own.
import { writeSync } from "node:fs";

const fromFake = 3;
const toFake = 4;

/** @type {Map<string, PromiseWithResolvers<any>>} */
const unanswered = new Map();
let lastID = 0;

/** Writes at once, so that nothing is lost when a plugin ends the process. @param {object} message */
function send(message) {
  const bytes = Buffer.from(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  for (let sent = 0; sent < bytes.length; ) sent += writeSync(toFake, bytes, sent);
}

/** The fake handles a notification before anything that is sent after it. @type {(method: string, params: object) => void} */
export const notify = (method, params) => send({ method, params });

/** @type {(method: string, params: object) => Promise<any>} */
export async function call(method, params) {
  const id = `js${++lastID}`;
  const answer = Promise.withResolvers();
  send({ id, method, params });
  unanswered.set(id, answer);
  return answer.promise;
}

/** @param {any} error */
export const messageOf = (error) => String(error?.message ?? error);

/** @param {(params: any) => unknown} handler @param {{id?: number, params: unknown}} request */
async function answer(handler, { id, params }) {
  try {
    const result = await handler(params);
    if (id !== undefined) send({ id, result: result ?? null });
  } catch (/** @type {any} */ error) {
    if (id === undefined) return console.error(error);
    const data = { stack: String(error?.stack ?? error), name: String(error?.name) };
    send({ id, error: { code: 1, message: messageOf(error), data } });
  }
}

/** Answers the fake until it closes the link. @param {Record<string, (params: any) => unknown>} handlers */
export async function serve(handlers) {
  const decoder = new TextDecoder();
  let partial = "";
  for await (const chunk of Bun.file(fromFake).stream()) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) {
      const message = JSON.parse(line);
      const waiter = unanswered.get(message.id);
      unanswered.delete(message.id);
      if (message.method) answer(handlers[message.method], message);
      else if (message.error) waiter?.reject(Object.assign(new Error(message.error.message), message.error.data));
      else waiter?.resolve(message.result);
      // Let a plugin's event loop see an event before the hook that follows it.
      if (message.method === "event") await new Promise(setImmediate);
    }
  }
}
