// Headless Firefox, driven through Marionette, which it has built in: WebDriver's commands as
// "LENGTH:JSON" over a socket.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const PREFERENCES = {
	"marionette.port": 0,
	"network.dns.disabled": true,
	"browser.dom.window.dump.enabled": true,
	"devtools.console.stdout.content": true,
};

/** @type {Record<string, string>} by WebDriver's paths */
const COMMANDS = {
	"/url": "Navigate",
	"/back": "Back",
	"/refresh": "Refresh",
	"/frame": "SwitchToFrame",
	"/actions": "PerformActions",
	"/execute/sync": "ExecuteScript",
	"/value": "ElementSendKeys",
};

export class Firefox {
	profile = mkdtempSync(resolve("firefox-"));
	socket = new Socket();
	received = Buffer.alloc(0);
	/** @type {string[]} */
	messages = [];
	/** @type {import("node:child_process").ChildProcess | undefined} */
	process;

	async start() {
		const preferences = Object.entries(PREFERENCES).map(
			([name, value]) => `user_pref("${name}", ${value});\n`,
		);
		writeFileSync(`${this.profile}/user.js`, preferences.join(""));
		const flags = ["--headless", "--marionette", "--no-remote", "--profile", this.profile];
		const env = { ...process.env, HOME: this.profile };
		const firefox = (this.process = spawn("firefox-esr", flags, { env }));
		for (const input of [firefox.stdout, firefox.stderr]) {
			createInterface(input).on("line", (line) => {
				if (/^JavaScript \w+: file:/.test(line)) this.messages.push(line);
			});
		}
		const portFile = `${this.profile}/MarionetteActivePort`;
		const port = () => existsSync(portFile) && Number(readFileSync(portFile, "utf8"));
		while (!port()) {
			if (firefox.exitCode !== null) throw new Error("Firefox did not start");
			await sleep(100);
		}
		this.socket.on("data", (bytes) => (this.received = Buffer.concat([this.received, bytes])));
		this.socket.connect(Number(port()), "127.0.0.1");
		await this.receive();
		await this.command("WebDriver:NewSession", {});
		await this.command("WebDriver:SetWindowRect", { width: 1320, height: 1000 });
	}

	async stop() {
		this.socket.destroy();
		if (this.process?.kill()) await once(this.process, "exit");
	}

	async receive() {
		for (;;) {
			const start = this.received.indexOf(":") + 1;
			const end = start + Number(this.received.toString("utf8", 0, start - 1));
			if (start && end <= this.received.length) {
				const message = JSON.parse(this.received.toString("utf8", start, end));
				this.received = this.received.subarray(end);
				return message;
			}
			await once(this.socket, "data");
		}
	}

	/**
	 * @param {string} name
	 * @param {object} parameters
	 */
	async command(name, parameters) {
		const text = JSON.stringify([0, 1, name, parameters]);
		this.socket.write(`${Buffer.byteLength(text)}:${text}`);
		const [, , error, result] = await this.receive();
		if (error) throw new Error(error.message);
		return result?.value;
	}

	/**
	 * @param {string} path
	 * @param {object} body
	 * @returns {Promise<any>}
	 */
	send(path, body = {}) {
		const [, id, action] = /^(?:\/element\/([^/]+))?(.*)$/.exec(path) ?? [];
		return this.command(`WebDriver:${COMMANDS[action]}`, { id, ...body });
	}

	/** The pages' errors and warnings since the last call. */
	async complaints() {
		return this.messages.splice(0);
	}
}
