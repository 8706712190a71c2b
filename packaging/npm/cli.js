#!/usr/bin/env node
// Runs the binary of this system's package. Only `npx xptally` and a global install come through here:
// Claude Code calls the binary itself.

const { spawnSync } = require("node:child_process");
const { constants } = require("node:os");

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`xptally: ${message}`);
  process.exit(1);
}

/** @returns {string} */
function findBinary() {
  // Windows on Arm runs the x64 binary.
  const name = process.platform === "win32" ? "xptally-win32-x64" : `xptally-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/${process.platform === "win32" ? "xptally.exe" : "xptally"}`);
  } catch {
    return fail(
      `the package ${name} is missing. Install again without --omit=optional; ` +
        "if there is no such package, build xptally from source.",
    );
  }
}

const ran = spawnSync(findBinary(), process.argv.slice(2), { stdio: "inherit" });
if (ran.error) {
  fail(`cannot run the binary: ${ran.error.message}`);
}
process.exitCode = ran.signal === null ? (ran.status ?? 1) : 128 + constants.signals[ran.signal];
