// Runs the extension against the real waggle-mcp of ../../.venv, with a stand-in for the editor.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { mkdirSync, mkdtempSync, rmSync } = require("node:fs");
const Module = require("node:module");
const { tmpdir } = require("node:os");
const path = require("node:path");
const { after, test } = require("node:test");

const manifest = require("../package.json");

const home = mkdtempSync(path.join(tmpdir(), "waggle-vscode-"));
const folder = { name: "shop", uri: { fsPath: path.join(home, "shop") } };
mkdirSync(folder.uri.fsPath);
for (const name of Object.keys(process.env)) delete process.env[name];
Object.assign(process.env, { HOME: home, USERPROFILE: home, WAGGLE_MODEL: "deterministic" });

const installed = path.resolve(__dirname, "../../../.venv/bin/waggle-mcp");
const seen = { command: installed, commands: {}, providers: {}, links: [] };
const ignore = () => {};
const editor = {
  EventEmitter: class {},
  McpStdioServerDefinition: class {
    constructor(label, command, args) {
      Object.assign(this, { label, command, args });
    }
  },
  Uri: { parse: String },
  env: { openExternal: (link) => seen.links.push(link) },
  commands: { registerCommand: (name, run) => (seen.commands[name] = run) },
  lm: { registerMcpServerDefinitionProvider: (id, provider) => (seen.providers[id] = provider) },
  window: {
    createOutputChannel: () => ({ replace: (text) => (seen.output = text), show: ignore }),
    showErrorMessage: (text) => (seen.error = text),
  },
  workspace: {
    workspaceFolders: [folder],
    getConfiguration: () => ({ get: () => seen.command }),
    onDidChangeWorkspaceFolders: ignore,
    onDidChangeConfiguration: ignore,
  },
};
const load = Module._load;
Module._load = (name, ...rest) => (name === "vscode" ? editor : load(name, ...rest));
const subscriptions = [];
require("../src/extension").activate({ subscriptions });

after(() => {
  subscriptions.forEach((each) => each?.dispose?.());
  rmSync(home, { recursive: true, force: true, maxRetries: 3 });
});

test("it registers what it declares, and a server in the workspace's folder", () => {
  const { commands, mcpServerDefinitionProviders } = manifest.contributes;
  assert.deepEqual(
    Object.keys(seen.commands),
    commands.map((each) => each.command),
  );
  const [server] = seen.providers[mcpServerDefinitionProviders[0].id].provideMcpServerDefinitions();
  assert.deepEqual([server.command, server.args[0], server.cwd], [installed, "serve", folder.uri]);
});

test("the brief and the doctor's report are shown", async () => {
  execFileSync(installed, ["remember", "The cache uses SQLite."], { cwd: folder.uri.fsPath });
  await seen.commands["waggle.brief"]();
  assert.match(seen.output, /The cache uses SQLite/);
  await seen.commands["waggle.doctor"]();
  assert.match(seen.output, /is sound/);
});

test("Graph Studio starts once, and answers at its link", async () => {
  await seen.commands["waggle.studio"]();
  await seen.commands["waggle.studio"]();
  assert.deepEqual(seen.links, [seen.links[0], seen.links[0]], seen.error);
  assert.ok((await fetch(seen.links[0])).headers.has("content-type"));
});

test("a missing command names the setting", async () => {
  seen.command = path.join(home, "missing");
  await seen.commands["waggle.brief"]();
  assert.match(seen.error, /waggle\.command/);
});
