// Sentences about what agents may see and do.

import type { AgentChange } from "./api/generated/AgentChange";
import type { Visibility } from "./api/generated/Visibility";
import type { Messages } from "./i18n/messages";

export function shows({ plugins, hidesOthers }: Visibility, id: string): boolean {
  return Object.hasOwn(plugins, id) ? plugins[id] === true : !hidesOthers;
}

export function hiddenTools({ hiddenTools }: Visibility, id: string): string[] {
  return (Object.hasOwn(hiddenTools, id) && hiddenTools[id]) || [];
}

export function describeChange(change: AgentChange, { access, agents }: Messages): string {
  if ("mode" in change) return access.toMode(agents.modes[change.mode], agents.modeHints[change.mode]);
  if ("role" in change) return access.toRole(access.roles[change.role], access.roleHints[change.role]);
  if ("plugin" in change) return access.sight(change.plugin.visible, access.plugin(change.plugin.id));
  if ("tool" in change)
    return access.sight(change.tool.visible, access.tool(change.tool.tool, change.tool.id));
  if ("everyPlugin" in change) return access.sight(change.everyPlugin, access.everyPlugin);
  return access.sight(change.newPlugins, access.newPlugins);
}

type AccessEvent = "agent-role" | "agent-shown" | "agent-hidden" | "off-in-folder" | "on-in-folder";

/** `get` reads the audit event's fields. */
export function describeAccessEvent(
  event: AccessEvent,
  get: (name: string) => string,
  { access }: Messages,
): string {
  switch (event) {
    case "agent-role":
      return access.events.role(get("agent"), access.roles[get("role") === "admin" ? "admin" : "user"]);
    case "agent-shown":
    case "agent-hidden": {
      const many = get("plugins") === "new" ? access.newPlugins : access.everyPlugin;
      const one = get("tool") ? access.tool(get("tool"), get("plugin")) : access.plugin(get("plugin"));
      return access.events[event](get("plugins") ? many : one, get("agent"));
    }
    case "off-in-folder":
    case "on-in-folder":
      return access.events[event](get("path"));
  }
}
