// Light and dark. The system decides, until the user chooses the other.

import { redrawCharts } from './parts/chart.js';

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const systemTheme = () => (prefersDark.matches ? 'dark' : 'light');

function apply() {
  document.documentElement.dataset.theme = localStorage.getItem('theme') ?? systemTheme();
  redrawCharts();
}

export function startTheme() {
  prefersDark.addEventListener('change', apply);
  apply();
}

export function toggleTheme() {
  const other = document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark';
  if (other === systemTheme()) localStorage.removeItem('theme');
  else localStorage.setItem('theme', other);
  apply();
}
