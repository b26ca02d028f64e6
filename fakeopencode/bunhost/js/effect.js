// Runs a 2.x plugin of the form {id, effect} over the promise context.
import { load } from "./packages.js";

/** @typedef {(effect: unknown, signal?: AbortSignal) => Promise<unknown>} Run */

/** Returns the cleanup, which closes the plugin's scope. @param {any} plugin @param {any} ctx */
export async function runEffect(plugin, ctx) {
  const { Effect, Exit, Scope } = load("effect");
  const scope = Scope.makeUnsafe();
  /** @type {Run} */
  const run = (effect, signal) => Effect.runPromise(Effect.provideService(effect, Scope.Scope, scope), { signal });
  const close = () => Effect.runPromise(Scope.close(scope, Exit.void));
  const { app, location, options, ...domains } = ctx;
  try {
    await run(plugin.effect({ app, location, options, ...lift(domains, run) }));
  } catch (error) {
    await close();
    throw error;
  }
  return close;
}

/** Turns the functions of a domain into ones that return effects. @param {any} domain @param {Run} run @returns {any} */
function lift(domain, run) {
  const { Effect, Stream } = load("effect");
  /** @param {() => Promise<unknown>} start */
  const attempt = (start) => Effect.tryPromise({ try: start, catch: (/** @type {unknown} */ error) => error });
  /** A registration ends with the scope in which it was made. @param {() => Promise<any>} start */
  const scoped = (start) =>
    Effect.acquireRelease(
      Effect.promise(async () => ({ dispose: Effect.promise((await start()).dispose) })),
      (/** @type {any} */ registration) => registration.dispose,
    );
  /** @type {Record<string, (fn: Function) => (...args: any[]) => unknown>} */
  const special = {
    hook: (hook) => (name, callback, options) =>
      scoped(() => hook(name, (/** @type {unknown} */ event) => run(callback(event)), options)),
    transform: (transform) => (edit) =>
      scoped(() => transform((/** @type {any} */ editor) => edit(liftEditor(editor, run)))),
    subscribe: (subscribe) => (filter) =>
      Stream.callback((/** @type {unknown} */ queue) => forward(subscribe, filter, queue)),
  };
  return Object.fromEntries(
    Object.entries(domain).map(([key, /** @type {any} */ value]) => {
      if (typeof value !== "function") return [key, lift(value, run)];
      return [key, special[key]?.(value) ?? ((/** @type {unknown[]} */ ...args) => attempt(() => value(...args)))];
    }),
  );
}

/** Offers events to a queue until the stream's scope closes. @param {Function} subscribe @param {object} filter @param {unknown} queue */
function forward(subscribe, filter, queue) {
  const { Effect, Queue } = load("effect");
  return Effect.promise(async (/** @type {AbortSignal} */ signal) => {
    for await (const event of subscribe({ ...filter, signal })) Queue.offerUnsafe(queue, event);
  });
}

/** An editor whose tools and commands execute as effects. @param {any} editor @param {Run} run */
function liftEditor(editor, run) {
  const { Effect } = load("effect");
  if (!editor.add) return editor;
  /** @param {any} definition */
  const add = (definition) =>
    editor.add({
      ...definition,
      execute(/** @type {unknown} */ input, /** @type {any} */ { signal, ...context } = {}) {
        const progress = (/** @type {object} */ update) => Effect.promise(() => context.progress(update));
        return run(definition.execute(input, { ...context, progress }), signal);
      },
    });
  return { ...editor, add };
}
