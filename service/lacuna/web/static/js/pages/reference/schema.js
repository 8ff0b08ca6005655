// JSON Schema as lists of fields, and as example values.

import { fill, h } from "../../lib/dom.js";
import { folded } from "../../parts/listing.js";

const LIMITS = { minimum: "from", exclusiveMinimum: "above", maximum: "up to", exclusiveMaximum: "below", maxItems: "up to" };

/** Fields, each shaped like an OpenAPI parameter. Nested ones are drawn on request, since a schema may contain itself. */
export function fieldList(fields, spec) {
  return h("ul", { class: "schema" }, fields.map(({ name, schema = {}, required, description = schema.description }) => {
    const given = schema.default !== undefined && schema.default !== null;
    const notes = [typeOf(schema, spec), required && "required", given && `default ${JSON.stringify(schema.default)}`];
    return h("li", {},
      h("code", {}, name), " ", h("small", {}, notes.filter(Boolean).join(" · ")),
      description && h("p", { class: "small" }, prose(description)),
      objectsIn(schema, spec).map((inner) =>
        folded({}, h("summary", { class: "small" }, `Fields of ${inner.title ?? name}`), (body) => fill(body, fieldList(fieldsOf(inner, spec), spec)))));
  }));
}

export function fieldsOf(schema, spec) {
  const { properties = {}, required = [] } = resolve(schema, spec);
  return Object.entries(properties).map(([name, field]) => ({ name, schema: field, required: required.includes(name) }));
}

/** A description, with what it puts in backticks as code. */
export const prose = (text = "") => text.split("`").map((part, n) => (n % 2 ? h("code", {}, part) : part));

/** A value of the schema's shape. An object has its required fields, or else its first list. */
export function example(schema, name, spec) {
  const own = resolve(schema, spec);
  if (choicesOf(own)) return example(choicesOf(own)[0], name, spec);
  if (own.enum || own.const) return own.const ?? own.enum[0];
  if (own.type === "array") return (own.prefixItems ?? [own.items ?? {}]).map((item) => example(item, name, spec));
  if (own.type === "object") {
    const fields = fieldsOf(own, spec);
    const needed = own.required ? fields.filter(({ required }) => required) : fields.filter((field) => field.schema.type === "array").slice(0, 1);
    return Object.fromEntries(needed.map((field) => [field.name, example(field.schema, field.name, spec)]));
  }
  return { integer: own.minimum ?? 1, number: own.maximum ?? 1, boolean: true }[own.type] ?? name.toUpperCase();
}

const resolve = (schema, spec) => (schema.$ref ? spec.components.schemas[schema.$ref.split("/").pop()] ?? {} : schema);
const choicesOf = (schema) => schema.anyOf ?? schema.oneOf;

function typeOf(schema, spec) {
  const own = resolve(schema, spec);
  const inner = (each) => typeOf(each, spec);
  if (choicesOf(own)) return choicesOf(own).map(inner).join(" or ");
  if (own.enum || own.const) return (own.enum ?? [own.const]).map((value) => JSON.stringify(value)).join(" or ");
  if (own.properties) return own.title ?? "object";
  if (own.prefixItems) return `[${own.prefixItems.map(inner).join(", ")}]`;
  const limits = Object.entries(LIMITS).filter(([key]) => key in own).map(([key, word]) => ` ${word} ${own[key].toLocaleString("en")}`).join("");
  if (own.items) return `list of ${inner(own.items)}${limits && `,${limits}`}`;
  if (typeof own.additionalProperties === "object") return `map to ${inner(own.additionalProperties)}`;
  return (own.type ?? "any") + limits;
}

function objectsIn(schema, spec) {
  const own = resolve(schema, spec);
  if (own.properties) return [own];
  const inner = [choicesOf(own), own.items, own.additionalProperties].flat().filter((each) => typeof each === "object");
  return inner.flatMap((each) => objectsIn(each, spec));
}
