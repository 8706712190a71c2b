// The plugin's module. Clients without modules ignore it.

import type { Register } from "claude-code";
import { registerBadge } from "./badge";
import { registerBudget } from "./budget";
import { registerNotices } from "./notices";
import { registerPane } from "./pane";

export const register: Register = (on) => {
  registerBadge(on);
  registerBudget(on);
  registerNotices(on);
  registerPane(on);
};
