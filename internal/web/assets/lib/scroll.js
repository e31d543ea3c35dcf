// Back and Forward return to where a screen was scrolled, even in a list that has to be loaded again.

/** @typedef {{y: number, row?: string, rowTop?: number}} Spot */

const savePause = 150;
const lookEvery = 50;

let saving = 0;
let restoring = 0;

/** New records push the others down, so a row marks the spot better than a distance does. */
function currentSpot() {
  const row = document.elementFromPoint(innerWidth / 4, innerHeight / 2)?.closest('.list .row');
  const isMarked = scrollY > 0 && row instanceof HTMLElement;
  return isMarked ? { y: scrollY, row: row.dataset.place, rowTop: row.getBoundingClientRect().top } : { y: scrollY };
}

function saveSoon() {
  clearTimeout(saving);
  saving = window.setTimeout(() => restoring || history.replaceState(currentSpot(), ''), savePause);
}

function stopRestoring() {
  clearInterval(restoring);
  restoring = 0;
}

/**
 * Goes as near to a spot as the screen yet allows. At its end, a list loads more by itself.
 * @param {Spot} spot
 */
function approach({ y, row: place, rowTop = 0 }) {
  if (document.querySelector('main :is([data-state=loading], [data-state=filling])')) return;
  const row = place && document.querySelector(`.list .row[data-place="${CSS.escape(place)}"]`);
  if (row) {
    const distance = row.getBoundingClientRect().top - rowTop;
    // Rows get their true heights as they come into view, so the first move may miss.
    const from = scrollY;
    scrollBy(0, distance);
    if (Math.abs(scrollY - from) < 1 && (Math.abs(distance) < 1 || !canGrow())) stopRestoring();
    return;
  }
  const height = document.documentElement.scrollHeight;
  const isWorthLoading = canGrow() && height < (place ? 2 * y : y) + innerHeight;
  scrollTo(0, isWorthLoading ? height : y);
  if (!isWorthLoading) stopRestoring();
}

const canGrow = () => !!document.querySelector('main .more.endless > button:not([hidden])');

export function startKeepingScroll() {
  history.scrollRestoration = 'manual';
  addEventListener('scroll', saveSoon, { passive: true });
  addEventListener('hashchange', saveSoon);
  addEventListener('popstate', ({ state }) => {
    stopRestoring();
    if (state) restoring = window.setInterval(() => approach(state), lookEvery);
  });
  for (const type of ['wheel', 'pointerdown', 'keydown']) addEventListener(type, stopRestoring, { passive: true });
}
