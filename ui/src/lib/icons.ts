import { Activity, Blocks, Bot, Settings } from "@lucide/svelte";

export const SCREEN_ICONS = { plugins: Blocks, activity: Activity, agents: Bot, settings: Settings };
