// The pane. `xptally pane` lays out every screen and says where each button leads; this draws its lines.

import type { EngineInterface, On, PaneOpenArgs, RenderSurface } from "claude-code";
import { launcher } from "./binary";
import { coloured } from "./colours";

export const PANE: PaneOpenArgs = { id: "xp", title: "xptally", focus: true, closeOnEscape: true, rows: 30 };
const BUSY = "…";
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
type View = { screen: Screen; columns: number; isStale: boolean; isPressed: boolean; runs: number };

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
    const view = views.get(surface) ?? { screen: message(BUSY), columns: 0, isStale: true, isPressed: false, runs: 0 };
    views.set(surface, view);
    // Renders can be aborted, so none of them waits for the binary.
    if (!view.isPressed && (view.isStale || view.columns !== props.bodyColumns)) {
      Object.assign(view, { columns: props.bodyColumns, isStale: false });
      $.clock.after(1, () => view.isPressed || go($, surface, view, view.screen.place));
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
        {view.screen.lines.map((pieces, index) => (
          <Box flexWrap="wrap">
            {[...pieces, ...(index === 0 && view.isPressed ? [{ text: ` ${BUSY}` }] : [])].map(draw)}
          </Box>
        ))}
      </Box>
    );
  });
}

function isAtLeast(version: string, least: number[]): boolean {
  const differences = least.map((number, index) => Number.parseInt(version.split(".")[index] ?? "", 10) - number);
  return (differences.find((difference) => difference !== 0) ?? 0) >= 0;
}

function message(text: string): Screen {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the client draws nothing of a text that has one.
  return { place: {}, lines: text.split("\n").map((line) => [{ text: line.replace(/[\x00-\x1f\x7f-\x9f]/g, " ") }]) };
}

/** One press at a time, so that a second cannot apply a change twice. */
async function press($: EngineInterface, surface: RenderSurface, view: View, place: Place): Promise<void> {
  if (view.isPressed) {
    return;
  }
  view.isPressed = true;
  $.ui.invalidate("ui.render");
  await go($, surface, view, place);
  // Either is refused on a surface that keeps its own focus or scrolls by itself.
  await $.ui.scroll({ to: "start", in: "xp" }).catch(() => undefined);
  if (view.screen.focus) {
    await $.ui.focus({ requestId: "xp", key: view.screen.focus }).catch(() => undefined);
  }
}

/** Of runs that overlap, the latest is shown. */
async function go($: EngineInterface, surface: RenderSurface, view: View, place: Place): Promise<void> {
  const run = ++view.runs;
  const screen = await screenAt($, { place, columns: view.columns, is_terminal: surface === "terminal" }).catch(
    (error) => message(`xptally could not draw this: ${error.message}\nRun \`xptally doctor\` in a terminal.`),
  );
  if (run === view.runs) {
    Object.assign(view, { screen, isPressed: false });
    $.ui.invalidate("ui.render");
  }
}

async function screenAt($: EngineInterface, request: object): Promise<Screen> {
  hasMonospace = isAtLeast((await $.session.version()).version, FIRST_WITH_MONOSPACE);
  const { stdout, stderr } = await $.process.run([...launcher($.plugin.root), "pane"], {
    stdin: JSON.stringify({ ...request, session: await $.session.id() }),
    timeoutMs: TIMEOUT_MS,
  });
  if (!stdout.startsWith("{")) {
    throw new Error(stderr.trim() || "its binary is missing or gave no answer");
  }
  const screen: Screen = JSON.parse(stdout);
  return stderr === "" ? screen : { ...screen, lines: [...screen.lines, ...message(stderr.trim()).lines] };
}
