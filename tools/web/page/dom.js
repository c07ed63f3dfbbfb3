// Names come from the profiled program, so they enter the page only as text nodes and attributes.
import { formatCount } from "./format.js";

/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */
/** @typedef {Node | string | null | false | undefined} Child */

/**
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes a function listens for the event that its key names
 * @param {Child[]} children
 */
function populate(node, attributes, children) {
	for (const [key, value] of Object.entries(attributes)) {
		if (typeof value === "function") node.addEventListener(key, value);
		else if (value !== undefined) node.setAttribute(key, String(value));
	}
	for (const child of children) if (child) node.append(child);
	return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function html(tag, attributes = {}, ...children) {
	return populate(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
	const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
	return populate(node, attributes, children);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {string} lead
 * @param {...Child} children
 */
export function section(id, title, lead, ...children) {
	const heading = html("header", {}, html("h2", {}, title), html("p", { class: "muted" }, lead));
	return html("section", { id, "aria-label": title }, heading, ...children);
}

/**
 * A list that shows its first items, and the rest on request.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {number} step
 * @param {(item: Item, index: number) => Node} render
 * @returns {HTMLButtonElement} the button that shows more
 */
export function fillInSteps(list, items, step, render) {
	let shown = 0;
	const extend = () => {
		list.append(...items.slice(shown, shown + step).map((item, i) => render(item, shown + i)));
		shown += step;
		step *= 2;
		more.hidden = shown >= items.length;
		more.textContent = `Show more (${formatCount(items.length - shown)} left)`;
	};
	const more = html("button", { class: "more", click: extend });
	list.replaceChildren();
	extend();
	return more;
}
