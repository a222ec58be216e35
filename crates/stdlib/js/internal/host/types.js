// JSON Schema as TypeScript types. What a type cannot say is left out, or is `unknown`.

/** @typedef {Record<string, any>} Schema */

/** Shared definitions can make a small schema into a huge type, so one type follows only this many references. */
const MOST_REFERENCES = 200;

/** @type {Record<string, string | undefined>} */
const PRIMITIVES = { string: "string", number: "number", integer: "number", boolean: "boolean", null: "null" };

/** @param {string} key */
const isIdentifier = (key) => /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(key);

/**
 * @param {string} text
 * @param {string} indent
 */
function comment(text, indent) {
  const line = text.replace(/\s+/g, " ").trim().replaceAll("*/", "*\\/");
  return line ? `${indent}/** ${line} */\n` : "";
}

/** @param {string[]} types */
const union = (types) => [...new Set(types)].join(" | ") || "never";

/** @param {string} type */
const grouped = (type) => (/ [|&] /.test(type) ? `(${type})` : type);

class Writer {
  #root;
  /** @type {string[]} The references that are being written, to stop at one that holds itself. */
  #open = [];
  #followed = 0;

  /** @param {Schema | undefined} root */
  constructor(root) {
    this.#root = root;
  }

  /**
   * @param {Schema | boolean | undefined} schema
   * @param {string} indent
   * @returns {string}
   */
  type(schema, indent) {
    if (typeof schema !== "object" || schema === null) return schema === false ? "never" : "unknown";
    if (typeof schema.$ref === "string") return this.#reference(schema.$ref, indent);
    if ("const" in schema) return JSON.stringify(schema.const);
    if (Array.isArray(schema.enum)) return union(schema.enum.map((value) => JSON.stringify(value)));
    const kinds = [schema.type ?? (schema.properties ? "object" : schema.items ? "array" : [])].flat();
    /** @param {unknown} list */
    const each = (list) => (Array.isArray(list) ? list.map((part) => this.type(part, indent)) : []);
    const choices = [kinds.map((kind) => this.#ofKind(kind, schema, indent)), each(schema.anyOf), each(schema.oneOf)];
    const parts = [...choices.filter((types) => types.length > 0).map(union), ...each(schema.allOf)];
    const known = parts.filter((part) => part !== "unknown");
    return known.length > 1 ? known.map(grouped).join(" & ") : (known[0] ?? "unknown");
  }

  /**
   * @param {string} reference
   * @param {string} indent
   */
  #reference(reference, indent) {
    const isLocal = reference.startsWith("#/");
    if (!isLocal || this.#open.includes(reference) || ++this.#followed > MOST_REFERENCES) return "unknown";
    const keys = reference.split("/").slice(1);
    const target = keys.reduce((schema, key) => schema?.[key.replaceAll("~1", "/").replaceAll("~0", "~")], this.#root);
    this.#open.push(reference);
    const type = this.type(target, indent);
    this.#open.pop();
    return type;
  }

  /**
   * @param {string} kind
   * @param {Schema} schema
   * @param {string} indent
   */
  #ofKind(kind, schema, indent) {
    if (kind === "object") return this.#object(schema, indent);
    if (kind !== "array") return PRIMITIVES[kind] ?? "unknown";
    const tuple = schema.prefixItems ?? schema.items;
    if (Array.isArray(tuple)) return `[${tuple.map((item) => this.type(item, indent)).join(", ")}]`;
    return `${grouped(this.type(schema.items, indent))}[]`;
  }

  /**
   * @param {Schema} schema
   * @param {string} indent
   */
  #object({ properties, required, additionalProperties: rest }, indent) {
    const entries = Object.entries(properties ?? {});
    if (entries.length === 0) return properties || rest === false ? "{}" : `Record<string, ${this.type(rest, indent)}>`;
    const inner = `${indent}  `;
    const fields = entries.map(([key, field]) => {
      const notes = [field?.description, field?.default !== undefined && `@default ${JSON.stringify(field.default)}`];
      const name = isIdentifier(key) ? key : JSON.stringify(key);
      const mark = Array.isArray(required) && required.includes(key) ? "" : "?";
      return `${comment(notes.filter(Boolean).join(" "), inner)}${inner}${name}${mark}: ${this.type(field, inner)};\n`;
    });
    return `{\n${fields.join("")}${indent}}`;
  }
}

/** @param {Schema | undefined} schema */
const typeOf = (schema) => new Writer(schema).type(schema, "");

module.exports = { comment, isIdentifier, typeOf };
