/** User plus system time of every thread in this process. */
export function cpuMicroseconds() {
  const { user, system } = process.cpuUsage();
  return user + system;
}

/** Unlike `performance.now`, this clock is the same in every process. */
export function nowMs() {
  return Number(process.hrtime.bigint()) / 1e6;
}
