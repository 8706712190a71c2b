// The binary's text as the client's elements: a colour code inside a `Text` would leave the whole drawing blank.

import type { Elements, RenderElement, RenderSurface, TextProps } from "claude-code";

// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code begins with one.
const COLOUR_CODE = /\x1b\[([\d;]*)m/g;
/** Each colour is one of the user's theme, so it can be read on a light ground and on a dark one. */
const STYLES: Record<string, TextProps> = {
  1: { bold: true },
  2: { dimColor: true },
  31: { color: "error" },
  32: { color: "success" },
  33: { color: "warning" },
  34: { color: "permission" },
  35: { color: "autoAccept" },
  36: { color: "planMode" },
};

export function withoutColours(text: string): string {
  return text.replace(COLOUR_CODE, "");
}

export function coloured({ Text }: Elements[RenderSurface], text: string, props: TextProps = {}): RenderElement {
  let style: TextProps = {};
  const runs: RenderElement[] = [];
  // The split gives words and codes in turn.
  for (const [index, part] of text.split(COLOUR_CODE).entries()) {
    if (index % 2 === 1) {
      style = part === "0" ? {} : { ...style, ...STYLES[part] };
    } else if (part !== "") {
      runs.push(<Text {...style}>{part}</Text>);
    }
  }
  return <Text {...props}>{runs.length > 0 ? runs : " "}</Text>;
}
