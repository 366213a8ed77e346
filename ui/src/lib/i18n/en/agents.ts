import type { AgentMode } from "../../api/generated/AgentMode";
import type { ConfigChange } from "../../api/generated/ConfigChange";
import type { Role } from "../../api/generated/Role";
import { count } from "./phrasing";

export const agents = {
  lead: "Any AI agent that speaks MCP can use your plugins’ tools. It never sees your secrets.",
  connectHint: "Add this to your agent’s MCP settings. It connects with no name, in Ask mode.",
  entry: "MCP server entry",
  named: "Named agents",
  namedHint: "Give an agent its own entry to see it by name in Activity and to choose what it may do.",
  name: "Name",
  mode: "Mode",
  modeOf: (name: string) => `Mode of ${name}`,
  add: "Add agent",
  taken: (name: string) => `There is already an agent named ${name}. Remove it, or choose another name.`,
  modes: { ask: "Ask", "read-only": "Read only", full: "Full access" } satisfies Record<AgentMode, string>,
  modeHints: {
    ask: "Asks you before a plugin gets files outside the agent’s folder or reaches an undeclared host.",
    "read-only": "Like Ask, but plugins cannot write to your folders.",
    full: "Hands files to plugins and lets them reach any public host, without asking you.",
  } satisfies Record<AgentMode, string>,
  connections: (number: number) => (number === 0 ? "Not connected" : count(number, "connection")),
  addedTitle: (name: string) => `Connect ${name}`,
  addedBody: "Add this to the agent’s MCP settings now. It holds the agent’s token, and is shown only once.",
  removeTitle: (name: string) => `Remove ${name}?`,
  removeLoses: "Its token stops working. Your plugins and their data are kept.",
  removed: (name: string) => `Removed ${name}`,
};

export const access = {
  clients: "Apps on this computer",
  clientsHint: "Alcove adds one entry to the app’s settings, and leaves the rest as it is.",
  noClients: "None of the apps that Alcove can connect was found.",
  otherClients: "Show apps that were not found",
  connect: "Connect",
  reconnect: "Reconnect",
  disconnect: "Disconnect",
  connected: "Connected",
  idle: "Not in use now",
  outdated: "Its entry no longer works",
  notFound: "Not found",
  connectTitle: (app: string) => `Connect ${app}?`,
  changes: {
    "create-file": "Alcove will create this file:",
    "add-entry": "Alcove will add its entry to this file:",
    "update-entry": "Alcove will update its entry in this file:",
    none: "This file has Alcove’s entry already:",
  } satisfies Record<ConfigChange, string>,
  preview: "The entry",
  becomesPrivate:
    "Other users of this computer can read the file now. While it holds the token, only you can.",
  connectedToast: (app: string) => `Connected. Restart ${app} to use your plugins.`,
  disconnectTitle: (app: string) => `Disconnect ${app}?`,
  disconnectLoses:
    "Alcove’s entry is taken out of its settings, and its mode, role and choice of plugins are forgotten.",
  disconnected: (app: string) => `Disconnected ${app}`,
  entryLeft: (app: string) => `${app} is disconnected, but its entry is still there`,
  writesTo: "Its token will be written to this file:",
  other: "Any other agent",

  role: "Role",
  roleOf: (name: string) => `Role of ${name}`,
  roles: { user: "User", admin: "Admin" } satisfies Record<Role, string>,
  roleHints: {
    user: "It cannot call the tools that a plugin keeps for admins.",
    admin: "It can also call the tools that a plugin keeps for admins.",
  } satisfies Record<Role, string>,

  plugins: "Plugins",
  pluginsOf: (name: string) => `Plugins of ${name}`,
  pluginsHint: "To this agent, what is switched off here does not exist. Changes apply at once.",
  seesAll: "Sees every plugin",
  sees: (count: number, total: number) => `Sees ${count} of ${total} plugins`,
  toolsHidden: (number: number) => `${count(number, "tool")} hidden`,
  later: "Plugins that are installed later",
  showAll: "Show all",
  hideAll: "Hide all",
  showThese: "Show these",
  hideThese: "Hide these",
  tools: "Tools",
  noTools: "It has no tools.",
  forAdmins: "Admins only",

  folders: "Off in a folder",
  foldersHint: "No agent that works in the folder, or in one inside it, can use the plugin.",
  choosePlugin: "Plugin",
  folder: "Folder",
  switchOff: "Switch off there",
  switchOn: "Switch on",
  switchOnIn: (plugin: string, folder: string) => `Switch on ${plugin} in ${folder}`,
  askFolder: (plugin: string) => `Switch ${plugin} on in this folder?`,
  askFolderBody: "Agents that work there can use it again.",

  ask: (name: string) => `Give the agent ${name} more access?`,
  toMode: (mode: string, hint: string) => `Its mode becomes ${mode}. ${hint}`,
  toRole: (role: string, hint: string) => `Its role becomes ${role}. ${hint}`,
  sight: (visible: boolean, what: string) => (visible ? `It sees ${what}.` : `It does not see ${what}.`),
  plugin: (id: string) => `the plugin ${id}`,
  tool: (tool: string, id: string) => `the tool ${tool} of ${id}`,
  everyPlugin: "every plugin",
  newPlugins: "plugins that are installed later",

  events: {
    role: (agent: string, role: string) => `Changed the role of ${agent} to ${role}`,
    "agent-shown": (what: string, agent: string) => `Showed ${what} to ${agent}`,
    "agent-hidden": (what: string, agent: string) => `Hid ${what} from ${agent}`,
    "off-in-folder": (folder: string) => `Switched off in ${folder}`,
    "on-in-folder": (folder: string) => `Switched on in ${folder}`,
  },
  publicCaller: "A program with no token",
  reasons: {
    hidden: "it is hidden from the agent",
    "disabled-in-workdir": "the plugin is off in the agent’s folder",
    unauthenticated: "the caller had no token that works",
    "wrong-role": "the agent is not an admin",
    "missing-permission": "the agent’s role lacks the permission",
    "not-for-agents": "an agent asked for what only you can do",
  },
};

export const listener = {
  title: "HTTP listener",
  hint: "For programs on this computer that speak HTTP. Each needs a named agent’s token, except on routes that a plugin declares public. Alcove keeps running while it is on.",
  label: "Serve MCP and plugins’ routes over HTTP",
  off: "Off. No port is open.",
  port: "Port",
  fault: (port: number) => `Port ${port} could not be opened. Switch this off and choose another.`,
  ask: "Open the HTTP listener?",
  askBody:
    "Programs on this computer will be able to use your plugins with an agent’s token, and their public routes without one. Other computers and web pages cannot.",
  confirm: "Open",
  turnedOn: (port: string) => `Opened the HTTP listener on port ${port}`,
  turnedOff: "Closed the HTTP listener",
  reasons: {
    "foreign-host": "an HTTP request was addressed to another name",
    "web-page": "an HTTP request came from a web page",
    "bad-request": "an HTTP request was not one that Alcove serves",
  },
};

export const skills = {
  title: "Skills",
  hint: "Every connected agent can read plugins’ skills. These two can also load them as their own.",
  link: (agent: string) => `Link skills into ${agent}`,
  ask: (agent: string) => `Link skills into ${agent}?`,
  askBody: "The agent will follow plugins’ skills as its own. Your files in this folder are left alone.",
  inTheWay: "These are your own, so they were left alone and those skills are not linked:",
};
