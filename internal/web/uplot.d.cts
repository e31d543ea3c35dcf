// index.html loads uPlot as a classic script, which makes it a global.

import uPlot = require('uplot');

export = uPlot;
export as namespace uPlot;
