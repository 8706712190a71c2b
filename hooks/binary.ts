// Which program the module runs. Client 2.1.287 refuses a module that passes `$` to an imported function, so what
// the files share takes plain values.

/** `xptally install` puts its binary's path here, in its copy of the plugin. */
const INSTALLED: string[] = [];

/** The words that start xptally, before its verb. */
export function launcher(pluginRoot: string): string[] {
  if (INSTALLED.length > 0) {
    return INSTALLED;
  }
  const isWindows = !pluginRoot.startsWith("/");
  return isWindows
    ? ["cmd.exe", "/d", "/c", "call", `${pluginRoot}\\plugin\\launch.cmd`]
    : ["/bin/sh", `${pluginRoot}/plugin/launch.sh`];
}
