// Reading the options of `Intl`'s classes, as ECMA-402 has it.

const WIDTHS = ["long", "short", "narrow"];
const ROUNDING_MODES = "ceil floor expand trunc halfCeil halfFloor halfExpand halfTrunc halfEven".split(" ");
const INCREMENTS = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000];

/** @param {string} what */
const unsupported = (what) => new RangeError(`cellkeep does not support ${what}`);

class Options {
  #service;
  #given;

  /**
   * @param {string} service
   * @param {any} given
   */
  constructor(service, given = {}) {
    if (given === null) throw new TypeError(`The options of Intl.${service} cannot be null`);
    this.#service = service;
    this.#given = given;
  }

  /** @type {(name: string) => unknown} */
  raw(name) {
    return this.#given[name];
  }

  /** @type {(name: string) => string | undefined} */
  text(name) {
    const value = this.#given[name];
    return value === undefined ? undefined : `${value}`;
  }

  /** @type {(name: string) => boolean | undefined} */
  flag(name) {
    const value = this.#given[name];
    return value === undefined ? undefined : Boolean(value);
  }

  /** @type {(name: string, allowed: string[]) => string | undefined} */
  optional(name, allowed) {
    const value = this.text(name);
    if (value === undefined || allowed.includes(value)) return value;
    throw new RangeError(`Value ${value} out of range for Intl.${this.#service} options property ${name}`);
  }

  /**
   * One of those allowed, and by default the first.
   * @type {(name: string, allowed: string[]) => string}
   */
  choice(name, allowed) {
    return this.optional(name, allowed) ?? allowed[0];
  }

  /** @type {(name: string, least: number, most: number) => number | undefined} */
  integer(name, least, most) {
    const value = this.#given[name];
    if (value === undefined) return undefined;
    if (Number(value) >= least && Number(value) <= most) return Math.floor(value);
    throw new RangeError(`${name} value is out of range.`);
  }

  /**
   * The options for rounding and padding, given the style's own least and most fraction digits.
   * @returns {Record<string, string | number>}
   */
  digits(least = 0, most = 3, isCompact = false) {
    const minimumIntegerDigits = this.integer("minimumIntegerDigits", 1, 21) ?? 1;
    const [minFraction, maxFraction] = ["minimum", "maximum"].map((end) =>
      this.integer(`${end}FractionDigits`, 0, 100),
    );
    const minSignificant = this.integer("minimumSignificantDigits", 1, 21);
    const maxSignificant = this.integer("maximumSignificantDigits", minSignificant ?? 1, 21);
    const rounding = {
      roundingIncrement: this.integer("roundingIncrement", 1, 5000) ?? 1,
      roundingMode: this.optional("roundingMode", ROUNDING_MODES) ?? "halfExpand",
      roundingPriority: this.choice("roundingPriority", ["auto", "morePrecision", "lessPrecision"]),
      trailingZeroDisplay: this.choice("trailingZeroDisplay", ["auto", "stripIfInteger"]),
    };
    const hasIncrement = rounding.roundingIncrement !== 1;
    const minimumFractionDigits = minFraction ?? Math.min(least, maxFraction ?? least);
    const maximumFractionDigits = maxFraction ?? Math.max(hasIncrement ? least : most, minimumFractionDigits);
    if (minimumFractionDigits > maximumFractionDigits)
      throw new RangeError("maximumFractionDigits value is out of range.");
    const fraction = { minimumFractionDigits, maximumFractionDigits };
    const significant = {
      minimumSignificantDigits: minSignificant ?? 1,
      maximumSignificantDigits: maxSignificant ?? 21,
    };

    /** @type {object} */
    let digits = fraction;
    if (rounding.roundingPriority !== "auto") digits = { ...fraction, ...significant };
    else if ((minSignificant ?? maxSignificant) !== undefined) digits = significant;
    else if (isCompact && (minFraction ?? maxFraction) === undefined) {
      digits = { minimumFractionDigits: 0, maximumFractionDigits: 0, ...significant, maximumSignificantDigits: 2 };
      rounding.roundingPriority = "morePrecision";
    }
    if (!INCREMENTS.includes(rounding.roundingIncrement))
      throw new RangeError("roundingIncrement value is out of range.");
    if (hasIncrement && (digits !== fraction || minimumFractionDigits !== maximumFractionDigits)) {
      throw new RangeError("roundingIncrement needs a fixed number of fraction digits");
    }
    return { minimumIntegerDigits, ...digits, ...rounding };
  }
}

/**
 * Leaves out what is `undefined`, as `resolvedOptions` does.
 * @param {object} options
 */
const defined = (options) => Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));

module.exports = { Options, WIDTHS, defined, unsupported };
