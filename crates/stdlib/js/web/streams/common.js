// Promises, errors and callbacks, as all kinds of stream use them.

const { codedError, invalidType } = require("../../internal/errors.js");

const ignore = () => {};

/** @param {string} message */
const invalidState = (message) => codedError(TypeError, "ERR_INVALID_STATE", `Invalid state: ${message}`);

/** @type {(message: string, Class?: ErrorConstructor) => Error} */
const invalidValue = (message, Class = TypeError) => codedError(Class, "ERR_INVALID_ARG_VALUE", message);

/** @type {(action: () => any) => Promise<any>} The outcome as a promise, even if it throws. */
function attempt(action) {
  try {
    return Promise.resolve(action());
  } catch (error) {
    return Promise.reject(error);
  }
}

/** A promise such as `closed` or `ready`, whose rejection nobody has to handle. */
class Status {
  isPending = true;
  /** @type {PromiseWithResolvers<void>} */
  #current = Promise.withResolvers();

  get promise() {
    return this.#current.promise;
  }

  /** Makes it pending, with a new promise if it had settled. */
  renew() {
    if (!this.isPending) this.#current = Promise.withResolvers();
    this.isPending = true;
  }

  resolve() {
    this.isPending = false;
    this.#current.resolve();
  }

  /** @param {unknown} error */
  reject(error) {
    this.renew();
    this.isPending = false;
    this.promise.catch(ignore);
    this.#current.reject(error);
  }
}

/**
 * The methods of an underlying source, sink or transformer, bound to it. Those that it lacks do nothing.
 * @param {any} object
 * @param {string} role
 * @param {string[]} names
 * @returns {Record<string, (...args: any[]) => any>}
 */
function methodsOf(object, role, names) {
  if (Object(object) !== object) throw invalidType(role, "of type object", object);
  const bound = names.map((name) => {
    const { [name]: method = ignore } = object;
    if (typeof method !== "function") throw invalidType(`${role}.${name}`, "of type function", method);
    return [name, method.bind(object)];
  });
  return Object.fromEntries(bound);
}

module.exports = { Status, attempt, ignore, invalidState, invalidValue, methodsOf };
