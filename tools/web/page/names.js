// Long names, shortened so that the function, file and line stay in sight; and searching them.
import { html } from "./dom.js";

const SHORT_NAME_LENGTH = 48;

/** @param {string} site a function, and after two spaces where it is */
export function splitPlace(site) {
	const gap = site.lastIndexOf("  ");
	return gap < 0 ? [site, ""] : [site.slice(0, gap), site.slice(gap + 2)];
}

/**
 * A long name, without what is in its brackets.
 * @param {string} name
 */
export function shortName(name) {
	if (name.length <= SHORT_NAME_LENGTH) return name;
	let short = "";
	let depth = 0;
	for (const [token] of name.matchAll(/operator ?(?:\(\)|<=>|->|[<>]{1,2}=?)|\(\)|->|./gs)) {
		if (token === "<" || token === "(") short += depth++ ? "" : `${token}…`;
		else if (token === ">" || token === ")") short += --depth ? "" : token;
		else if (!depth) short += token;
	}
	return depth ? name : short;
}

/**
 * Where there is too little room, the scope gives way first, and the place never.
 * @param {string} site
 */
export function siteLabel(site) {
	const [name, place] = splitPlace(site);
	const short = shortName(name);
	const cut = short.includes("::") ? short.lastIndexOf("::") : 0;
	return html(
		"span",
		{ class: "site", title: site },
		cut > 0 && html("span", { class: "scope" }, short.slice(0, cut)),
		html("span", { class: "own" }, short.slice(cut)),
		place && html("span", { class: "muted place" }, ` ${place}`),
	);
}

/**
 * What a text must hold to match. A name may be typed as displayed, with its gaps.
 * @param {string} search
 */
export function searchWords(search) {
	return search
		.toLowerCase()
		.replaceAll("→", "->")
		.split(/\s+|…|\.\.\./)
		.filter(Boolean);
}

/**
 * @param {string} text
 * @param {string[]} words
 */
export function holdsWords(text, words) {
	const lower = text.toLowerCase();
	return words.every((word) => lower.includes(word));
}
