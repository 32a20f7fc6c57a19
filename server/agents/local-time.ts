// Between instants and the clock on a wall in one time zone.

const dayMs = 24 * 60 * 60_000;

export function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

/** Such as "2027-03-14T09:00:00". */
function localTimeOf(instant: number, timeZone: string): string {
  // Swedish writes a date as ISO 8601 does.
  return new Date(instant).toLocaleString("sv", { timeZone }).replace(" ", "T");
}

/** Such as "Sunday 2027-03-14T09:00:00 in Europe/Istanbul". */
export function describeTime(instant: number, timeZone: string): string {
  const weekday = new Date(instant).toLocaleString("en", { timeZone, weekday: "long" });
  return `${weekday} ${localTimeOf(instant, timeZone)} in ${timeZone}`;
}

/**
 * The instant of a local date and time, or NaN if there is no such date. A time that the clocks repeat is its first
 * occurrence, and one that they skip is moved on by the gap.
 */
export function instantOf(local: string, timeZone: string): number {
  const wall = Date.parse(`${local}Z`);
  // Date.parse takes 30 February for 2 March.
  if (Number.isNaN(wall) || !new Date(wall).toISOString().startsWith(local)) return Number.NaN;
  const offsetAt = (instant: number): number => Date.parse(`${localTimeOf(instant, timeZone)}Z`) - instant;
  const [before, after] = [wall - offsetAt(wall - dayMs), wall - offsetAt(wall + dayMs)];
  return [before, after].find((instant) => instant + offsetAt(instant) === wall) ?? before;
}

/** The local date that is so many days after that of `instant`, such as "2027-03-14". */
export function localDateOf(instant: number, timeZone: string, daysLater: number): string {
  const date = Date.parse(localTimeOf(instant, timeZone).slice(0, 10)) + daysLater * dayMs;
  return new Date(date).toISOString().slice(0, 10);
}
