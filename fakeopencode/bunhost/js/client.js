// The `client` of a 1.x plugin: the real SDK where it is installed, else a stand-in that sends the same requests.
import { find } from "./packages.js";
import { place } from "./scope.js";

/** @param {import("./scope.js").Scope} scope */
export function createClient(scope) {
  const { ServerURL, Directory } = scope.setup.project;
  const { OPENCODE_SERVER_USERNAME: user = "opencode", OPENCODE_SERVER_PASSWORD: password } = process.env;
  /** @type {Record<string, string>} */
  const headers = password ? { Authorization: `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}` } : {};
  const config = { baseUrl: ServerURL, directory: Directory, headers };
  const sdk = find("@opencode-ai/sdk");
  return sdk ? require(`${sdk}/dist/client.js`).createOpencodeClient(config) : standIn(config);
}

/** Each domain's methods, as "name METHOD path". SSE is a GET that answers with a stream of events. */
const methods = {
  global: "event SSE /global/event",
  event: "subscribe SSE /event",
  app: "log POST /log, agents GET /agent",
  project: "list GET /project, current GET /project/current",
  config: "get GET /config, update PATCH /config, providers GET /config/providers",
  tool: "ids GET /experimental/tool/ids, list GET /experimental/tool",
  instance: "dispose POST /instance/dispose",
  path: "get GET /path",
  vcs: "get GET /vcs",
  command: "list GET /command",
  provider: "list GET /provider, auth GET /provider/auth",
  find: "text GET /find, files GET /find/file, symbols GET /find/symbol",
  file: "list GET /file, read GET /file/content, status GET /file/status",
  mcp: "status GET /mcp, add POST /mcp, connect POST /mcp/{name}/connect, disconnect POST /mcp/{name}/disconnect",
  lsp: "status GET /lsp",
  formatter: "status GET /formatter",
  auth: "set PUT /auth/{id}",
  pty: "list GET /pty, create POST /pty, get GET /pty/{id}, update PUT /pty/{id}, remove DELETE /pty/{id}",
  session: `list GET /session, create POST /session, status GET /session/status, get GET /session/{id},
    update PATCH /session/{id}, delete DELETE /session/{id}, children GET /session/{id}/children,
    todo GET /session/{id}/todo, init POST /session/{id}/init, fork POST /session/{id}/fork,
    abort POST /session/{id}/abort, share POST /session/{id}/share, unshare DELETE /session/{id}/share,
    diff GET /session/{id}/diff, summarize POST /session/{id}/summarize, messages GET /session/{id}/message,
    message GET /session/{id}/message/{messageID}, prompt POST /session/{id}/message,
    promptAsync POST /session/{id}/prompt_async, command POST /session/{id}/command, shell POST /session/{id}/shell,
    revert POST /session/{id}/revert, unrevert POST /session/{id}/unrevert`,
  tui: `appendPrompt POST /tui/append-prompt, submitPrompt POST /tui/submit-prompt, clearPrompt POST /tui/clear-prompt,
    openHelp POST /tui/open-help, openSessions POST /tui/open-sessions, openThemes POST /tui/open-themes,
    openModels POST /tui/open-models, executeCommand POST /tui/execute-command, showToast POST /tui/show-toast,
    publish POST /tui/publish`,
  "": "postSessionIdPermissionsPermissionId POST /session/{id}/permissions/{permissionID}",
};

/**
 * @typedef {{baseUrl: string, directory: string, headers: Record<string, string>}} Config
 * @typedef {object} Options
 * @property {Record<string, string>} [path]
 * @property {Record<string, unknown>} [query]
 * @property {unknown} [body]
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 * @property {boolean} [throwOnError]
 * @property {"data" | "fields"} [responseStyle]
 */

/** @param {Config} config */
export function standIn(config) {
  const client = {};
  for (const [domain, list] of Object.entries(methods)) {
    for (const [name, method, path] of list.split(/,\s+/).map((entry) => entry.split(" "))) {
      place(client, domain ? `${domain}.${name}` : name, async (/** @type {Options} */ options = {}) => {
        const request = build(config, method === "SSE" ? "GET" : method, path, options);
        return method === "SSE" ? { stream: events(request) } : exchange(request, options);
      });
    }
  }
  return client;
}

/** @param {Config} config @param {string} method @param {string} path @param {Options} options */
function build(config, method, path, options) {
  const filled = path.replace(/\{(\w+)\}/g, (blank, key) =>
    options.path?.[key] ? encodeURIComponent(options.path[key]) : blank,
  );
  const url = new URL(filled, config.baseUrl);
  const query = { ...(method === "GET" && { directory: config.directory }), ...options.query };
  for (const [key, value] of Object.entries(query)) if (value != null) url.searchParams.set(key, String(value));
  const body = JSON.stringify(options.body);
  const headers = {
    ...config.headers,
    ...(method !== "GET" && { "x-opencode-directory": encodeURIComponent(config.directory) }),
    ...(body && { "Content-Type": "application/json" }),
    ...options.headers,
  };
  return new Request(url.href, { method, headers, body, signal: options.signal });
}

/** @param {Request} request @param {Options} options */
async function exchange(request, { throwOnError, responseStyle }) {
  const response = await fetch(request);
  const text = await response.text();
  const body = text && response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : text || {};
  if (response.ok) return responseStyle === "data" ? body : { data: body, request, response };
  if (throwOnError) {
    const message =
      body.data?.message ?? body.message ?? body.name ?? `${request.method} ${request.url}: ${response.status}`;
    throw new Error(message, { cause: { body, status: response.status } });
  }
  return responseStyle === "data" ? undefined : { error: body, request, response };
}

/** @param {Request} request */
async function* events(request) {
  let partial = "";
  for await (const text of (await fetch(request)).body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = (partial + text).split("\n");
    partial = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
  }
}
