// Takes the client's "blocked by hook" heading off the slash commands' answers, and its receipt off a compaction.

import type { EngineInterface, On } from "claude-code";

/**
 * How the client frames a slash command that our hook has answered. Every notice is tried against it, so no two
 * neighbouring parts may match the same white space: trying each way to share it out takes seconds.
 */
const BLOCKED_COMMAND = /^\w+ operation blocked by hook: *\n(?<answer>.*?)Original prompt: (?<command>\/xptally:.*)$/s;
/** What the client adds to the output of `/compact`, and so to the next request, when our hook had nothing to say. */
const HOOK_RECEIPT =
  /\n.{0,8}PreCompact \[.*(xptally(\.exe)? hook|\/plugin\/launch(\.cmd)?")\] completed successfully(?!:)[^\n<]*/;

export function registerNotices(on: On): void {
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
}

/** While a module holds the notice, the client finds nothing to show and hands the command back for editing. */
async function takeOutOfPromptBox($: EngineInterface, command: string): Promise<void> {
  const { text } = await $.prompt.read();
  if (text.startsWith(command)) {
    await $.prompt.fill({ text: text.slice(command.length).trimStart() });
  }
}
