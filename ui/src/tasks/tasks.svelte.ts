// The list of tasks, and which of them the Tasks screen shows.

import { SvelteMap } from "svelte/reactivity";
import type { TaskOverview } from "../lib/api/generated/TaskOverview";
import type { TaskSetup } from "../lib/api/generated/TaskSetup";
import { requestFamily, windowRequestFamily } from "../lib/api/host";
import { coalesce } from "../lib/coalesce";
import { t } from "../lib/i18n/index.svelte";
import { navigation } from "../lib/state/navigation.svelte";
import { attempt } from "../lib/state/notices.svelte";

export const askTasks = windowRequestFamily("tasks");
export const askAgents = requestFamily("taskAgents");

export const defaultSetup = (): TaskSetup => ({ agent: null, model: null, mode: "ask", workdir: null });

export type View = "new" | "schedules" | "agents" | { id: string };

class Tasks {
  overview = $state.raw<TaskOverview>();
  view = $state.raw<View>("new");
  /** In a narrow window, the list takes the place of the view. */
  listing = $state(false);
  /** What has been typed and not sent, by task. A new task's is under the empty id. */
  drafts = new SvelteMap<string, string>();

  agents = $derived(this.overview?.agents ?? []);
  badge = $derived(
    this.overview?.tasks.some(({ state }) => state === "waiting") ? { summary: t().tasks.waiting } : null,
  );

  load = coalesce(() =>
    attempt(async () => {
      this.overview = await askTasks<TaskOverview>("overview");
      if (this.overview.show) this.show({ id: this.overview.show });
    }),
  );

  show(view: View) {
    this.view = view;
    this.listing = false;
    if (navigation.route.screen !== "tasks") navigation.route = { screen: "tasks" };
  }
}

export const tasks = new Tasks();
