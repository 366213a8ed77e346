// Everything that the window asks of the host, and hears from it. Each call rejects with a `Failure`.

import { convertFileSrc, invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import { getCurrentWebview } from "@tauri-apps/api/webview";
import type { Agent } from "./generated/Agent";
import type { AgentRegistration } from "./generated/AgentRegistration";
import type { AuditEvent } from "./generated/AuditEvent";
import type { Batch } from "./generated/Batch";
import type { Check } from "./generated/Check";
import type { CindyAccount } from "./generated/CindyAccount";
import type { Disconnected } from "./generated/Disconnected";
import type { Event } from "./generated/Event";
import type { Failure } from "./generated/Failure";
import type { Installed } from "./generated/Installed";
import type { KeychainState } from "./generated/KeychainState";
import type { ListenerStatus } from "./generated/ListenerStatus";
import type { NodeStatus } from "./generated/NodeStatus";
import type { Placement } from "./generated/Placement";
import type { PluginDetail } from "./generated/PluginDetail";
import type { PluginMemory } from "./generated/PluginMemory";
import type { PluginSummary } from "./generated/PluginSummary";
import type { Profiles } from "./generated/Profiles";
import type { Request } from "./generated/Request";
import type { Signer } from "./generated/Signer";
import type { SkillFolder } from "./generated/SkillFolder";
import type { Theme } from "./generated/Theme";
import type { TrustedKeys } from "./generated/TrustedKeys";
import type { WindowRequest } from "./generated/WindowRequest";
import type { WindowState } from "./generated/WindowState";

interface Replies {
  list: PluginSummary[];
  info: PluginDetail;
  install: Installed;
  keychain: KeychainState;
  openVault: KeychainState;
  log: AuditEvent[];
  agents: Agent[];
  addAgent: AgentRegistration;
  removeAgent: Disconnected;
  repair: Batch;
  rollback: Installed;
  cindyAccounts: CindyAccount[];
  importCindy: Batch;
  trustedKeys: TrustedKeys;
  trustKey: Signer;
  profiles: Profiles;
  skillFolders: SkillFolder[];
  linkSkills: string[];
  listener: ListenerStatus;
  setListener: ListenerStatus;
  doctor: Check[];
  node: NodeStatus;
  setNode: NodeStatus;
  state: WindowState;
  memory: PluginMemory[];
  tryTool: { result: unknown };
  installExample: Installed;
}

type Name<Variant> = Variant extends string ? Variant : keyof Variant & string;
type Fields<Variant, N extends string> = Variant extends N
  ? []
  : Variant extends Record<N, infer F>
    ? [F]
    : never;
type Reply<N> = N extends keyof Replies ? Replies[N] : null;

function sender<Variants>(command: string) {
  return <N extends Name<Variants>>(name: N, ...fields: Fields<Variants, N>) =>
    invoke<Reply<N>>(command, { request: fields.length === 0 ? name : { [name]: fields[0] } });
}

export const request = sender<Request>("request");
export const windowRequest = sender<WindowRequest>("window_request");

/** Sends the requests that are grouped under one name. The caller says what each replies. */
function family<Variants>(command: string) {
  return <N extends Name<Variants>>(name: N) =>
    <Reply = null>(...[inner]: Fields<Variants, N>) =>
      invoke<Reply>(command, { request: { [name]: inner } });
}

export const requestFamily = family<Request>("request");
export const windowRequestFamily = family<WindowRequest>("window_request");

export const placePages = (pages: Placement[]) => invoke<null>("place_pages", { pages });
export const setTheme = (theme: Theme) => invoke<null>("set_theme", { theme });
export const chooseFiles = () => invoke<string[]>("choose_files");
export const chooseFolder = () => invoke<string | null>("choose_folder");
export const takeFiles = () => invoke<string[]>("take_files");

export const onEvent = (handle: (event: Event) => void) =>
  listen<Event>("host", ({ payload }) => handle(payload));
export const onFilesWaiting = (handle: () => void) => listen("files", handle);
export const onEventsMissed = (handle: () => void) => listen("resync", handle);
export const onDragging = (handle: (dragging: boolean) => void) =>
  getCurrentWebview().onDragDropEvent(({ payload }) =>
    handle(payload.type === "enter" || payload.type === "over"),
  );

export const iconUrl = ({ id, revision, hasIcon }: PluginSummary) =>
  hasIcon ? `${convertFileSrc("", "alcove-icon")}${id}/${revision}` : null;
export const mediaUrl = (id: string, file: string) =>
  `${convertFileSrc("", "alcove-media")}${id}/${encodeURIComponent(file)}`;

/** What went wrong, or nothing when the user simply said no. Tauri's own rejections are strings. */
export function failureOf(error: unknown): Failure | undefined {
  const failure =
    typeof error === "object" && error !== null && "errorCode" in error
      ? (error as Failure)
      : { errorCode: "INTERNAL", message: String(error) };
  return failure.errorCode === "MUTATION_CANCELLED" ? undefined : failure;
}
