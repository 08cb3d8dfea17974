// Runs Waggle's hooks in OpenCode 1 and 2. `waggle-mcp setup` writes this file, and replaces it.
import { execFile } from "node:child_process";

const WAGGLE = {};

const EDITING = ["edit", "write", "patch", "apply_patch"];
/** Which plugin serves each folder, since both the user's and a project's may be loaded. */
const serving = (globalThis[Symbol.for("waggle.serving")] ??= new Map());

/** Runs a hook, and gives what it answers. A hook that fails must not disturb the turn. */
function run(event, input) {
  const [program, ...before] = WAGGLE.program;
  const words = [...before, "hook", event, "--client", "opencode"];
  return new Promise((resolve) => {
    const options = { timeout: WAGGLE.seconds * 1000, windowsHide: true };
    const child = execFile(program, words, options, (_, output) => resolve(output));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ hook_event_name: event, ...input }));
  })
    .then(JSON.parse)
    .catch(() => ({}));
}

/** The conversations of one folder. `describe` gives OpenCode's record of a session. */
function conversations(folder, describe, tell = () => {}) {
  const known = new Map();

  /** Takes a conversation's steps in order, since OpenCode does not wait for each. */
  function inOrder(id, step) {
    if (!serving.has(folder)) serving.set(folder, WAGGLE.id);
    if (serving.get(folder) !== WAGGLE.id) return undefined;
    if (!known.has(id)) known.set(id, { queue: Promise.resolve() });
    const own = known.get(id);
    const hook = async (event, input) => {
      own.session ??= await describe(id);
      const { parentID, permission } = own.session;
      const who = parentID ? { session_id: parentID, agent_id: id } : { session_id: id };
      const answer = await run(event, { ...who, cwd: folder, permission, ...own.turn, ...input });
      if (answer.systemMessage) await tell(answer.systemMessage);
      return answer;
    };
    own.queue = own.queue.then(() => step(hook, own)).catch(() => {});
    return own.queue;
  }

  async function start(hook, own, source) {
    own.brief = (await hook("start", { source })).context ?? "";
  }

  return {
    prompt: (id, messageID, prompt, isResumed) =>
      inOrder(id, async (hook, own) => {
        // Only the prompt shows whether a script sent it, so each hook of the turn gets it.
        own.turn = { prompt_id: messageID, prompt };
        if (own.brief === undefined) {
          await start(hook, own, (await isResumed()) ? "resume" : "startup");
        }
        return (await hook("prompt")).context;
      }),
    brief: (id) => known.has(id) && inOrder(id, (_, own) => own.brief),
    compacted: (id) => known.has(id) && inOrder(id, (hook, own) => start(hook, own, "compact")),
    tool: (id, name, input) =>
      (name === "read" || EDITING.includes(name)) &&
      inOrder(id, async (hook) => {
        const tool_input = input.patchText ?? { file_path: input.filePath ?? input.path };
        const tool_name = name === "read" ? "Read" : "Edit";
        return (await hook("file", { tool_name, tool_input })).context;
      }),
    stop: (id, finalReply) =>
      known.has(id) &&
      inOrder(id, async (hook, own) => {
        if (!own.turn) return;
        await hook("stop", { last_assistant_message: await finalReply() });
        own.turn = undefined;
      }),
    undo: (id, messageID) =>
      known.has(id) &&
      inOrder(id, async (hook, own) => {
        if (messageID && messageID !== own.undone) await hook("undo");
        own.undone = messageID;
      }),
    end: async () => {
      await Promise.all([...known.keys()].map((id) => inOrder(id, (hook) => hook("end"))));
      if (serving.get(folder) === WAGGLE.id) serving.delete(folder);
    },
  };
}

function textOf(parts) {
  const said = parts.filter((each) => each.type === "text" && !each.synthetic && !each.ignored);
  return said.map((each) => each.text).join("\n");
}

/** The assistant's last words since the person spoke. A message is `{ role, text }`. */
function finalReply(messages) {
  const last = messages.findLast((each) => each.text && ["user", "assistant"].includes(each.role));
  return last?.role === "assistant" ? last.text : "";
}

/** OpenCode 1. */
async function server({ client, directory }) {
  const data = async (request) => (await request).data;
  const all = conversations(
    directory,
    (id) => data(client.session.get({ path: { id } })),
    (message) => client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {}),
  );
  const latest = (id, limit) => data(client.session.messages({ path: { id }, query: { limit } }));

  async function stop(id) {
    await all.stop(id, async () => {
      const said = (await latest(id, 50)).filter((each) => each.info.summary !== true);
      return finalReply(said.map((each) => ({ role: each.info.role, text: textOf(each.parts) })));
    });
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const prompt = textOf(parts);
      const isResumed = async () => (await latest(sessionID, 1)).length > 0;
      const text = prompt && (await all.prompt(sessionID, message.id, prompt, isResumed));
      if (text) {
        // Parts are ordered by id.
        const id = `${parts.at(-1).id}w`;
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      }
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const brief = await all.brief(sessionID);
      // Some providers take only one system message.
      if (brief) system.push([system.pop(), brief].filter(Boolean).join("\n\n"));
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const text = await all.tool(sessionID, tool, args);
      if (text) result.output += `\n\n${text}`;
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.idle") await stop(properties.sessionID);
      if (type === "session.compacted") await all.compacted(properties.sessionID);
      if (type === "session.updated") {
        await all.undo(properties.info.id, properties.info.revert?.messageID);
      }
    },
    dispose: all.end,
  };
}

/** OpenCode 2. OpenCode 1 calls it too, without sessions. */
async function setup({ location, session, tool, event }) {
  if (!session) return undefined;
  const all = conversations(location.directory, (sessionID) => session.get({ sessionID }));

  await session.hook("prompt", async (given) => {
    const { sessionID, messageID, prompt } = given;
    const isResumed = async () => (await session.context({ sessionID })).length > 0;
    const text = await all.prompt(sessionID, messageID, prompt.text, isResumed);
    // Kept with the message, so that every later request is the same and can be cached.
    if (text) given.metadata = { ...given.metadata, [WAGGLE.id]: text };
  });
  await session.hook("context", async ({ sessionID, system, messages }) => {
    const brief = await all.brief(sessionID);
    if (brief) system.push({ type: "text", text: brief });
    for (const { metadata, content } of messages) {
      if (metadata?.[WAGGLE.id]) content.push({ type: "text", text: metadata[WAGGLE.id] });
    }
  });
  await tool.hook("execute.after", async (call) => {
    if (call.status !== "completed") return;
    const text = await all.tool(call.sessionID, call.tool, call.input);
    if (text) {
      const { content = [] } = call.result;
      const own = typeof content === "string" ? [{ type: "text", text: content }] : content;
      call.result = { ...call.result, content: [...own, { type: "text", text }] };
    }
  });
  await session.hook("experimental.idle", async ({ sessionID }) => {
    await all.stop(sessionID, async () => {
      const messages = await session.context({ sessionID });
      const words = (each) => each.text ?? textOf(each.content ?? []);
      return finalReply(messages.map((each) => ({ role: each.type, text: words(each) })));
    });
  });
  (async () => {
    for await (const { type, data } of event.subscribe()) {
      if (type === "session.compaction.ended") all.compacted(data.sessionID);
      if (type === "session.revert.staged") all.undo(data.sessionID, data.revert.messageID);
      if (type === "session.revert.cleared") all.undo(data.sessionID);
    }
  })().catch(() => {});
  return all.end;
}

export default { id: WAGGLE.id, server, setup };
