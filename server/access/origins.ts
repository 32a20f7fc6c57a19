import { InvalidValue } from "../refusal.js";

/** Refuses anything but an origin as a browser sends it, since nothing else would ever match. */
export function checkOrigin(origin: string): void {
  const given = JSON.stringify(origin);
  if (origin.includes("*")) throw new InvalidValue(`The origin ${given} has a wildcard. List each origin exactly.`);
  const exact = /^https?:\/\//i.test(origin) && URL.canParse(origin) ? new URL(origin).origin : undefined;
  if (exact !== origin) {
    throw new InvalidValue(
      `${given} is not an origin. Write it as in ${JSON.stringify(exact ?? "https://shop.example")}.`,
    );
  }
}
