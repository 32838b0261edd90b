const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/** The zones that RFC 2822 names, and the commonest others, in hours. */
const ZONES: Record<string, number> = {
  EDT: -4,
  EST: -5,
  CDT: -5,
  CST: -6,
  MDT: -6,
  MST: -7,
  PDT: -7,
  PST: -8,
  CET: 1,
  CEST: 2,
};
const TIME = "(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d))?";
/** Mail's form, git's and ctime's, and ISO 8601. `Date.parse` would read a date that has no zone in the machine's. */
const FORMS = [
  new RegExp(`^(?:[a-z]+,? )?(?<day>\\d\\d?) (?<month>[a-z]{3})[a-z]* (?<year>\\d{4})(?: ${TIME})?(?<zone>.*)`, "i"),
  new RegExp(
    `^(?:[a-z]+ )?(?<month>[a-z]{3}) (?<day>\\d\\d?) ${TIME}(?<named> [a-z]+)? (?<year>\\d{4})(?<zone>.*)`,
    "i",
  ),
  new RegExp(`^(?<year>\\d{4})-(?<month>\\d\\d)-(?<day>\\d\\d)(?:[ T]${TIME}(?:\\.\\d+)?)?(?<zone>.*)`),
];

/** A written date as git stores it, "1700000000 +0100". Without a zone it is UTC. Undefined if git would refuse it. */
export function readDate(written: string): string | undefined {
  const text = written.replace(/[ \t]+/g, " ");
  const raw = /^@?(\d{9,11}) ([+-]\d{4})$/.exec(text);
  if (raw) return gitDate(Number(raw[1]), readZone(raw[2] ?? ""));
  const parts = FORMS.map((form) => form.exec(text)?.groups).find(Boolean);
  if (!parts) return undefined;
  const number = (name: string): number => Number(parts[name] ?? 0);
  const month = (number("month") || MONTHS.indexOf(parts.month?.toLowerCase() ?? "") + 1) - 1;
  const time = new Date(
    Date.UTC(number("year"), month, number("day"), number("hour"), number("minute"), number("second")),
  );
  if (time.getUTCMonth() !== month || time.getUTCFullYear() !== number("year")) return undefined;
  const zone = readZone((parts.zone || parts.named) ?? "");
  return gitDate(time.getTime() / 1000 - zone * 60, zone);
}

/** `zone` is in minutes east of Greenwich. */
export function gitDate(seconds: number, zone: number): string | undefined {
  if (!Number.isInteger(zone) || seconds < 0 || Math.abs(zone) > 14 * 60) return undefined;
  const digits = Math.floor(Math.abs(zone) / 60) * 100 + (Math.abs(zone) % 60);
  return `${seconds} ${zone < 0 ? "-" : "+"}${String(digits).padStart(4, "0")}`;
}

/** Git's stored form as a mail's Date field. */
export function mailDate(date: string): string {
  const [seconds, zone = "+0000"] = date.split(" ");
  const local = new Date((Number(seconds) + readZone(zone) * 60) * 1000);
  return local.toUTCString().replace(", 0", ", ").replace("GMT", zone);
}

function readZone(text: string): number {
  const [, sign, hours, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(text) ?? [];
  if (sign) return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  return (ZONES[text.trim().toUpperCase()] ?? 0) * 60;
}
