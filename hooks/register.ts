// The plugin's module. Clients without modules ignore it.

import type { Register } from "claude-code";
import { registerBadge } from "./badge.tsx";
import { registerBudget } from "./budget.ts";
import { registerNotices } from "./notices.ts";
import { registerPane } from "./pane.tsx";

export const register: Register = (on) => {
  registerBadge(on);
  registerBudget(on);
  registerNotices(on);
  registerPane(on);
};
