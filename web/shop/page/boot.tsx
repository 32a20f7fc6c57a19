interface Look {
  colour: string;
  sole: string;
  /** Where the shaft ends, from the top of the picture. */
  top: number;
  laces?: string;
  collar?: string;
  gusset?: boolean;
  toeCap?: boolean;
  lugs?: boolean;
}

const looks: Record<string, Look> = {
  ridge: { colour: "#a8602f", sole: "#33291f", top: 54, laces: "#d8402f", collar: "#4a3222", lugs: true },
  mews: { colour: "#6b3029", sole: "#2a201c", top: 52, gusset: true },
  marsh: { colour: "#4d6b4a", sole: "#a9793f", top: 20, collar: "#3a5339", lugs: true },
  forge: { colour: "#cf9440", sole: "#4b3521", top: 40, laces: "#4b3521", toeCap: true, lugs: true },
  dune: { colour: "#bfa27c", sole: "#8a6742", top: 74, laces: "#6b4f32" },
  drift: { colour: "#46607d", sole: "#262d38", top: 36, laces: "#f0e6d2", collar: "#f7f0e1", toeCap: true, lugs: true },
};

const shade = "#00000026";

/** A drawing of a product, so that the shop needs no pictures. */
export function Boot({ sku }: { sku: string }) {
  const look = looks[sku];
  if (!look) return null;
  const { colour, sole, top, laces, collar, gusset, toeCap, lugs } = look;
  const upper = `M54 ${top}q34 9 68-2L126 90c4 22 32 32 60 37 22 4 32 13 32 31H50c-6-23 0-40 5-54 3-12 1-20-1-${104 - top}z`;
  const eyelets = [
    ...[48, 62, 76].filter((y) => y > top + 10).map((y) => [113, y, 0]),
    [115, 92, -12],
    [122, 106, -35],
    [134, 117, -52],
    [149, 125, -64],
  ];
  return (
    <svg className="boot" viewBox="6 0 250 200" strokeLinecap="round" aria-hidden="true">
      <ellipse cx="134" cy="179" rx="102" ry="6" fill="#00000014" />
      <rect x="50" y={top - 12} width="9" height="30" rx="4" fill={sole} transform={`rotate(-10 54 ${top})`} />
      <path d={upper} fill={colour} />
      <path d="M53 110c24 2 40 20 44 48H50c-5-19-2-34 3-48z" fill={shade} />
      <path d="M54 116c20 3 33 18 37 39M104 152h108" fill="none" stroke="#ffffff55" strokeDasharray="3 4" />
      <path d="M168 131c16 2 30 4 37 11" fill="none" stroke="#ffffff30" strokeWidth="4" />
      {toeCap && <path d="M182 126c24 4 36 12 36 32h-46q0-20 10-32z" fill={shade} />}
      {gusset && <path d={`M73 ${top + 3}q16 2 32-1l-3 48q-12 16-25 0z`} fill="#241a18" />}
      {collar && <path d={`M57 ${top + 3}q31 8 62-2`} fill="none" stroke={collar} strokeWidth="13" />}
      {laces &&
        eyelets.map(([x, y, angle]) => (
          <g key={y} transform={`translate(${x} ${y}) rotate(${angle})`}>
            <circle r="3.2" fill="#ecd9ae" />
            <path d="M0 0l12-3" stroke={laces} strokeWidth="3" />
          </g>
        ))}
      <path d="M47 158h174q2 12-9 15h-72q-20 0-40-6v8H52q-5 0-5-5z" fill={sole} />
      {lugs && (
        <path d="M52 176h47M138 174h72" stroke={sole} strokeWidth="6" strokeDasharray="8 5" strokeLinecap="butt" />
      )}
      <path d="M48 158h172" stroke="#d9b98a" strokeWidth="4" />
    </svg>
  );
}
