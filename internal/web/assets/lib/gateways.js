// Which of a hub's gateways a screen is about.

import { current } from './address.js';
import { session } from './api.js';

/** The chosen names, in which * is any text. None means all. A device's screen is about its own gateway, whatever was chosen. */
export function chosenGateways() {
  const { params } = current();
  return session.isHub ? params.getAll(params.has('on') ? 'on' : 'gateway') : [];
}

/** The gateway that is chosen, if that is exactly one. Some routes answer for only one at a time. */
export function oneGateway() {
  const [name, ...others] = chosenGateways();
  return others.length || name?.includes('*') ? undefined : name;
}
