// Stops Claude at a budget that the user set to stop. The binary decides, and any failure lets the request through.
// Without such a budget a step only reads the config file.

import type { EngineInterface, On } from "claude-code";
import { launcher } from "./binary";

const TIMEOUT_MS = 3000;
/** An answer that came with a prompt or with tool results holds for the request that follows within this time. */
const FRESH_MS = 1000;
/** By then a reply is in its transcript. */
const WRITTEN_MS = 1000;

/** What a classic hook would print. */
type Answer = { stopReason?: string; hookSpecificOutput?: { additionalContext: string }; config?: string };

let configPath: string | undefined;
let transcriptPath: string | undefined;
/** When each agent was last allowed to go on. The main thread is "". */
const allowedAt = new Map<string, number>();
/** What the latest replies cost by the client's meter, which is ahead of the transcripts. */
let recent: { at: number; usd: number }[] = [];
let meter: number | undefined;

export function registerBudget(on: On): void {
  on("session.start", async ($, event, next) => {
    await hasStoppingBudget($);
    return next(event);
  });

  on("classic.UserPromptSubmit", async ($, event, next) => {
    const words = await checkAhead($, event);
    const result = await next(event);
    return words === undefined
      ? result
      : { ...result, additionalContext: [...(result.additionalContext ?? []), words] };
  });

  on("classic.PostToolBatch", async ($, event, next) => {
    const words = await checkAhead($, event);
    const result = await next(event);
    return words === undefined
      ? result
      : { ...result, additionalContext: [...(result.additionalContext ?? []), words] };
  });

  on("turn.step", async function* ($, event, next) {
    const agent = event.agentId ?? "";
    const isAllowed = Date.now() - (allowedAt.get(agent) ?? 0) < FRESH_MS;
    allowedAt.delete(agent);
    const text = isAllowed ? undefined : (await check($, { hook_event_name: "ModuleStep" }))?.stopReason;
    if (text === undefined) {
      return yield* next(event);
    }
    yield { kind: "text", index: 0, text };
    yield { kind: "stop", stopReason: "end_turn", usage: null };
    return {
      turnId: event.turnId,
      index: event.index,
      answer: text,
      toolUses: [],
      stopReason: "end_turn",
      usage: null,
    };
  });
}

/** Only these events can tell Claude to wrap up, so the check for the next step is made with them. */
async function checkAhead(
  $: EngineInterface,
  event: {
    hook_event_name: string;
    transcript_path: string;
    agent_id?: string;
    prompt?: string;
    tool_calls?: { tool_use_id: string }[];
  },
): Promise<string | undefined> {
  const { hook_event_name, agent_id, prompt } = event;
  transcriptPath = event.transcript_path;
  const tool_calls = event.tool_calls?.map(({ tool_use_id }) => ({ tool_use_id }));
  const answer = await check($, { hook_event_name, agent_id, tool_calls, prompt: prompt?.slice(0, 20) });
  if (answer !== undefined && answer.stopReason === undefined) {
    allowedAt.set(agent_id ?? "", Date.now());
  }
  return answer?.hookSpecificOutput?.additionalContext;
}

/** Undefined if there is no budget to check, or it could not be checked. */
async function check($: EngineInterface, event: object): Promise<Answer | undefined> {
  try {
    if (!(await hasStoppingBudget($))) {
      return undefined;
    }
    const session_id = await $.session.id();
    // The hooks in the settings, which are there for clients without modules, then stand back.
    await $.env.set("XPTALLY_GUARDED_SESSION", session_id);
    const { cost, rateLimits } = await $.session.usage();
    const limits = rateLimits.map((one) => [one.kind, { used_percentage: one.percentUsed, resets_at: one.resetsAt }]);
    return await ask($, {
      ...event,
      session_id,
      transcript_path: transcriptPath,
      rate_limits: Object.fromEntries(limits),
      recent_cost_usd: recentUsd(cost?.usd ?? 0),
    });
  } catch {
    return undefined;
  }
}

function recentUsd(meterNow: number): number {
  const now = Date.now();
  recent = recent.filter(({ at }) => now - at < WRITTEN_MS);
  recent.push({ at: now, usd: Math.max(0, meterNow - (meter ?? 0)) });
  meter = meterNow;
  return recent.reduce((sum, { usd }) => sum + usd, 0);
}

/** It only has to rule out a config without one. The binary is asked once where the file is. */
async function hasStoppingBudget($: EngineInterface): Promise<boolean> {
  try {
    if (configPath === undefined) {
      configPath = "";
      configPath = (await ask($, { hook_event_name: "ModuleStart" })).config;
    }
    // Text that was saved as UTF-16 has a NUL between its letters.
    const text = configPath ? (await $.fs.read(configPath)).replaceAll("\0", "") : "";
    return /^[^#\n]*\bstop["']?\s*=\s*true/m.test(text);
  } catch {
    return false;
  }
}

async function ask($: EngineInterface, payload: object): Promise<Answer> {
  const command = [...launcher($.plugin.root), "hook"];
  const { stdout } = await $.process.run(command, { stdin: JSON.stringify(payload), timeoutMs: TIMEOUT_MS });
  return JSON.parse(stdout.trim() || "{}");
}
