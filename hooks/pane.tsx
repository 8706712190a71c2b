// The pane. `xptally pane` lays out every screen and says where each button leads; this draws its lines.

import type { EngineInterface, On, PaneOpenArgs, RenderSurface } from "claude-code";
import { launcher } from "./binary.ts";
import { coloured } from "./colours.tsx";

export const PANE: PaneOpenArgs = { id: "xp", title: "xptally", focus: true, closeOnEscape: true, rows: 30 };
const OPENED = "The pane is open.";
/** As long as a slash command may take. */
const TIMEOUT_MS = 120_000;

/** Client 2.1.287 refuses a drawing that asks for monospace, and this is the first that we know to take it. */
const FIRST_WITH_MONOSPACE = [2, 1, 358];

/** Where the user is. Only the binary looks inside. */
type Place = unknown;
type Control = { key: string; hotkey?: string; is_plain: boolean; is_dim: boolean; place: Place };
type Piece = { text: string; button?: Control };
type Screen = { place: Place; focus?: string; lines: Piece[][] };
/** The pane on one surface. */
type View = { screen: Screen; columns: number; isStale: boolean; isLoading: boolean };

const views = new Map<RenderSurface, View>();
let hasMonospace = false;

export function registerPane(on: On): void {
  on("session.start", { surface: "terminal" }, async ($, event, next) => {
    const description = "Open xptally's pane: this session, the limits, where it went, and advice";
    // Another plugin may hold the name, and `/xptally:xp` still works then.
    await $.command.register({ name: "xp", description, immediate: true }).catch(() => undefined);
    return next(event);
  });
  // Only in a terminal does an answer from here stay out of the next request. Elsewhere `/xp` is no command but a
  // prompt that is dropped, and `/xptally:xp` has its expansion blocked.
  on("command.run", { command: ["xp", "xptally:xp"] }, async ($, event, next) => {
    if (!(await $.session.surfaces()).includes("terminal")) {
      return next(event);
    }
    await $.ui.open(PANE);
    return {};
  });
  on("prompt.submit", { text: /^\/xp\s*$/ }, async ($, event, next) => {
    const { isPlaced } = await $.ui.open(PANE);
    return isPlaced ? { drop: OPENED } : next(event);
  });
  on("classic.UserPromptExpansion", { command_name: "xptally:xp" }, async ($, event, next) => {
    const { isPlaced } = await $.ui.open(PANE);
    return isPlaced ? { block: OPENED } : next(event);
  });

  on("ui.close", { id: "xp" }, (_$, event, next) => {
    views.clear();
    return next(event);
  });
  on("turn.complete", {}, ($, event, next) => {
    if (event.agentId === undefined && views.size > 0) {
      for (const view of views.values()) {
        view.isStale = true;
      }
      $.ui.invalidate("ui.render");
    }
    return next(event);
  });

  on("ui.render", { component: "Pane", requestId: "xp" }, ($, event) => {
    const { surface, props } = event;
    const view = views.get(surface) ?? { screen: message("…"), columns: 0, isStale: true, isLoading: false };
    views.set(surface, view);
    // Renders can be aborted, so none of them waits for the binary.
    if (view.isStale || view.columns !== props.bodyColumns) {
      $.clock.after(1, () => go($, surface, view, view.screen.place, props.bodyColumns));
    }
    const elements = $.ui.resolve(event);
    const { Box, Button } = elements;
    const draw = ({ text, button }: Piece) =>
      button === undefined ? (
        coloured(elements, text, hasMonospace ? { mono: true } : {})
      ) : (
        <Button
          key={button.key}
          label={text}
          hotkey={button.hotkey}
          plain={button.is_plain || undefined}
          dimColor={button.is_dim}
          onPress={() => press($, surface, view, button.place)}
        />
      );
    return (
      <Box flexDirection="column">
        {view.screen.lines.map((pieces) => (
          <Box flexWrap="wrap">{pieces.map(draw)}</Box>
        ))}
      </Box>
    );
  });
}

function isAtLeast(version: string, least: number[]): boolean {
  const differences = least.map((number, index) => Number.parseInt(version.split(".")[index] ?? "", 10) - number);
  return (differences.find((difference) => difference !== 0) ?? 0) >= 0;
}

function message(text: string, place: Place = {}): Screen {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the client draws nothing of a text that has one.
  return { place, lines: text.split("\n").map((line) => [{ text: line.replace(/[\x00-\x1f\x7f-\x9f]/g, " ") }]) };
}

async function press($: EngineInterface, surface: RenderSurface, view: View, place: Place): Promise<void> {
  await go($, surface, view, place, view.columns);
  // Either is refused on a surface that keeps its own focus or scrolls by itself.
  await $.ui.scroll({ to: "start", in: "xp" }).catch(() => undefined);
  if (view.screen.focus) {
    await $.ui.focus({ requestId: "xp", key: view.screen.focus }).catch(() => undefined);
  }
}

/** One run at a time, so that a second press cannot apply a change twice. */
async function go($: EngineInterface, surface: RenderSurface, view: View, place: Place, columns: number) {
  if (view.isLoading) {
    return;
  }
  Object.assign(view, { columns, isStale: false, isLoading: true });
  try {
    hasMonospace = isAtLeast((await $.session.version()).version, FIRST_WITH_MONOSPACE);
    const request = { session: await $.session.id(), place, columns, is_terminal: surface === "terminal" };
    const { stdout, stderr } = await $.process.run([...launcher($.plugin.root), "pane"], {
      stdin: JSON.stringify(request),
      timeoutMs: TIMEOUT_MS,
    });
    if (!stdout.startsWith("{")) {
      throw new Error(stderr.trim() || "its binary is missing or gave no answer");
    }
    view.screen = JSON.parse(stdout);
    if (stderr !== "") {
      view.screen.lines.push(...message(stderr.trim()).lines);
    }
  } catch (error) {
    const cause = error instanceof Error ? error.message : String(error);
    const text = `xptally could not draw this: ${cause}\nRun \`xptally doctor\` in a terminal.`;
    view.screen = message(text, view.screen.place);
  }
  view.isLoading = false;
  $.ui.invalidate("ui.render");
}
