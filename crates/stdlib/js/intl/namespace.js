// The `Intl` global.

const { defineHidden } = require("cellkeep:globals");
const { op } = require("cellkeep:ops");
const { Locale, canonicalLocales, supportedLocalesOf } = require("./locale.js");
const { unsupported } = require("./options.js");
const { DisplayNames, ListFormat, PluralRules, RelativeTimeFormat } = require("./phrases.js");
const { Collator, Segmenter } = require("./text.js");
const { DateTimeFormat } = require("./date-time-format.js");
const { NumberFormat } = require("./number-format.js");

/** @type {(target: object, value: string) => void} */
const setTag = (target, value) => Object.defineProperty(target, Symbol.toStringTag, { value, configurable: true });

/**
 * The oldest three can be called without `new`.
 * @param {new (...args: any[]) => object} Class
 */
const callable = (Class) =>
  (Class.prototype.constructor = new Proxy(Class, { apply: (_, __, args) => new Class(...args) }));

const services = {
  Collator: callable(Collator),
  DateTimeFormat: callable(DateTimeFormat),
  NumberFormat: callable(NumberFormat),
  DisplayNames,
  ListFormat,
  PluralRules,
  RelativeTimeFormat,
  Segmenter,
};
for (const [name, Class] of Object.entries(services)) {
  defineHidden(Class, { supportedLocalesOf });
  setTag(Class.prototype, `Intl.${name}`);
}
setTag(Locale.prototype, "Intl.Locale");

/** @param {string} key */
function supportedValuesOf(key) {
  if (key !== "timeZone") throw unsupported(`Intl.supportedValuesOf("${key}")`);
  return op("intl.zoneNames")().sort();
}

setTag(module.exports, "Intl");
defineHidden(module.exports, { ...services, Locale, getCanonicalLocales: canonicalLocales, supportedValuesOf });
