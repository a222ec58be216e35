const numbers = [-0, 1, -1.5, 0.000123, 1234.567, 999_950, 1e21, 1e-7, -Infinity, 12345678901234567890n];
const numberOptions: any[] = [
  {},
  { style: "percent", signDisplay: "exceptZero" },
  { style: "currency", currency: "EUR", currencySign: "accounting" },
  { style: "currency", currency: "GBP", currencyDisplay: "name", maximumFractionDigits: 0 },
  { style: "currency", currency: "USD", notation: "compact" },
  { style: "unit", unit: "kilometer", unitDisplay: "long" },
  { notation: "engineering", maximumSignificantDigits: 2 },
  { minimumFractionDigits: 2, maximumFractionDigits: 2, roundingIncrement: 50, roundingMode: "floor" },
  { minimumIntegerDigits: 3, minimumFractionDigits: 2, trailingZeroDisplay: "stripIfInteger", useGrouping: false },
];
const formatters = ["en-US", "de"].flatMap((locale) => numberOptions.map((options) => new Intl.NumberFormat(locale, options)));
const words = ["b", "A", "a", "ä", "z", "f10", "f2", "a b", "ab"];
const swedish = new Intl.Collator("sv", { numeric: true, caseFirst: "upper" }).compare;
// %%
for (const { format } of formatters) console.log(numbers.map(format).join(" | "));
for (const unit of ["byte", "megabyte-per-second", "celsius", "hour"]) {
  console.log((["long", "short", "narrow"] as const).map((unitDisplay) => (2).toLocaleString("en", { style: "unit", unit, unitDisplay })));
}
console.log(words.toSorted(swedish).join(), words.toSorted((a, b) => a.localeCompare(b)).join(), "a".localeCompare("Á", "en", { sensitivity: "base" }));
console.log("iß".toLocaleUpperCase("tr"), "I\ud800".toLocaleLowerCase("tr") === "ı\ud800", [1234.5, null, [1e3]].toLocaleString("de"));
// %%
const date = new Date("2024-03-05T00:07:05.089Z");
const dateOptions: any[] = [
  {},
  { dateStyle: "full", timeStyle: "short" },
  { dateStyle: "short" },
  { weekday: "short", month: "short", day: "numeric" },
  { year: "2-digit", month: "2-digit", day: "2-digit" },
  { hour: "numeric", minute: "2-digit" },
  { hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 2, hour12: false, timeZone: "+05:30" },
  { minute: "2-digit", second: "2-digit" },
];
for (const locale of ["en-US", "en-GB", "de", "fr", "zh"]) console.log(dateOptions.map((options) => date.toLocaleString(locale, options)).join(" | "));
console.log(date.toLocaleDateString("en-CA"), date.toLocaleDateString("en-CA", { dateStyle: "short" }), date.toLocaleString("sv-SE"));
for (const timeZoneName of ["short", "long", "longOffset", "shortGeneric"] as const) console.log(date.toLocaleTimeString("en", { timeZone: "america/los_angeles", timeZoneName }));
console.log(date.toLocaleString("default", { month: "long" }), new Date(8.64e15).toLocaleString("en", { timeZone: "America/New_York" }), new Date(NaN).toLocaleString());
for (const bad of [() => date.toLocaleString("en_US"), () => date.toLocaleString("en", { timeZone: "Mars/Base" }), () => date.toLocaleDateString("en", { timeStyle: "long" })]) {
  try { console.log(bad()); } catch (error: any) { console.log(error.name); }
}
// %%
console.log([1, 2, 5, 1.5].map((n) => new Intl.PluralRules("ru").select(n)), new Intl.RelativeTimeFormat("de").format(-1234.5, "years"));
console.log(new Intl.ListFormat("en", { type: "disjunction" }).formatToParts(["a", "b"]));
console.log([...new Intl.Segmenter().segment("é👨‍👩‍👧")].length, new Intl.Segmenter("en", { granularity: "word" }).segment("It's 3.5 now").containing(6));
console.log(([["region", "US"], ["language", "en-GB"], ["script", "Cyrl"], ["currency", "USD"]] as const).map(([type, code]) => new Intl.DisplayNames("fr", { type }).of(code)));
console.log(`${new Intl.Locale("zh-tw-u-kn").maximize()}`, Intl.getCanonicalLocales(["EN-us", "iw"]), Intl.NumberFormat.supportedLocalesOf(["xx", "de"]));
// %%
const exact = new Intl.NumberFormat("en", { maximumFractionDigits: 25 });
const digits = "12345678901234567890123";
for (const value of [`${digits}E2`, `${digits}e+2`, `-${digits}e-4`, ` +${digits}. `, `.${digits}`, `00${digits}`, "0xFFFFFFFFFFFFFFFFF", "-0", "1e999", "1,5", Object(BigInt(digits))]) console.log(exact.format(value));
for (const tag of ["en-t-ja-x-foo", "en-u-ca-buddhist-x-u-nu", "en-x-u-nu"]) console.log(`${new Intl.Locale(tag, { region: "GB", numeric: true })}`);
// %%
for (const [tag, collation] of [["en", "foo"], ["en", "phonebk"], ["de-AT", "phonebk"], ["zh", "stroke"], ["es", "trad"], ["en", "emoji"], ["en", "standard"]] as any) {
  console.log(new Intl.Collator(tag, { collation }).resolvedOptions().collation, new Intl.Collator(`${tag}-u-co-${collation}-kn`).resolvedOptions().locale);
}
console.log(["".localeCompare, "".toLocaleUpperCase, [].toLocaleString, Date.prototype.toLocaleDateString].map((method) => method.length));
