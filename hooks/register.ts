// Draws the badge wherever xptally's own status line is not in effect, and takes the client's
// "blocked by hook" heading off the slash commands' answers. Clients without modules ignore this file.

import type { EngineInterface, Register } from "claude-code";

const REFRESH_MS = 2000;
/**
 * How the client frames a slash command that our hook has answered. Every notice is tried against it, so no two
 * neighbouring parts may match the same white space: trying each way to share it out takes seconds.
 */
const BLOCKED_COMMAND = /^\w+ operation blocked by hook: *\n(?<answer>.*?)Original prompt: (?<command>\/xptally:.*)$/s;
/** What the client adds to the output of `/compact`, and so to the next request, when our hook had nothing to say. */
const HOOK_RECEIPT =
  /\n.{0,8}PreCompact \[.*(xptally(\.exe)? hook|\/plugin\/launch(\.cmd)?")\] completed successfully(?!:)[^\n<]*/;
/** The badge, or the notice in its place, in a line that a script of the user's printed. */
const LOOKS_LIKE_BADGE = /\bLv \d.* XP\b|[⚔✦] (Lv \d|xptally: )/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code begins with one.
const COLOUR_CODE = /\x1b\[[\d;]*m/g;

/** What the next render shows. Renders can be aborted, so none of them waits for the binary. */
let badge = "";
let columns = 0;
let isWorking = false;
let isRefreshing = false;
let measured: { tokens: number; window: number } | undefined;

export const register: Register = (on) => {
  on("session.start", ($, event, next) => {
    if (event.surface === "terminal") {
      $.clock.every(REFRESH_MS, () => refresh($));
    }
    return next(event);
  });

  on("ui.render", { component: "StatusLine" }, ($, event, next) => {
    const { props } = event;
    if (props.columns !== columns || props.isWorking !== isWorking) {
      columns = props.columns;
      isWorking = props.isWorking;
      $.clock.after(1, () => refresh($));
    }
    const theirs = props.text ?? "";
    if (badge === "" || LOOKS_LIKE_BADGE.test(theirs.replace(COLOUR_CODE, ""))) {
      return next(event);
    }
    return next({ ...event, props: { ...props, text: theirs === "" ? badge : `${badge}\n${theirs}` } });
  });

  // The hook answers a command, and this only reframes it: an answer from `command.run` would put the
  // typed command into the next request.
  on("session.append", { door: "notice", message: { content: { text: BLOCKED_COMMAND } } }, async ($, event, next) => {
    const { command, answer } = BLOCKED_COMMAND.exec(String(event.message.content[0]?.text))?.groups ?? {};
    if (command === undefined || answer === undefined) {
      return next(event);
    }
    await takeOutOfPromptBox($, command.trim()).catch(() => undefined);
    const content = [{ type: "text", text: `${command}\n${answer.trimEnd()}` }];
    return next({ ...event, message: { ...event.message, content } });
  });

  on("session.append", { door: "compaction", message: { content: { text: HOOK_RECEIPT } } }, (_$, event, next) => {
    const content = event.message.content.map((block) =>
      typeof block.text === "string" ? { ...block, text: block.text.replace(HOOK_RECEIPT, "") } : block,
    );
    return next({ ...event, message: { ...event.message, content } });
  });
};

/** While a module holds the notice, the client finds nothing to show and hands the command back for editing. */
async function takeOutOfPromptBox($: EngineInterface, command: string): Promise<void> {
  const { text } = await $.prompt.read();
  if (text.startsWith(command)) {
    await $.prompt.fill({ text: text.slice(command.length).trimStart() });
  }
}

async function refresh($: EngineInterface): Promise<void> {
  if (isRefreshing || columns === 0) {
    return;
  }
  isRefreshing = true;
  try {
    const fresh = (await statusLineIsOurs($)) ? "" : await drawBadge($);
    if (fresh !== badge) {
      badge = fresh;
      $.ui.invalidate("ui.render");
    }
  } catch {
    // The last badge stays until a run succeeds. An error that left here would show on screen.
  } finally {
    isRefreshing = false;
  }
}

async function statusLineIsOurs($: EngineInterface): Promise<boolean> {
  const statusLine = (await $.settings.read({ key: "statusLine" })) as { command?: unknown } | undefined;
  return /xptally.*\sstatusline(?![\w./-])/.test(String(statusLine?.command));
}

/** The binary draws it, from the payload that a status line would get. */
async function drawBadge($: EngineInterface): Promise<string> {
  const { context, cost, promptCache, rateLimits } = await $.session.usage();
  const limits = rateLimits.map((limit) => [
    limit.kind,
    { used_percentage: limit.percentUsed, resets_at: limit.resetsAt },
  ]);
  const model = await $.session.model();
  const payload = {
    session_id: await $.session.id(),
    transcript_path: (await $.session.info()).transcriptPath,
    cwd: await $.session.cwd(),
    model: { id: model, display_name: displayName(model) },
    cost: { total_cost_usd: cost?.usd },
    context_window: {
      context_window_size: context.window,
      used_percentage: await contextPercent($, context.tokens),
      current_usage: context.tokens === undefined ? null : { input_tokens: context.tokens },
    },
    prompt_cache: promptCache && {
      warm: promptCache.isWarm,
      ttl: promptCache.ttl,
      expires_at: promptCache.expiresAt && Math.floor(promptCache.expiresAt / 1000),
      recache_tokens_if_cold: promptCache.recacheTokens,
    },
    rate_limits: Object.fromEntries(limits),
  };
  const { stdout } = await $.process.run([...(await launcher($)), "statusline"], {
    stdin: JSON.stringify(payload),
    env: { COLUMNS: String(columns) },
  });
  return stdout.trimEnd();
}

/** A module is told only the id, such as `claude-opus-4-6[1m]`. The status line has `Opus 4.6 (1M context)`. */
function displayName(id: string): string {
  const words = /claude-([\w-]+)/.exec(id)?.[1]?.split("-") ?? [];
  const family = words.find((word) => /^[a-z]+$/.test(word));
  const version = words.filter((word) => /^\d\d?$/.test(word)).join(".");
  if (family === undefined || version === "") {
    return id;
  }
  const context = id.endsWith("[1m]") ? " (1M context)" : "";
  return `${family.charAt(0).toUpperCase()}${family.slice(1)} ${version}${context}`;
}

/**
 * The status line's percentage is of the window at which the client compacts, and a module's is of the model's.
 * That window can shrink during a session, so it is asked for again after each reply.
 */
async function contextPercent($: EngineInterface, tokens?: number): Promise<number | undefined> {
  if (tokens === undefined) {
    return undefined;
  }
  if (measured?.tokens !== tokens) {
    // A summary is estimated locally, and makes no request.
    const { context } = await $.session.usage({ breakdown: "summary" });
    measured = { tokens, window: context.breakdown?.rawMaxTokens ?? context.window };
  }
  return Math.min(100, Math.round((100 * tokens) / measured.window));
}

/** What the hooks run: the binary that `xptally install` wired them to, or else the launcher. */
async function launcher($: EngineInterface): Promise<string[]> {
  const root = $.plugin.root;
  const manifest = JSON.parse(await $.fs.read(`${root}/hooks/hooks.json`));
  const hook: { command: string; args?: string[] } = manifest.hooks.Stop[0].hooks[0];
  if (hook.args !== undefined) {
    return [hook.command];
  }
  if ((await $.session.info()).platform === "windows") {
    return ["cmd.exe", "/d", "/c", "call", `${root}\\plugin\\launch.cmd`];
  }
  return ["/bin/sh", `${root}/plugin/launch.sh`];
}
