// What is secret because of where it is. An object may be reached by an innocent name first, so this comes last.

const { KINDS, MASK } = require("./kinds.js");

/**
 * @typedef {InstanceType<typeof import("./graph.js").Graph>} Graph
 * @typedef {import("./format").Slot} Slot
 */

/** @type {(slot: Slot) => number[]} The objects that a slot refers to. */
function referredTo(slot) {
  if (!Array.isArray(slot)) return [];
  if (slot[0] === "accessor") return [...referredTo(slot[1]), ...referredTo(slot[2])];
  return typeof slot[0] === "number" ? [slot[0]] : [];
}

/**
 * Replaces every string below a secret name.
 * @param {Graph} graph
 */
function hideSecrets(graph) {
  const reached = new Set(graph.secrets.flatMap((object) => graph.references.get(object) ?? []));
  for (const id of reached) {
    const { first, nodes, shapes } = graph.owners[id].body;
    const node = nodes[id - first];
    // An imported value has no node.
    if (!Array.isArray(node)) continue;
    const { kind, keys } = shapes[/** @type {number} */ (node[0])];
    const secrecy = KINDS[kind]?.secrecy;
    if (secrecy === "code") continue;
    for (let index = 1; index < node.length; index++) {
      const isMapKey = kind === "Map" && index > keys.length && (index - keys.length) % 2 === 1;
      for (const held of referredTo(node[index])) reached.add(held);
      if (typeof node[index] !== "string" || node[index] === "" || isMapKey) continue;
      node[index] = MASK;
      graph.redacted.add(id);
    }
    if (secrecy === "whole") {
      nodes[id - first] = MASK;
      graph.redacted.add(id);
    }
  }
}

/**
 * Marks each variable from which a replaced secret can be reached.
 * @param {Graph} graph
 */
function markRedacted({ parts, redacted }) {
  if (redacted.size === 0) return;
  /** @type {number[][]} */
  const holders = [];
  for (const { first, nodes, shapes } of parts.map((part) => part.body)) {
    nodes.forEach((node, index) => {
      if (typeof node === "string") return;
      for (const slot of [shapes[/** @type {number} */ (node[0])].prototype, ...node])
        if (typeof slot === "object") for (const held of referredTo(slot)) (holders[held] ??= []).push(first + index);
    });
  }
  for (const id of redacted) holders[id]?.forEach((holder) => redacted.add(holder));
  for (const part of parts) part.redacted ||= referredTo(part.body.value).some((id) => redacted.has(id));
}

module.exports = { hideSecrets, markRedacted };
