// The viewer's own hours and days. A day may last 23 or 25 hours, and begin at any quarter of an hour in UTC.

const hourMs = 3_600_000;

export function startOfDay(time: Date, daysLater = 0): Date {
  // By way of noon, which every day has.
  const day = new Date(time);
  day.setHours(12);
  day.setDate(day.getDate() + daysLater);
  day.setHours(0, 0, 0, 0);
  return day;
}

/** The start of each of the last `count` days, today among them, and then the end of today. */
export function lastDays(count: number, now: Date): Date[] {
  return Array.from({ length: count + 1 }, (_, index) => startOfDay(now, index + 1 - count));
}

/** The same for hours. They are counted back, since the clock may skip or repeat one. */
export function lastHours(count: number, now: Date): Date[] {
  const start = now.getTime() - (now.getMinutes() * 60 + now.getSeconds()) * 1_000 - now.getMilliseconds();
  return Array.from({ length: count + 1 }, (_, index) => new Date(start + (index + 1 - count) * hourMs));
}

/** As an input of the type "datetime-local" holds it. One of the type "date" holds the first 10 characters. */
export function localText(time: Date): string {
  const pad = (value: number, length = 2): string => String(value).padStart(length, "0");
  const date = `${pad(time.getFullYear(), 4)}-${pad(time.getMonth() + 1)}-${pad(time.getDate())}`;
  return `${date}T${pad(time.getHours())}:${pad(time.getMinutes())}`;
}
