// A tool's schema as the JSON Schema that the model is shown.
import { load } from "./packages.js";

/** @param {any} value */
const isZod = (value) => typeof value === "object" && value !== null && "_zod" in value;

/** @param {any} value */
const isEffectSchema = (value) => value?.ast !== undefined && typeof value.pipe === "function";

/** @param {any} schema */
function fromZod(schema) {
  const options = {
    io: "input",
    // Older releases keep descriptions where only the plugin's own copy of Zod finds them.
    override: (/** @type {any} */ { zodSchema, jsonSchema }) => Object.assign(jsonSchema, zodSchema.meta?.()),
  };
  return schema.toJSONSchema?.(options) ?? load("zod").toJSONSchema(schema, options);
}

/** The arguments of a 1.x tool: Zod schemas, or JSON Schemas that all count as required. @param {Record<string, any>} args */
export function argumentsSchema(args) {
  const names = Object.keys(args);
  if (!Object.values(args).every(isZod)) {
    const schemas = Object.entries(args).filter(
      ([, value]) => value?.constructor === Object || typeof value === "boolean",
    );
    return { type: "object", properties: Object.fromEntries(schemas), required: schemas.map(([name]) => name) };
  }
  const properties = Object.fromEntries(names.map((name) => [name, { ...fromZod(args[name]), $schema: undefined }]));
  const required = names.filter((name) => args[name]._zod.optin === undefined);
  const $schema = "https://json-schema.org/draft/2020-12/schema";
  return { $schema, type: "object", properties, required: required.length > 0 ? required : undefined };
}

/** The input of a 2.x tool: a JSON Schema, a Standard Schema or an Effect schema. @param {any} schema */
export function inputSchema(schema) {
  const standard = schema?.["~standard"];
  if (standard?.jsonSchema) return standard.jsonSchema.input({ target: "draft-2020-12" });
  if (isZod(schema)) return fromZod(schema);
  if (!isEffectSchema(schema)) return schema ?? {};
  const { Schema } = load("effect");
  const document = Schema.toJsonSchemaDocument(schema, { onExcessProperty: "error" });
  return Object.keys(document.definitions).length > 0
    ? { ...document.schema, $defs: document.definitions }
    : document.schema;
}

/** Applies a schema's defaults and conversions. The fake has already checked the input's shape. @param {any} schema @param {unknown} input */
export async function decode(schema, input) {
  if (isEffectSchema(schema)) return load("effect").Schema.decodeUnknownSync(schema)(input);
  const result = (await schema?.["~standard"]?.validate(input)) ?? { value: input };
  if (result.issues)
    throw new Error(
      `Invalid arguments: ${result.issues.map((/** @type {Error} */ issue) => issue.message).join(", ")}`,
    );
  return result.value;
}
