import type { ReactNode } from "react";

export interface Bar {
  /** Under the bar. */
  label: string;
  /** Says all that the bar shows. */
  tip: string;
  /** Stacked, one for each series. */
  values: number[];
  /** The sessions behind it. */
  href: string;
}

interface ChartProps {
  title: string;
  bars: Bar[];
  /** For the axis. */
  format(value: number): string;
  /** Whether the values are whole numbers, as the axis then must be. */
  isCount?: boolean;
  /** Beside the title, such as a legend. */
  children?: ReactNode;
}

const labelCount = 4;

export function Chart({ title, bars, format, isCount, children }: ChartProps): ReactNode {
  const totals = bars.map(({ values }) => values.reduce((sum, value) => sum + value, 0));
  const highest = Math.max(...totals, 0);
  const top = 2 * roundUp(Math.max(highest / 2, isCount || highest === 0 ? 1 : 0));
  const labelEvery = Math.ceil(bars.length / labelCount);
  return (
    <figure className="chart card padded" aria-label={title}>
      <figcaption>
        <h2>{title}</h2>
        {children}
      </figcaption>
      <div className="axis" aria-hidden>
        {highest > 0 && [top, top / 2, 0].map((value) => <span key={value}>{format(value)}</span>)}
      </div>
      <div className="plot">
        {highest === 0 && <p className="muted">None in this time</p>}
        {bars.map(({ label, tip, values, href }, at) => (
          <div key={href}>
            {Boolean(totals[at]) && (
              <a href={href} aria-label={tip} data-tip={tip}>
                {[...values.entries()].map(
                  ([series, value]) =>
                    value > 0 && (
                      <span key={series} data-series={series} style={{ height: `${(100 * value) / top}%` }} />
                    ),
                )}
              </a>
            )}
            {(bars.length - 1 - at) % labelEvery === 0 && <small aria-hidden>{label}</small>}
          </div>
        ))}
      </div>
    </figure>
  );
}

export function Legend({ names }: { names: string[] }): ReactNode {
  return names.map((name, index) => (
    <span key={name} className="legend" data-series={index}>
      {name}
    </span>
  ));
}

/** Up to a single significant digit. */
function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return Math.ceil(value / unit) * unit;
}
