// The `Referer` header, as the Referrer Policy standard has it.

const { URL } = require("../url.js");

/**
 * What a request for `target` may tell of its referrer. That never includes a password or a fragment.
 * @type {(referrer: string, policy: string, target: string) => string | false}
 */
function refererFor(referrer, policy, target) {
  const [from, to] = [new URL(referrer), new URL(target)];
  const [origin, whole] = [`${from.origin}/`, from.origin + from.pathname + from.search];
  const isSameOrigin = from.origin === to.origin;
  const staysSecure = from.protocol === "http:" || to.protocol === "https:";
  /** @type {Record<string, string | false>} */
  const byPolicy = {
    "no-referrer": false,
    "no-referrer-when-downgrade": staysSecure && whole,
    origin,
    "origin-when-cross-origin": isSameOrigin ? whole : origin,
    "same-origin": isSameOrigin && whole,
    "strict-origin": staysSecure && origin,
    "unsafe-url": whole,
  };
  return byPolicy[policy] ?? (isSameOrigin ? whole : staysSecure && origin);
}

module.exports = { refererFor };
