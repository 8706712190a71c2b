// Draws the badge wherever xptally's own status line is not in effect, and each subagent's cost on its row.

import type { EngineInterface, On, RenderSurface } from "claude-code";
import { launcher } from "./binary";
import { coloured, withoutColours } from "./colours";
import { PANE } from "./pane";

const REFRESH_MS = 2000;
/** The badge, or the notice in its place, in a line that a script of the user's printed. */
const LOOKS_LIKE_BADGE = /\bLv \d.* XP\b|[⚔✦] (Lv \d|xptally: )/;
const BUTTON = "Details";
/** The button with its frame and the gap before it. */
const BUTTON_COLUMNS = BUTTON.length + 5;

/** What the next render on each surface shows. Renders can be aborted, so none of them waits for the binary. */
const badges = new Map<RenderSurface, { text: string; columns: number; isWorking: boolean }>();
/** Client 2.1.287 never lets a module draw the status line. */
let canDrawStatusLine = false;
let isRefreshing = false;
let measured: { tokens: number; window: number } | undefined;

export function registerBadge(on: On): void {
  on("ui.render", { component: "StatusLine" }, ($, event, next) => {
    canDrawStatusLine = true;
    const { props } = event;
    const badge = badgeFor($, event.surface, props.columns, props.isWorking);
    const theirs = props.text ?? "";
    if (badge === "" || LOOKS_LIKE_BADGE.test(withoutColours(theirs))) {
      return next(event);
    }
    return next({ ...event, props: { ...props, text: theirs === "" ? badge : `${badge}\n${theirs}` } });
  });

  on("ui.render", { component: "AbovePrompt" }, ($, event, next) => {
    const { props, surface } = event;
    if (props.hasSurvey || (surface === "terminal" && canDrawStatusLine)) {
      return next(event);
    }
    const badge = badgeFor($, surface, props.bodyColumns - BUTTON_COLUMNS, props.isWorking);
    if (badge === "") {
      return next(event);
    }
    const elements = $.ui.resolve(event);
    const { Box, Button } = elements;
    return (
      <Box gap={1}>
        {coloured(elements, badge)}
        <Button key="open" label={BUTTON} onPress={() => $.ui.open(PANE)} />
      </Box>
    );
  });

  on("ui.render", { component: "AgentRow" }, (_$, event, next) => {
    const { cost, label } = event.props;
    if (!cost?.usd) {
      return next(event);
    }
    const usd = cost.usd < 0.005 ? "<$0.01" : `$${cost.usd.toFixed(2)}`;
    return next({ ...event, props: { ...event.props, label: `${usd} · ${label}` } });
  });
}

/** The last badge of this surface. If it was drawn for other conditions, a fresh one follows. */
function badgeFor($: EngineInterface, surface: RenderSurface, columns: number, isWorking: boolean): string {
  if (badges.size === 0) {
    $.clock.every(REFRESH_MS, () => refresh($));
  }
  const last = badges.get(surface);
  const text = last?.text ?? "";
  if (last?.columns !== columns || last.isWorking !== isWorking) {
    badges.set(surface, { text, columns, isWorking });
    $.clock.after(1, () => refresh($));
  }
  return text;
}

async function refresh($: EngineInterface): Promise<void> {
  if (isRefreshing) {
    return;
  }
  isRefreshing = true;
  try {
    for (const surface of await $.session.surfaces()) {
      const last = badges.get(surface);
      if (last === undefined) {
        continue;
      }
      const isNeedless = surface === "terminal" && (await statusLineIsOurs($));
      const text = isNeedless ? "" : await drawBadge($, last.columns);
      if (text !== last.text) {
        badges.set(surface, { ...last, text });
        $.ui.invalidate("ui.render");
      }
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
async function drawBadge($: EngineInterface, columns: number): Promise<string> {
  const { context, cost, promptCache, rateLimits } = await $.session.usage();
  const limits = rateLimits.map((limit) => [
    limit.kind,
    { used_percentage: limit.percentUsed, resets_at: limit.resetsAt },
  ]);
  const model = await $.session.model();
  const payload = {
    session_id: await $.session.id(),
    transcript_path: await transcriptPath($).catch(() => undefined),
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
  const { stdout } = await $.process.run([...launcher($.plugin.root), "statusline"], {
    stdin: JSON.stringify(payload),
    env: { COLUMNS: String(columns) },
  });
  return stdout.trimEnd();
}

/** Client 2.1.287 cannot tell, and the binary then looks for the session's file. */
async function transcriptPath($: EngineInterface): Promise<string> {
  return (await $.session.info()).transcriptPath;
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
