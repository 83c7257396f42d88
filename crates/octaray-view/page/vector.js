// Vectors as arrays of three numbers, which is how they travel.

/** @typedef {[number, number, number]} Vector */

/** @type {(a: Vector, b: Vector, times?: number) => Vector} */
export const add = (a, b, times = 1) => [a[0] + b[0] * times, a[1] + b[1] * times, a[2] + b[2] * times];

/** @type {(a: Vector, b: Vector) => Vector} */
export const subtract = (a, b) => add(a, b, -1);

/** @type {(a: Vector, factor: number) => Vector} */
export const scale = (a, factor) => add([0, 0, 0], a, factor);

/** @type {(a: Vector, b: Vector, share: number) => Vector} */
export const mix = (a, b, share) => add(a, subtract(b, a), share);

/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(a: Vector, b: Vector) => number} */
export const distance = (a, b) => Math.hypot(...subtract(a, b));

/** @type {(a: Vector) => Vector} */
export const normalize = (a) => scale(a, 1 / Math.hypot(...a));

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/**
 * Drops the decimals that are below about a millionth of `size`.
 * @type {(value: number, size: number) => number}
 */
export const round = (value, size) => Number(value.toFixed(clamp(Math.ceil(6 - Math.log10(size)), 0, 100)));

/** @type {(a: Vector, size: number) => Vector} */
export const rounded = (a, size) => [round(a[0], size), round(a[1], size), round(a[2], size)];

/** @type {(bounds: [Vector, Vector]) => Vector[]} */
export const corners = ([low, high]) =>
  [low, high].flatMap(([x]) =>
    [low, high].flatMap(([, y]) => [low, high].map(([, , z]) => /** @type {Vector} */ ([x, y, z]))),
  );

/** @type {Map<string, Vector>} */
export const AXES = new Map([
  ["+X", [1, 0, 0]],
  ["−X", [-1, 0, 0]],
  ["+Y", [0, 1, 0]],
  ["−Y", [0, -1, 0]],
  ["+Z", [0, 0, 1]],
  ["−Z", [0, 0, -1]],
]);

/** @type {(a: Vector) => string | undefined} */
export const axisName = (a) => [...AXES].find(([, axis]) => distance(axis, a) === 0)?.[0];
