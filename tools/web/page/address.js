// What the reader has chosen lives in the address, so that Back undoes it and a link keeps it:
// "#tables&by=type&open=type.3". The first word is the section to show.

/** @typedef {Record<string, string | number | null>} Changes null or "" removes a key */

/** @type {{keys: string[], seen: string | null, draw: () => void}[]} */
const followers = [];

function addressParts() {
	const [place, ...rest] = location.hash.slice(1).split("&");
	return { place, values: new URLSearchParams(rest.join("&")) };
}

/** @param {string} key */
export function chosen(key) {
	return addressParts().values.get(key) ?? "";
}

/** @param {string} key */
export function chosenList(key) {
	return chosen(key).split(",").filter(Boolean);
}

/**
 * The key's list, with the item added or else taken out.
 * @param {string} key
 * @param {string} item
 */
export function toggled(key, item) {
	const items = new Set(chosenList(key));
	if (!items.delete(item)) items.add(item);
	return [...items].join(",");
}

/**
 * @param {string} place
 * @param {Changes} changes
 * @param {URLSearchParams} values
 */
export function addressOf(place, changes, values = addressParts().values) {
	for (const [key, value] of Object.entries(changes)) {
		if (value === null || value === "") values.delete(key);
		else values.set(key, String(value));
	}
	return `#${[place, values.toString().replaceAll("%2C", ",")].filter(Boolean).join("&")}`;
}

function drawChanges() {
	for (const follower of followers) {
		const now = JSON.stringify(follower.keys.map(chosen));
		if (now === follower.seen) continue;
		follower.seen = now;
		follower.draw();
	}
}

/**
 * Draws once the page is in place, and whenever one of the keys changes.
 * @param {string[]} keys
 * @param {() => void} draw
 */
export function follow(keys, draw) {
	followers.push({ keys, seen: null, draw });
}

/**
 * @param {string} place
 * @param {Changes} changes
 * @param {boolean} amend the latest step of the history, rather than add one
 */
export function navigate(place, changes, amend = false) {
	const address = addressOf(place, changes);
	if (address !== location.hash) history[amend ? "replaceState" : "pushState"]("seen", "", address);
	drawChanges();
}

/** Scrolls to the address's section, or to what is marked as current in it. */
export function showPlace() {
	const part = document.getElementById(addressParts().place);
	const current = part?.querySelector("[aria-current]");
	(current ?? part)?.scrollIntoView();
	if (current instanceof HTMLElement) current.focus({ preventScroll: true });
}

export function followAddress() {
	const arrive = () => {
		drawChanges();
		// The browser restores the position of a step that it has seen.
		if (history.state) return;
		showPlace();
		history.replaceState("seen", "");
	};
	addEventListener("popstate", arrive);
	arrive();
}
