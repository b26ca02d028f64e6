// The real server carries packages that plugins lean on. The fake carries none: it uses the copies
// that the plugin or the project has installed, and has Bun fetch a missing one into a cache.
import { existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

/** The versions that are fetched. @type {Record<string, string>} */
const versions = { effect: "4.1.0", "@opencode/plugin": "2.5.1", zod: "4.1.8" };

/** @type {Set<string>} */
const roots = new Set();

/** @param {string[]} folders */
export function searchFrom(folders) {
  for (const folder of folders) roots.add(folder);
}

/** @param {string} name @param {string} folder @returns {string | undefined} */
function findAbove(name, folder) {
  const candidate = join(folder, "node_modules", name);
  if (existsSync(join(candidate, "package.json"))) return realpathSync(candidate);
  return dirname(folder) === folder ? undefined : findAbove(name, dirname(folder));
}

/** The folder of an installed package, preferably the copy that OpenCode's plugin package uses. @param {string} name */
export function find(name) {
  const first = (/** @type {string} */ wanted, /** @type {string[]} */ folders) =>
    folders
      .values()
      .map((folder) => findAbove(wanted, folder))
      .find(Boolean);
  const dependents = ["@opencode/plugin", "@opencode-ai/plugin"].flatMap(
    (dependent) => first(dependent, [...roots]) ?? [],
  );
  return first(name, [...dependents, ...roots]);
}

/** Fetches a package into the cache, once, and never runs its install scripts. @param {string} name @param {string} version */
function install(name, version) {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "fakeopencode");
  const spec = `${name}@${version}`;
  const home = join(cache, encodeURIComponent(spec));
  if (!existsSync(home)) {
    console.error(`fakeopencode: fetching ${spec} into ${cache}`);
    mkdirSync(cache, { recursive: true });
    const cwd = mkdtempSync(join(cache, "partial-"));
    try {
      writeFileSync(join(cwd, "package.json"), "{}");
      const offline = process.env.npm_config_offline === "true" ? ["--offline"] : [];
      const bun = Bun.spawnSync([process.execPath, "add", "--ignore-scripts", ...offline, "--", spec], { cwd });
      if (!bun.success)
        throw new Error(
          `${name} is not installed beside the plugin (bun add -d ${spec}), and fetching it failed: ${bun.stderr}`,
        );
      renameSync(cwd, home);
    } catch (error) {
      if (!existsSync(home)) throw error; // else another server was quicker
    } finally {
      rmSync(cwd, { recursive: true, force: true });
    }
  }
  roots.add(home);
  return realpathSync(join(home, "node_modules", name));
}

/** The folder of a plugin that the config names as a package. @param {string} name @param {string} version */
export function locate(name, version) {
  const folder = find(name);
  const fits =
    folder &&
    (!version || version === "latest" || Bun.semver.satisfies(require(`${folder}/package.json`).version, version));
  return fits ? folder : install(name, version || "latest");
}

/** One copy of each serves the whole process. @type {Record<string, string>} */
const provided = {};
/** A fetch that failed is not tried again for each tool. @type {Record<string, unknown>} */
const failures = {};

/** The file of a module of one of the packages in `versions`. @param {string} specifier */
function provide(specifier) {
  const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
  if (name in failures) throw failures[name];
  try {
    provided[name] ??= find(name) ?? install(name, versions[name]);
  } catch (error) {
    failures[name] = error;
    throw error;
  }
  return Bun.resolveSync(specifier, provided[name]);
}

/** @param {string} specifier @returns {any} */
export const load = (specifier) => require(provide(specifier));

const schemas = `Agent Artifact Command Connection Credential Integration Location Mcp Model PersistentPty Provider
  Reference Rpc Skill Vcs WebSearch Worktree`.split(/\s+/);

/**
 * An index of `@opencode/plugin`. Most plugins want only `Plugin.define`, which returns its argument,
 * so the real one is loaded when another export is first used.
 * @param {string} real
 */
function pluginIndex(real) {
  const lazy = schemas.map((name) => [name, new Proxy({}, { get: (_, key) => load(real)[name][key] })]);
  return { ...Object.fromEntries(lazy), Plugin: { define: (/** @type {unknown} */ plugin) => plugin } };
}

/** Lets every 2.x plugin import `@opencode/plugin` and `effect`, as it can in the real server. */
export function provideRuntime() {
  /** @type {Record<string, string>} */
  const indexes = {
    "@opencode/plugin": "@opencode/plugin/promise/index",
    "@opencode/plugin/effect": "@opencode/plugin/effect/index",
  };
  Bun.plugin({
    name: "opencode-runtime",
    setup(build) {
      for (const [specifier, real] of Object.entries(indexes)) {
        build.module(specifier, () => ({ loader: "object", exports: pluginIndex(real) }));
      }
      build.onResolve({ filter: /^(effect|@opencode\/plugin)(\/|$)/ }, ({ path, importer }) => {
        const own = /\/node_modules\/(effect|@opencode\/[^/]+)(\/|$)/.test(importer);
        return own || path in indexes ? undefined : { path: provide(path) };
      });
    },
  });
}
