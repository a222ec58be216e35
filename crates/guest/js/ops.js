// Ops, and the callbacks that wait on handles.

const native = require("cellkeep:native");
const { SturdyMap, each } = require("./sturdy.js");

/**
 * @typedef {object} Waiter
 * @property {number} cell
 * @property {unknown} scope
 * @property {(succeeded?: boolean, value?: any) => void} call
 * @property {(error: Error) => void} [lost] Called in the next guest, if the handle dies with this one.
 */

/** @type {Map<number, Waiter>} */
let waiters = new SturdyMap();

/** The `code` of the error for an operation that did not survive its guest. */
const LOST = "ERR_HANDLE_LOST";

/**
 * @param {number} id
 * @param {Waiter["call"]} call
 * @param {Waiter["lost"]} [lost]
 */
function waitOn(id, call, lost) {
  waiters.set(id, { cell: native.currentCell(), scope: native.currentScope(), call, lost });
}

/**
 * Ends a handle. Whatever waited on it is never called.
 * @param {number} id
 */
function close(id) {
  waiters.delete(id);
  return native.closeHandle(id);
}

/**
 * The outcome of an operation, from the id that its op returned.
 * @param {number} id
 * @returns {Promise<any>}
 */
function outcomeOf(id) {
  return new Promise((resolve, reject) => {
    /** @type {Waiter["call"]} */
    const settle = (succeeded, value) => {
      waiters.delete(id);
      (succeeded ? resolve : reject)(value);
    };
    waitOn(id, settle, reject);
  });
}

/**
 * An op that was added with `OpTable::spawn`, as a function that returns a promise. To abort or
 * unreference the operation, use `op(name)`, which returns its id, with `outcomeOf` and `close`.
 * @param {string} name
 * @returns {(...args: any[]) => Promise<any>}
 */
function asyncOp(name) {
  const start = native.op(name);
  return (...args) => {
    try {
      return outcomeOf(start(...args));
    } catch (error) {
      return Promise.reject(error);
    }
  };
}

/**
 * @param {number} id
 * @param {boolean} [succeeded]
 * @param {unknown} [value]
 */
function callBack(id, succeeded, value) {
  const waiter = waiters.get(id);
  if (waiter?.scope) native.enterTask(waiter.cell, waiter.scope);
  waiter?.call(succeeded, value);
}

/** @param {number[]} ids */
function forgetHandles(ids) {
  each(ids, (id) => waiters.delete(id));
}

/** Tells all that waited in an earlier guest that its handle is gone: each in a tick, so that one that throws stops no other. */
function loseHandles() {
  const current = native.currentCell();
  const all = waiters;
  waiters = new SturdyMap();
  all.forEach(({ cell, scope, lost }) => {
    if (lost && native.enterTask(cell, scope)) {
      const message = `an operation that cell ${cell} started was lost when the pad last slept or crashed`;
      native.queueTick(() => lost(Object.assign(new Error(message), { code: LOST })));
    }
  });
  native.enterTask(current);
}

const { op, setReferenced } = native;
module.exports = { LOST, asyncOp, callBack, close, forgetHandles, loseHandles, op, outcomeOf, setReferenced, waitOn };
