// Times are microseconds since 1970, shown in UTC. An open end is Infinity.

export const SECOND = 1e6;
const [MINUTE, HOUR, DAY] = [60 * SECOND, 3600 * SECOND, 86400 * SECOND];
const MONTH = 30.44 * DAY;
export const EARLIEST = Date.parse("0001-01-01T00:00Z") * 1000;
export const LATEST = Date.parse("9999-12-30T00:00Z") * 1000;

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const STEPS = [
  ...[1, 2, 5, 15, 30].map((n) => n * SECOND),
  ...[1, 2, 5, 15, 30].map((n) => n * MINUTE),
  ...[1, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 7, 14].map((n) => n * DAY),
];
const MONTH_STEPS = [1, 2, 3, 6, ...[1, 2, 5, 10, 20, 50, 100, 500, 2000].map((n) => n * 12)];
const ISO =
  /^(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:\.(\d{1,6}))?(Z|[+-]\d\d:\d\d)?)?)?)?$/;

const dateOf = (time) => new Date(Math.floor(time / 1000));
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** `zone` is "Z", or an offset such as "+02:00". */
export function iso(time, zone = "Z") {
  const micro = ((Math.floor(time) % 1000) + 1000) % 1000;
  const offset = -Date.parse(`1970-01-01T00:00${zone}`) * 1000;
  return dateOf(time + offset)
    .toISOString()
    .replace("Z", `${String(micro).padStart(3, "0")}${zone}`);
}

export const zoneOf = (text) => (parse(text) !== null && ISO.exec(text.trim())[7]) || "Z";

/** An ISO time, or null. As in `as_of`, a bare day, month or year means its last instant. */
export function parse(text) {
  const match = ISO.exec(text?.trim() ?? "");
  if (!match) return null;
  const [, year, month, day, clock, seconds = ":00", fraction = "", zone = "Z"] = match;
  const date = new Date(
    `${year}-${month ?? "01"}-${day ?? "01"}T${clock ?? "00:00"}${seconds}${zone}`,
  );
  if (zone === "Z" && date.getUTCDate() !== Number(day ?? 1)) return null;
  if (!clock) {
    if (day) date.setUTCDate(date.getUTCDate() + 1);
    else date.setUTCMonth(date.getUTCMonth() + (month ? 1 : 12));
  }
  const time = date * 1000 + (clock ? Number(fraction.padEnd(6, "0")) : -1);
  return Number.isNaN(time) ? null : clamp(time, EARLIEST, LATEST);
}

export const stamp = (time) => iso(time).slice(0, 19).replace("T", " ");

export function day(time) {
  const date = dateOf(time);
  return `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]} ${date.getUTCFullYear()}`;
}

export function moment(time) {
  const clock = stamp(time).slice(11, 16);
  return clock === "00:00" ? day(time) : `${day(time)}, ${clock}`;
}

export function interval(from, to) {
  if (from === null) return to === Infinity ? "" : `until ${moment(to)}`;
  if (to === Infinity) return `from ${moment(from)}`;
  if (day(from) === day(to))
    return `${day(from)}, ${stamp(from).slice(11)} to ${stamp(to).slice(11)}`;
  const show = to - from > 2 * DAY ? day : moment;
  return `${show(from)} to ${show(to)}`;
}

/** About `wanted` round times between two others, each with a label. */
export function ticks(from, to, wanted) {
  const least = (to - from) / wanted;
  const step = STEPS.find((size) => size >= least);
  const found = [];
  if (step) {
    for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
      const clock = stamp(time).slice(11, step < MINUTE ? 19 : 16);
      found.push({ time, label: time % DAY ? clock : day(time), major: time % DAY === 0 });
    }
    return found;
  }
  const months = MONTH_STEPS.find((size) => size * MONTH >= least) ?? MONTH_STEPS.at(-1);
  const first = Math.floor((dateOf(from).getUTCFullYear() * 12) / months) * months;
  for (let index = first; ; index += months) {
    const [year, month] = [Math.floor(index / 12), index % 12];
    const time = new Date(0).setUTCFullYear(year, month, 1) * 1000;
    if (time > to) return found;
    const label = !month ? `${year}` : found.length ? MONTHS[month] : `${MONTHS[month]} ${year}`;
    if (time >= from) found.push({ time, label, major: !month });
  }
}
