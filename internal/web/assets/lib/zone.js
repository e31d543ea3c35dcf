// The zone in which times are shown and typed. It is part of the address.

export const browserZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Clocks change only on a quarter of an hour, so an offset holds for that long. */
const quarter = 15 * 60_000;

/** @type {Map<number, number>} */
const offsets = new Map();

/** @param {string} timeZone */
const offsetFormat = (timeZone) => new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });

let format = offsetFormat(browserZone);
export let zone = browserZone;

/**
 * Takes the browser's own zone in place of one that it does not know.
 * @param {string} name
 */
export function setZone(name) {
  try {
    format = offsetFormat(name);
  } catch {
    return setZone(browserZone);
  }
  zone = name;
  offsets.clear();
}

/**
 * How far the zone's clocks are ahead of UTC, in milliseconds.
 * @param {number} time
 */
export function offsetAt(time) {
  const key = Math.floor(time / quarter);
  let offset = offsets.get(key);
  if (offset === undefined) {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
    offset = (sign === '-' ? -1 : 1) * (60 * Number(hours) + Number(minutes)) * 60_000;
    offsets.set(key, offset);
  }
  return offset;
}

/**
 * A date whose parts in UTC are what the zone's clocks show at a time.
 * @param {string | number} time
 */
export function wallClock(time) {
  const t = new Date(time).getTime();
  return new Date(t + offsetAt(t));
}

/**
 * The inverse of wallClock.
 * @param {number} wall
 */
export const fromWallClock = (wall) => wall - offsetAt(wall - offsetAt(wall));
