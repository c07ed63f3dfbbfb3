// Headless Chromium, driven through a chromedriver of its own.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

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

export class Chromium {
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

	/** The console's messages since the last call, and requests for anything but a page. */
	async complaints() {
		/** @type {{message: string}[]} */
		const entries = await this.send("/se/log", { type: "performance" });
		const requests = entries
			.map((entry) => JSON.parse(entry.message).message)
			.filter(({ method }) => method === "Network.requestWillBeSent")
			.filter(({ params }) => params.documentURL.startsWith("file:"))
			.map(({ params }) => params.request.url)
			.filter((url) => !/^file:.*\.html$/.test(url));
		return [...(await this.send("/se/log", { type: "browser" })), ...requests];
	}
}
