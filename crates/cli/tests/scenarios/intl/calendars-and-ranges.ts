const at = (text: string) => new Date(`${text}Z`);
const start = at("2024-03-05T10:00");
const thai = new Intl.DateTimeFormat("th-TH", { dateStyle: "long", timeZone: "Asia/Bangkok" });
// %%
console.log(thai.format(start), thai.resolvedOptions().calendar, thai.formatToParts(start).find(({ type }) => type === "year"));
for (const locale of ["th-TH", "fa-IR", "en-u-ca-buddhist", "en-u-ca-persian", "th-u-ca-gregory"]) {
  console.log(start.toLocaleDateString(locale), start.toLocaleString(locale), start.toLocaleDateString(locale, { month: "long", day: "numeric" }));
}
// The Persian year turns at the equinox.
console.log(["2024-03-19T12:00", "2024-03-20T12:00"].map((day) => at(day).toLocaleDateString("en", { calendar: "persian" })));
// %%
const ends = ["2024-03-05T10:00", "2024-03-05T11:30", "2024-03-05T15:30", "2024-03-07T11:00", "2024-04-17T11:00", "2025-01-02T11:00"].map(at);
const dates = [{}, { dateStyle: "medium" }, { dateStyle: "full" }, { month: "short", day: "numeric" }, { year: "numeric", month: "long" }, { day: "numeric" }, { weekday: "long" }];
const times = [{ hour: "numeric", minute: "2-digit" }, { hour: "numeric" }, { timeStyle: "medium" }, { dateStyle: "medium", timeStyle: "short" }];
for (const [locale, all] of [["en", [...dates, ...times]], ["de", dates], ["fr", dates]] as any) {
  for (const options of all) {
    const format = new Intl.DateTimeFormat(locale, options);
    console.log(ends.map((end) => format.formatRange(start, end).replace(/\s/g, " ")).join(" | "));
  }
}
// The clocks change between these ends.
const york = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeZone: "America/New_York" });
console.log(york.formatRangeToParts(at("2024-03-05T02:00"), at("2024-03-15T12:00")).map(({ type, value, source }) => `${type} ${source} ${value}`));
try { york.formatRange(start, undefined as any); } catch (error: any) { console.log(error.name); }
try { york.formatRange(start, NaN); } catch (error: any) { console.log(error.name); }
console.log(["en-AF", "az-IR", "ps", "ps-PK"].map((locale) => new Intl.DateTimeFormat(locale).resolvedOptions().calendar));
