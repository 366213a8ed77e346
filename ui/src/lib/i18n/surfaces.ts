// The words for detached panels and for plugins' memory.

import { language } from "./index.svelte";

const en = {
  detach: "Move panel to its own window",
  windowTitle: (name: string) => `Plugin panel: ${name}`,
  memory: "Memory of running plugins",
  noneRunning: "No plugin is running.",
};

const zhCN: typeof en = {
  detach: "将面板移到独立窗口",
  windowTitle: (name) => `插件面板：${name}`,
  memory: "运行中插件的内存",
  noneRunning: "没有正在运行的插件。",
};

export const surfaceWords = () => (language() === "zh-CN" ? zhCN : en);
