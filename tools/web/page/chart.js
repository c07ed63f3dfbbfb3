// Scales and axes for the SVG charts.
import { svg } from "./dom.js";

/**
 * @typedef {object} Scale
 * @property {(value: number) => number} at the pixel of a value
 * @property {number[]} ticks
 * @property {[number, number]} pixels
 */

/**
 * The round step that cuts a range into at most `parts`.
 * @param {number} limit
 * @param {number} parts
 */
export function roundStep(limit, parts) {
	const power = 10 ** Math.floor(Math.log10(limit / parts));
	return power * ([1, 2, 5].find((factor) => factor * power * parts >= limit) ?? 10);
}

/**
 * @param {number} limit
 * @param {number} step between ticks
 * @param {[number, number]} pixels
 * @returns {Scale}
 */
export function linearScale(limit, step, pixels) {
	const [from, to] = pixels;
	const ticks = Array.from({ length: Math.floor(limit / step) + 1 }, (_, index) => index * step);
	return { at: (value) => from + ((to - from) * value) / limit, ticks, pixels };
}

/**
 * @param {number} limit
 * @param {[number, number]} pixels
 * @returns {Scale}
 */
export function logScale(limit, pixels) {
	const doublings = Math.log2(limit);
	const powers = linearScale(doublings, Math.ceil(doublings / 8), pixels);
	return {
		at: (value) => powers.at(Math.log2(Math.max(value, 1))),
		ticks: powers.ticks.map((power) => 2 ** power),
		pixels,
	};
}

/**
 * @param {Scale} x
 * @param {number} baseline
 * @param {(value: number) => string} format
 */
export function bottomAxis(x, baseline, format) {
	return svg(
		"g",
		{ class: "axis" },
		...x.ticks.map((tick) =>
			svg("text", { x: x.at(tick), y: baseline + 16, "text-anchor": "middle" }, format(tick)),
		),
	);
}

/**
 * @param {Scale} x
 * @param {Scale} y
 * @param {(value: number) => string} format
 */
export function leftAxis(x, y, format) {
	const [x1, x2] = x.pixels;
	return svg(
		"g",
		{ class: "axis" },
		...y.ticks.flatMap((tick) => [
			svg("line", { x1, x2, y1: y.at(tick), y2: y.at(tick) }),
			svg("text", { x: x1 - 8, y: y.at(tick) + 4, "text-anchor": "end" }, format(tick)),
		]),
	);
}
