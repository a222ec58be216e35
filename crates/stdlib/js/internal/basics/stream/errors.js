// The errors of streams.

const { codedError } = require("../../errors.js");

/** @type {(code: string, message: string, Class?: ErrorConstructor) => Error} */
const streamError = (code, message, Class = Error) => codedError(Class, `ERR_STREAM_${code}`, message);

module.exports = {
  streamError,
  prematureClose: () => streamError("PREMATURE_CLOSE", "Premature close"),
  nullValue: () => streamError("NULL_VALUES", "May not write null values to stream", TypeError),
  /** @param {string} method */
  afterDestroy: (method) => streamError("DESTROYED", `Cannot call ${method} after a stream was destroyed`),
  /** @param {string} method */
  notImplemented: (method) =>
    codedError(Error, "ERR_METHOD_NOT_IMPLEMENTED", `The ${method}() method is not implemented`),
  calledTwice: () => codedError(Error, "ERR_MULTIPLE_CALLBACK", "Callback called multiple times"),
};
