// A small site with a story: a chiller's fan is slowed down, and four minutes later its compressor starts to trip.

export const minute = 60_000;
export const hour = 60 * minute;

/** The records are years from any clock that runs the tests. */
export const end = Date.parse('2021-03-10T12:00:00Z');
export const tripsAt = end - 3 * hour;

export const configuration = `
gateway = "plant-7"

[streams.settings.history]
entity = "Settings"
by = "user"

[views.trips]
title = "Compressor trips"
stream = "logs"
where = "module = 'compressor'"
fields = [{ field = "pressure", label = "Druck", unit = "bar" }, { field = "code", label = "Cause", enum = { 7 = "Too hot" } }]

[views.readings]
title = "Readings"
layout = "rows"
stream = "logs"
fields = [{ field = "temp", label = "Temperature" }]
`;

/** @param {number} time */
export const iso = (time) => new Date(time).toISOString();

/** A reading from each of four devices every ten minutes for two days, and the trips. */
export function logs() {
  const readings = Array.from({ length: 4 * 288 }, (_, i) => ({
    ts: iso(end - Math.floor(i / 4) * 10 * minute),
    device: ['chiller-3', 'pump-1', 'pump-2', 'door-9'][i % 4],
    type: ['chiller', 'pump', 'pump', 'door'][i % 4],
    level: i % 200 === 1 ? 'error' : 'info',
    module: 'sensor',
    msg: `sample ${i}`,
    temp: 20 + (i % 17),
    net: { ssid: `floor-${i % 2}` },
  }));
  const trips = Array.from({ length: 40 }, (_, i) => ({
    ts: iso(tripsAt + 1000 + i * 5000),
    device: 'chiller-3',
    type: 'chiller',
    level: 'error',
    module: 'compressor',
    msg: `compressor tripped, try ${i + 1}`,
    pressure: 31.5,
    code: i ? 7 : 99,
  }));
  return [...readings, ...trips];
}

export function settings() {
  /**
   * @param {number} time
   * @param {string} device
   * @param {string} user
   * @param {number[]} rpm
   */
  const change = (time, device, user, [before, after]) => ({
    ts: iso(time),
    device,
    user,
    before: { fan: { max_rpm: before }, mode: 'auto' },
    after: { fan: { max_rpm: after }, mode: 'auto' },
  });
  return [
    change(tripsAt - 4 * minute, 'chiller-3', 'night-shift', [1400, 600]),
    change(tripsAt - 2 * minute, 'pump-1', 'bystander', [900, 950]),
    change(tripsAt + 2 * hour, 'chiller-3', 'day-shift', [600, 1400]),
  ];
}
