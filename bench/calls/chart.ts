export interface Bar {
  title: string;
  /** In seconds. */
  ours: number;
  python: number;
}

const [WIDTH, LEFT, ROW, TOP] = [760, 220, 30, 44];
const LONGEST_BAR = 330;

/** An SVG of how many times as fast as Python each call is. */
export function chartOf(bars: Bar[]): string {
  const most = Math.max(...bars.map(({ ours, python }) => python / ours));
  const nanoseconds = (seconds: number): string => (seconds * 1e9).toFixed(0);
  const rows = bars.map(({ title, ours, python }, index) => {
    const [y, width] = [TOP + ROW * index, Math.round((LONGEST_BAR * python) / ours / most)];
    const label = `${(python / ours).toFixed(1)}× (${nanoseconds(ours)} ns against ${nanoseconds(python)})`;
    return (
      `<text x="${LEFT - 8}" y="${y + 15}" text-anchor="end">${title}</text>` +
      `<rect x="${LEFT}" y="${y}" width="${width}" height="20" fill="#3178c6"/>` +
      `<text x="${LEFT + width + 8}" y="${y + 15}">${label}</text>`
    );
  });
  const [height, parity] = [TOP + ROW * bars.length + 8, LEFT + Math.round(LONGEST_BAR / most)];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="13">`,
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    `<text x="${LEFT}" y="24" font-weight="bold">Times as fast as the Python binding (dashed: Python)</text>`,
    ...rows,
    `<path d="M${parity} ${TOP - 6}V${height - 10}" stroke="#000" stroke-dasharray="4 3"/>`,
    "</svg>\n",
  ].join("\n");
}
