const COUNT_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const BYTE_UNITS = ["B", "kB", "MB", "GB", "TB", "PB", "EB"];

/** @param {number} count */
export function formatCount(count) {
	return COUNT_FORMAT.format(count);
}

/** @param {number} bytes */
export function formatBytes(bytes) {
	let unit = 0;
	for (; Math.abs(bytes) >= 999.95; unit++) bytes /= 1000;
	return `${bytes.toFixed(unit ? 1 : 0)} ${BYTE_UNITS[unit]}`;
}

/** @param {number} bytes */
export function formatChange(bytes) {
	return `${bytes > 0 ? "+" : ""}${formatBytes(bytes)}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
	const percent = whole ? (100 * part) / whole : 0;
	return `${percent.toFixed(percent && Math.abs(percent) < 9.95 ? 1 : 0)}%`;
}

/** @param {string} text as the terminal would show it */
export function withArrows(text) {
	return text.replaceAll(" -> ", " → ");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
	return `${formatCount(count)} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}
