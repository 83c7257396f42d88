// Moves of a camera. Each takes a pose and returns another.
//
// A place in the picture is measured from its centre, rightwards and upwards, in half heights.

import { add, clamp, corners, cross, distance, dot, mix, normalize, scale, subtract } from "./vector.js";

/** @import { Vector } from "./vector.js" */
/** @typedef {[number, number]} Place */
/**
 * @typedef {object} Pose
 * @property {Vector} eye
 * @property {Vector} target
 * @property {Vector} up Of unit length.
 * @property {number} fov In degrees, vertically.
 * @property {number | null} height Makes the view orthographic.
 */

/** Straight down, nothing would say which way the picture is turned. */
const STEEPEST = Math.PI / 2 - 1e-3;
/** The share of the picture that a framed box fills. */
const FILL = 0.92;

/** The least and the greatest height of a view, in sizes of the scene. */
const CLOSEST = 1e-6;
const FARTHEST = 1e3;

/**
 * The renderer's rule, by which it also turns a picture that looks straight down.
 * @type {(up: Vector) => Vector}
 */
const front = (up) => (Math.abs(up[2]) > 0.9 ? [0, -Math.sign(up[2]), 0] : [0, 0, 1]);

/** @param {Pose} pose */
export function axes({ eye, target, up }) {
  const forward = normalize(subtract(target, eye));
  const side = cross(forward, up);
  const right = normalize(Math.hypot(...side) > 1e-6 ? side : cross(up, front(up)));
  return { forward, right, top: cross(right, forward) };
}

/** @type {(pose: Pose) => number} */
export const reach = (pose) => distance(pose.eye, pose.target);

/** @type {(pose: Pose) => number} */
const slope = (pose) => Math.tan((pose.fov * Math.PI) / 360);

/**
 * Half the height of the view, at the target.
 * @type {(pose: Pose) => number}
 */
export const halfHeight = (pose) => (pose.height === null ? reach(pose) * slope(pose) : pose.height / 2);

/**
 * From the target to a place in the picture.
 * @param {Pose} pose
 * @param {Place} place
 */
export function offset(pose, [x, y]) {
  const { right, top } = axes(pose);
  return scale(add(scale(right, x), top, y), halfHeight(pose));
}

/** @type {(pose: Pose, by: Vector) => Pose} */
export const shift = (pose, by) => ({ ...pose, eye: add(pose.eye, by), target: add(pose.target, by) });

/**
 * Turns the line of sight rightwards and upwards by radians, around the target or the eye.
 * @param {Pose} pose
 * @param {Place} angles
 * @param {boolean} aroundTarget
 * @returns {Pose}
 */
export function turn(pose, [yaw, pitch], aroundTarget) {
  const { forward, right } = axes(pose);
  const level = add(scale(cross(pose.up, right), Math.cos(yaw)), right, Math.sin(yaw));
  const rise = clamp(Math.asin(clamp(dot(forward, pose.up), -1, 1)) + pitch, -STEEPEST, STEEPEST);
  const sight = scale(add(scale(level, Math.cos(rise)), pose.up, Math.sin(rise)), reach(pose));
  return aroundTarget ? { ...pose, eye: subtract(pose.target, sight) } : { ...pose, target: add(pose.eye, sight) };
}

/** @type {(pose: Pose, side: Vector) => Pose} */
export const lookFrom = (pose, side) => ({ ...pose, eye: add(pose.target, side, reach(pose)) });

/**
 * Looks from the front, a little to the right and above, with this axis up.
 * @type {(pose: Pose, up: Vector) => Pose}
 */
export const stand = (pose, up) => turn(lookFrom({ ...pose, up }, front(up)), [-0.44, -0.35], true);

/**
 * Multiplies the height of the view, and keeps what a place shows there.
 * @param {Pose} pose
 * @param {Place} place
 * @param {number} wanted
 * @param {number} extent The size of the scene, which limits the factor.
 * @returns {Pose}
 */
export function zoom(pose, place, wanted, extent) {
  const share = (2 * halfHeight(pose)) / extent;
  const factor = clamp(wanted, Math.min(CLOSEST / share, 1), Math.max(FARTHEST / share, 1));
  const moved = shift(pose, scale(offset(pose, place), 1 - factor));
  if (pose.height !== null) return { ...moved, height: pose.height * factor };
  return { ...moved, eye: mix(moved.target, moved.eye, factor) };
}

/**
 * Changes the projection, and keeps the size of what is at the target.
 * @param {Pose} pose
 * @param {boolean} isOrthographic
 * @returns {Pose}
 */
export function project(pose, isOrthographic) {
  if (isOrthographic) return { ...pose, height: 2 * halfHeight(pose) };
  return { ...pose, height: null, eye: add(pose.target, axes(pose).forward, -halfHeight(pose) / slope(pose)) };
}

/**
 * Shows all of a box, from the same direction.
 * @param {Pose} pose
 * @param {[Vector, Vector]} bounds
 * @param {number} aspect
 * @returns {Pose}
 */
export function frame(pose, bounds, aspect) {
  const { forward, right, top } = axes(pose);
  const target = mix(...bounds, 0.5);
  const needs = corners(bounds).map((corner) => {
    const to = subtract(corner, target);
    const half = Math.max(Math.abs(dot(to, right)) / aspect, Math.abs(dot(to, top))) / FILL;
    return { half, back: half / slope(pose) - dot(to, forward) };
  });
  const back = pose.height === null ? Math.max(...needs.map((need) => need.back)) : 1.5 * distance(...bounds);
  const height = pose.height && 2 * Math.max(...needs.map((need) => need.half));
  return { ...pose, target, height, eye: add(target, forward, -back) };
}

/**
 * Where a point shows, and how far ahead of the eye it is.
 * @param {Pose} pose
 * @param {Vector} point
 * @returns {{ place: Place, depth: number }}
 */
export function locate(pose, point) {
  const { forward, right, top } = axes(pose);
  const to = subtract(point, pose.eye);
  const depth = dot(to, forward);
  const half = pose.height === null ? depth * slope(pose) : pose.height / 2;
  return { place: [dot(to, right) / half, dot(to, top) / half], depth };
}
