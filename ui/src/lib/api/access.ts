import type { AgentChange } from "./generated/AgentChange";
import type { ClientConnection } from "./generated/ClientConnection";
import type { ClientStatus } from "./generated/ClientStatus";
import type { ConnectPreview } from "./generated/ConnectPreview";
import type { FolderSwitch } from "./generated/FolderSwitch";
import type { McpClient } from "./generated/McpClient";
import { requestFamily } from "./host";

const ask = requestFamily("access");

export const access = {
  change: (name: string, changes: AgentChange[]) => ask({ change: { name, changes } }),
  folders: () => ask<FolderSwitch[]>("folders"),
  switchInFolder: (place: FolderSwitch, on: boolean) => ask({ switchInFolder: { ...place, on } }),
  clients: () => ask<ClientStatus[]>("clients"),
  preview: (client: McpClient) => ask<ConnectPreview>({ preview: { client } }),
  connect: (connection: ClientConnection) => ask<ConnectPreview>({ connect: connection }),
};

export const CLIENT_NAMES: Record<McpClient, string> = {
  "claude-code": "Claude Code",
  codex: "Codex",
  cursor: "Cursor",
  vscode: "VS Code",
  "claude-desktop": "Claude Desktop",
  gemini: "Gemini CLI",
};
