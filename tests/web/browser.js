// What a reader does, in the browser that TEST_BROWSER names.
import { pathToFileURL } from "node:url";
import { Chromium } from "./chromium.js";
import { Firefox } from "./firefox.js";

export const KEYS = {
	enter: "\uE007",
	escape: "\uE00C",
	right: "\uE014",
	down: "\uE015",
	end: "\uE010",
	shift: "\uE008",
	control: "\uE009",
};

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";

export class Browser {
	driver = process.env.TEST_BROWSER === "firefox" ? new Firefox() : new Chromium();

	/**
	 * @param {string} path
	 * @param {object} body
	 */
	send(path, body = {}) {
		return this.driver.send(path, body);
	}

	/** @param {string} address a file, and perhaps a fragment */
	async open(address) {
		await this.send("/url", { url: "about:blank" });
		await this.send("/url", { url: new URL(address, pathToFileURL("./")).href });
	}

	/**
	 * @param {string} script the body of a function
	 * @param {...unknown} args
	 */
	evaluate(script, ...args) {
		return this.send("/execute/sync", { script, args });
	}

	/**
	 * @param {string} selector
	 * @returns {Promise<string[]>}
	 */
	texts(selector) {
		const script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)";
		return this.evaluate(script, selector);
	}

	/**
	 * The first element that matches and contains the text, scrolled into view.
	 * @param {string} selector
	 * @param {string} text
	 */
	async find(selector, text) {
		const script = `const found = [...document.querySelectorAll(arguments[0])]
			.find(e => e.textContent.includes(arguments[1]));
			found?.scrollIntoView({ block: "center" });
			return found`;
		const element = await this.evaluate(script, selector, text);
		if (!element) throw new Error(`no ${selector} holds "${text}"`);
		return `/element/${element[ELEMENT]}`;
	}

	/**
	 * @param {string} selector
	 * @param {string} text
	 */
	click(selector, text = "") {
		return this.drag(selector, 0, 0, text);
	}

	/**
	 * @param {string} selector
	 * @param {string} keys
	 */
	async type(selector, keys) {
		await this.send(`${await this.find(selector, "")}/value`, { text: keys });
	}

	/**
	 * Presses the keys together, on the first element that matches and contains the text.
	 * @param {string} selector
	 * @param {string} text
	 * @param {...string} keys
	 */
	async press(selector, text, ...keys) {
		const element = (await this.find(selector, text)).split("/")[2];
		await this.evaluate("arguments[0].focus()", { [ELEMENT]: element });
		const actions = ["keyDown", "keyUp"].flatMap((type) => keys.map((value) => ({ type, value })));
		await this.send("/actions", { actions: [{ type: "key", id: "keys", actions }] });
	}

	/**
	 * @param {string} selector
	 * @param {number} from pixels from the element's centre
	 * @param {number} to
	 * @param {string} text
	 */
	async drag(selector, from, to, text = "") {
		const origin = { [ELEMENT]: (await this.find(selector, text)).split("/")[2] };
		const actions = [
			{ type: "pointerMove", origin, x: from, y: 0 },
			{ type: "pointerDown", button: 0 },
			{ type: "pointerMove", origin: "pointer", x: to - from, y: 0 },
			{ type: "pointerUp", button: 0 },
		];
		await this.send("/actions", { actions: [{ type: "pointer", id: "mouse", actions }] });
	}

	/** What the clipboard holds. */
	async paste() {
		await this.evaluate("document.body.append(document.createElement('textarea'))");
		await this.press("body > textarea", "", KEYS.control, "v");
		return this.evaluate("const box = document.body.lastChild; box.remove(); return box.value");
	}

	/**
	 * The texts of the matching elements that are cut short, or reach past the window's sides.
	 * @param {string} selector
	 * @returns {Promise<string[]>}
	 */
	cutOff(selector) {
		const script = `const all = [...document.querySelectorAll(arguments[0])];
			if (!all.length) throw new Error("nothing matches");
			return all.filter(e => e.scrollWidth > e.clientWidth + 1 ||
				e.getBoundingClientRect().left < 0 || e.getBoundingClientRect().right > innerWidth)
				.map(e => e.textContent)`;
		return this.evaluate(script, selector);
	}
}
