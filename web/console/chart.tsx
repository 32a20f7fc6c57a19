import type { ReactNode } from "react";

interface Series {
  name: string;
  /** One for each period. Undefined where there is nothing to measure. */
  values: (number | undefined)[];
}

interface ChartProps {
  title: string;
  /** Bars are stacked. */
  kind: "bars" | "lines";
  periods: string[];
  series: Series[];
  format(value: number): string;
}

const [width, height, left, top, bottom] = [1_040, 170, 64, 10, 24];
const plotHeight = height - top - bottom;
/** As many as the style sheet has colours. */
export const maxSeries = 6;

export function Chart({ title, kind, periods, series, format }: ChartProps): ReactNode {
  const stackedBelow = (end: number, at: number): number =>
    series.slice(0, end).reduce((sum, { values }) => sum + (values[at] ?? 0), 0);
  const tops = periods.flatMap((_, at) =>
    kind === "bars" ? stackedBelow(series.length, at) : series.map(({ values }) => values[at] ?? 0),
  );
  const step = roundUp(Math.max(...tops, 2) / 2);
  const band = (width - left) / periods.length;
  const x = (at: number): number => left + band * (at + 0.5);
  const y = (value: number): number => top + plotHeight * (1 - value / (2 * step));

  function mark(index: number, at: number, value: number, name: string): ReactNode {
    const tip = <title>{`${periods[at]}, ${name}: ${format(value)}`}</title>;
    if (kind === "lines") {
      return (
        <circle key={at} cx={x(at)} cy={y(value)} r={3.5}>
          {tip}
        </circle>
      );
    }
    const box = {
      x: x(at) - band * 0.35,
      y: y(stackedBelow(index + 1, at)),
      width: band * 0.7,
      height: y(0) - y(value),
    };
    return (
      <rect key={at} {...box}>
        {tip}
      </rect>
    );
  }

  /** The line breaks where a period has no value. */
  const pathOf = (values: Series["values"]): string =>
    values
      .map((value, at) =>
        value === undefined ? "" : `${values[at - 1] === undefined ? "M" : "L"}${x(at)} ${y(value)}`,
      )
      .join("");

  return (
    <figure className="chart card padded">
      <figcaption>
        <h2>{title}</h2>
        {series.map(({ name }, index) => (
          <span key={name} className="legend" data-series={index}>
            {name}
          </span>
        ))}
      </figcaption>
      <svg viewBox={`0 0 ${width} ${height}`} role="img" aria-label={title}>
        {[0, step, 2 * step].map((value) => (
          <g key={value}>
            <line x1={left} x2={width} y1={y(value)} y2={y(value)} />
            <text x={left - 8} y={y(value) + 4} textAnchor="end">
              {format(value)}
            </text>
          </g>
        ))}
        {periods.map(
          (label, at) =>
            (periods.length - at) % 4 === 2 && (
              <text key={x(at)} x={x(at)} y={height - 4} textAnchor="middle">
                {label}
              </text>
            ),
        )}
        {series.map(({ name, values }, index) => (
          <g key={name} data-series={index}>
            {kind === "lines" && <path d={pathOf(values)} />}
            {values.map((value, at) => value !== undefined && mark(index, at, value, name))}
          </g>
        ))}
      </svg>
    </figure>
  );
}

/** Up to a whole number with a single significant digit. */
function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return Math.ceil(value / unit) * unit;
}
