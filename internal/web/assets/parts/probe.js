// Reading a chart and zooming into it, alike by mouse, finger and keyboard.

import { button, fill, h } from '../lib/dom.js';

/** A shorter drag is a click. */
const leastDrag = 6;

/**
 * @param {HTMLElement} host
 * @param {uPlot} plot
 * @param {import('./chart.js').Frame} frame
 * @param {(point: number) => Node[]} describe
 */
export function probe(host, plot, { times, until, step = 0, zoom }, describe) {
  const { over } = plot;
  const shade = h('div', { class: 'shade', hidden: true });
  const tip = h('div', { class: 'tip', hidden: true, 'aria-live': 'polite' });
  over.append(shade, tip);
  over.classList.toggle('zooms', !!zoom);
  let point = -1;
  /** @type {number | undefined} */
  let dragFrom;

  /** @param {number} i */
  const endOf = (i) => (step ? (times[i + 1] ?? until) : times[i]);
  /** @param {number} x */
  const within = (x) => Math.max(0, Math.min(over.clientWidth, x));
  /** @param {PointerEvent} event */
  const xOf = (event) => within(event.clientX - over.getBoundingClientRect().left);

  /**
   * @param {number} from
   * @param {number} to
   */
  function cover(from, to) {
    shade.hidden = false;
    shade.style.left = `${Math.min(from, to)}px`;
    shade.style.width = `${Math.max(1, Math.abs(to - from))}px`;
  }

  /** @param {number} wanted */
  function pointAt(wanted, offersZoom = false) {
    point = Math.max(0, Math.min(times.length - 1, wanted));
    if (!times.length) return;
    const [left, right] = [times[point], endOf(point)].map((time) => within(plot.valToPos(time, 'x')));
    cover(left, right);
    fill(tip, describe(point), offersZoom && button('Zoom in', zoomToBar));
    tip.hidden = false;
    const beside = left > over.clientWidth / 2 ? left - tip.offsetWidth - 8 : right + 8;
    tip.style.left = `${Math.max(-over.offsetLeft, Math.min(beside, over.clientWidth - tip.offsetWidth))}px`;
  }

  function leave() {
    dragFrom = undefined;
    shade.hidden = tip.hidden = true;
  }

  const zoomToBar = () => step && point >= 0 && zoom?.(times[point], endOf(point));

  over.addEventListener('pointerdown', (event) => {
    if (event.target instanceof HTMLButtonElement) return;
    pointAt(plot.posToIdx(xOf(event)));
    if (!zoom || event.button !== 0) return;
    dragFrom = xOf(event);
    over.setPointerCapture(event.pointerId);
  });
  over.addEventListener('pointermove', (event) => {
    if (event.target instanceof HTMLButtonElement) return;
    if (dragFrom === undefined) return pointAt(plot.posToIdx(xOf(event)));
    tip.hidden = true;
    cover(dragFrom, xOf(event));
  });
  over.addEventListener('pointerup', (event) => {
    if (dragFrom === undefined) return;
    const [from, to] = [dragFrom, xOf(event)].sort((a, b) => a - b);
    leave();
    if (to - from >= leastDrag) return zoom?.(plot.posToVal(from, 'x'), plot.posToVal(to, 'x'));
    if (step && event.pointerType === 'mouse') return zoomToBar();
    // A finger cannot hover, so its tap reads the value.
    pointAt(point, !!step);
  });
  over.addEventListener('pointercancel', leave);
  over.addEventListener('pointerleave', (event) => event.pointerType === 'mouse' && leave());
  host.addEventListener('focusout', ({ relatedTarget: next }) => (next instanceof Node && host.contains(next)) || leave());
  host.addEventListener('keydown', (event) => {
    if (event.key === 'ArrowLeft') pointAt(point < 0 ? times.length : point - 1);
    else if (event.key === 'ArrowRight') pointAt(point + 1);
    else if (event.key === 'Enter') zoomToBar();
    else return;
    event.preventDefault();
  });
}
