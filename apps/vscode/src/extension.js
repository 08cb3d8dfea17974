const { execFile, spawn } = require("node:child_process");
const { createInterface } = require("node:readline");
const vscode = require("vscode");

const SERVE = ["serve", "--transport", "stdio"];

function program() {
  return vscode.workspace.getConfiguration("waggle").get("command") || "waggle-mcp";
}

/** @param {Error} error */
function startFailure(error) {
  return new Error(
    `Waggle could not be started (${error.message}). Install it from its repository, ` +
      "or set waggle.command to the full path of waggle-mcp.",
  );
}

/** One server a folder, since its working folder names its project. */
function servers() {
  const folders = vscode.workspace.workspaceFolders ?? [];
  return folders.map((folder) => {
    const label = folders.length > 1 ? `Waggle (${folder.name})` : "Waggle";
    const server = new vscode.McpStdioServerDefinition(label, program(), SERVE, {});
    server.cwd = folder.uri;
    return server;
  });
}

async function chooseFolder() {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new Error("Open a folder first: it names the project.");
  const folder = folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0];
  return folder?.uri.fsPath;
}

/**
 * What the command says, also when it fails: doctor does whenever it finds a problem.
 * @param {string} command
 * @param {string | undefined} cwd
 * @returns {Promise<string>}
 */
function report(command, cwd) {
  return new Promise((resolve, reject) => {
    execFile(program(), [command], { cwd, windowsHide: true }, (error, stdout, stderr) => {
      if (typeof error?.code === "string") reject(startFailure(error));
      else resolve(stdout + stderr);
    });
  });
}

/**
 * @param {string} cwd
 * @param {AbortSignal} signal Ends the server.
 * @param {() => void} onExit
 * @returns {Promise<string>} Its link.
 */
function startStudio(cwd, signal, onExit) {
  return new Promise((resolve, reject) => {
    const studio = spawn(program(), ["ui", "--no-open"], { cwd, signal, windowsHide: true });
    let complaint = "";
    studio.stderr.setEncoding("utf8").on("data", (text) => (complaint = text));
    createInterface(studio.stdout).on("line", (line) => {
      const link = /http:\/\/\S+/.exec(line);
      if (link) resolve(link[0]);
    });
    studio.on("error", (error) => reject(startFailure(error)));
    studio.on("close", () => {
      onExit();
      reject(new Error(`Graph Studio stopped. ${complaint}`));
    });
  });
}

/** @param {vscode.ExtensionContext} context */
function activate(context) {
  const output = vscode.window.createOutputChannel("Waggle");
  const changed = new vscode.EventEmitter();
  const closing = new AbortController();
  /** @type {Map<string, Promise<string>>} */
  const studios = new Map();

  /** @param {string} text */
  function show(text) {
    output.replace(text);
    output.show(true);
  }

  const commands = {
    async brief() {
      const folder = await chooseFolder();
      if (folder) show(await report("brief", folder));
    },
    async doctor() {
      show(await report("doctor", vscode.workspace.workspaceFolders?.[0]?.uri.fsPath));
    },
    async studio() {
      const folder = await chooseFolder();
      if (!folder) return;
      const link =
        studios.get(folder) ?? startStudio(folder, closing.signal, () => studios.delete(folder));
      studios.set(folder, link);
      await vscode.env.openExternal(vscode.Uri.parse(await link));
    },
  };

  context.subscriptions.push(
    output,
    changed,
    { dispose: () => closing.abort() },
    vscode.lm.registerMcpServerDefinitionProvider("waggle", {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions: servers,
    }),
    vscode.workspace.onDidChangeWorkspaceFolders(() => changed.fire(undefined)),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("waggle")) changed.fire(undefined);
    }),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`waggle.${name}`, () =>
        run().catch((error) => vscode.window.showErrorMessage(error.message)),
      ),
    ),
  );
}

module.exports = { activate };
