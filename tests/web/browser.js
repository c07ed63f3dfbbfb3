// Headless Chromium, driven through a chromedriver of its own.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

export const KEYS = { enter: "\uE007", escape: "\uE00C", right: "\uE014", down: "\uE015" };

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
const FLAGS = [
	"--headless",
	"--disable-gpu",
	"--disable-quic",
	"--no-first-run",
	"--disable-background-networking",
	"--disable-component-update",
	"--disable-sync",
	"--host-resolver-rules=MAP * ~NOTFOUND",
	"--window-size=1320,1000",
	// Chromium refuses to start its sandbox as root.
	...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];

export class Browser {
	driver = spawn("chromedriver", ["--port=0"], { stdio: ["ignore", "pipe", "inherit"] });
	address = "";

	async start() {
		for await (const line of createInterface(this.driver.stdout)) {
			const port = /started successfully on port (\d+)/.exec(line)?.[1];
			this.address = `http://127.0.0.1:${port}/session`;
			if (port) break;
		}
		const alwaysMatch = {
			"goog:chromeOptions": { args: FLAGS },
			"goog:loggingPrefs": { browser: "ALL", performance: "ALL" },
		};
		const { sessionId } = await this.send("", { capabilities: { alwaysMatch } });
		this.address += `/${sessionId}`;
	}

	async stop() {
		await fetch(this.address, { method: "DELETE" }).finally(() => this.driver.kill());
	}

	/**
	 * @param {string} path
	 * @param {object} body
	 * @returns {Promise<any>}
	 */
	async send(path, body = {}) {
		const request = { method: "POST", body: JSON.stringify(body) };
		const { value } = await (await fetch(this.address + path, request)).json();
		if (value?.error) throw new Error(value.message);
		return value;
	}

	/** @param {string} file */
	async open(file) {
		await this.requests();
		await this.send("/url", { url: pathToFileURL(file).href });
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
	async click(selector, text = "") {
		await this.send(`${await this.find(selector, text)}/click`);
	}

	/**
	 * @param {string} selector
	 * @param {string} keys
	 */
	async type(selector, keys) {
		await this.send(`${await this.find(selector, "")}/value`, { text: keys });
	}

	/** What the page has written to the console since the last call. */
	messages() {
		return this.send("/se/log", { type: "browser" });
	}

	/** The URLs that files have asked for since the last call. */
	async requests() {
		/** @type {{message: string}[]} */
		const entries = await this.send("/se/log", { type: "performance" });
		return entries
			.map((entry) => JSON.parse(entry.message).message)
			.filter(({ method }) => method === "Network.requestWillBeSent")
			.filter(({ params }) => params.documentURL.startsWith("file:"))
			.map(({ params }) => params.request.url);
	}
}
