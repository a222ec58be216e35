// Errors that carry Node's `code`.

/**
 * @param {new (message: string) => Error} Class
 * @param {string} code
 * @param {string} message
 * @param {object} [fields]
 */
const codedError = (Class, code, message, fields) => Object.assign(new Class(message), { code }, fields);

module.exports = { codedError };
