// Buttons, links and boxes that change the address, and the button that copies.
import { addressOf, chosen, follow, navigate, showPlace } from "./address.js";
import { html } from "./dom.js";

/** @import { Changes } from "./address.js" */
/** @import { Child } from "./dom.js" */

const COPIED_MILLISECONDS = 2000;

/**
 * Buttons of which one is pressed.
 * @param {string} place
 * @param {string} key
 * @param {string} label
 * @param {{name: string, title: string}[]} options
 * @param {number} usual
 */
export function choices(place, key, label, options, usual = 0) {
	const index = () => {
		const found = options.findIndex(({ name }) => name === chosen(key));
		return found < 0 ? usual : found;
	};
	const buttons = options.map(({ name, title }) =>
		html("button", { click: () => navigate(place, { [key]: name }) }, title),
	);
	follow([key], () =>
		buttons.forEach((button, i) => button.setAttribute("aria-pressed", `${i === index()}`)),
	);
	const view = html("div", { class: "choices", role: "group", "aria-label": label }, ...buttons);
	return { view, index };
}

/**
 * A whole search is one step of the history.
 * @param {string} place
 * @param {string} key
 * @param {string} label
 */
export function searchBox(place, key, label) {
	const input = () => navigate(place, { [key]: box.value }, chosen(key) !== "");
	/** @type {HTMLInputElement} */
	const box = html("input", { type: "search", placeholder: label, "aria-label": label, input });
	follow([key], () => box.value !== chosen(key) && (box.value = chosen(key)));
	return box;
}

/**
 * Following it keeps the reader's other choices; its own address has none of them.
 * @param {string} place
 * @param {() => Changes} changes
 * @param {...Child} children
 */
export function link(place, changes, ...children) {
	const click = (/** @type {MouseEvent} */ event) => {
		if (event.ctrlKey || event.metaKey || event.shiftKey) return;
		event.preventDefault();
		navigate(place, changes());
		showPlace();
	};
	const href = addressOf(place, changes(), new URLSearchParams());
	return html("a", { href, click }, ...children);
}

/**
 * @param {string} label
 * @param {() => string} text
 */
export function copyButton(label, text) {
	// navigator.clipboard is missing from pages that come over plain HTTP, as those of CI often do.
	const click = () => {
		const source = html("textarea", { class: "unseen", readonly: true }, text());
		button.after(source);
		source.select();
		button.textContent = document.execCommand("copy") ? "Copied" : "The browser refused";
		source.remove();
		button.focus();
		setTimeout(() => (button.textContent = label), COPIED_MILLISECONDS);
	};
	/** @type {HTMLElement} */
	const button = html("button", { class: "copy", "aria-live": "polite", click }, label);
	return button;
}

/**
 * @param {string} title
 * @param {string} text
 */
export function terminalText(title, text) {
	return html(
		"details",
		{ class: "terminal" },
		html("summary", {}, title),
		html("pre", { tabindex: 0 }, text),
		copyButton("Copy text", () => text),
	);
}
