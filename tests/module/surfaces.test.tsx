// For `claude plugin test`, which can start no process. test_module_pane.py writes answers.ts from the real binary.

import { expect, mock, test } from "claude-code/testing";
import answers from "./answers.ts";

const site = { bodyColumns: 71, scroll: { offset: 0, bodyRows: 20 }, view: {} };
const PANE = { ...site, title: "xptally", isFocused: true, placement: "dock" } as const;
const BAND = { ...site, hasSurvey: false, isCollapsed: false, isWorking: false, maxRows: 5 };
const ENDED = { exitCode: 0, stderr: "", signal: null, isStdoutTruncated: false, isStderrTruncated: false };

for (const surface of ["terminal", "desktop", "vscode", "mobile"] as const) {
  test(`the pane on ${surface}`, async ($, on) => {
    const clock = mock.clock(on);
    let isBroken = false;
    on("session.id", () => ({ value: "s1" }));
    on("session.version", () => ({ value: { version: "2.1.358" } }));
    on("process.run", (_, { init }) => {
      const { place, is_terminal } = JSON.parse(init?.stdin ?? "");
      const stdout = answers[`${is_terminal} ${place.tab ?? "session"} ${place.trail?.length ?? 0}`];
      return {
        value: isBroken ? { ...ENDED, exitCode: 1, stdout: "", stderr: "no \x1b[2Jdisk" } : { ...ENDED, stdout },
      };
    });

    const pane = await $.ui.mount({ plugin: "xptally", surface, component: "Pane", requestId: "xp", props: PANE });
    await clock.advance(1);
    expect(await pane.find({ text: /Tokens +input/ })).toBeDefined();
    await pane.press({ key: "Where it went" });
    await pane.press({ key: JSON.parse(answers[`${surface === "terminal"} report 0`]).focus });
    expect(await pane.find({ text: /^session / })).toBeDefined();
    isBroken = true;
    await pane.press({ key: "back" });
    expect(await pane.find({ text: /could not draw this: no .*disk/ })).toBeDefined();
  });

  test(`the badge on ${surface}`, async ($, on) => {
    const clock = mock.clock(on);
    const opened: string[] = [];
    on("session.id", () => ({ value: "s1" }));
    on("session.cwd", () => ({ value: "/work" }));
    on("session.model", () => ({ value: "claude-opus-4-6" }));
    on("session.surfaces", () => ({ value: [surface] }));
    on("session.usage", () => ({ value: { startedAt: 0, context: { window: 200_000 }, rateLimits: [] } }));
    on("settings.read", () => ({ value: {} }));
    on("process.run", () => ({ value: { ...ENDED, stdout: answers.badge } }));
    on("ui.open", (_, { id }) => {
      opened.push(id);
      return { value: { isPlaced: true } };
    });

    // No status line is drawn here, so the terminal is like one of client 2.1.287.
    const band = await $.ui.mount({ plugin: "xptally", surface, component: "AbovePrompt", props: BAND });
    await clock.advance(1);
    expect(await band.find({ text: /Lv \d/ })).toBeDefined();
    await band.press({ key: "open" });
    expect(opened).toEqual(["xp"]);
  });
}
