import type { Messages } from "../messages";

export const settings: Messages["settings"] = {
  language: "语言",
  systemLanguage: "跟随系统",
  pluginsOnly: (language) => `${language}（仅插件）`,
  appearance: "外观",
  appearances: { system: "跟随系统", light: "浅色", dark: "深色" },
  secrets: "密钥的保存位置",
  version: "版本",
};

export const node: Messages["node"] = {
  title: "Node.js",
  hint: "用于运行插件的辅助程序。",
  version: (version) => `Node.js ${version}`,
  none: "没有可用的 Node.js",
  automatic: "自动找到",
  chosen: "由你指定",
  path: "另一个 node 程序的路径",
  use: "使用这个",
  reset: "恢复自动选择",
};

export const profiles: Messages["profiles"] = {
  title: "用户档案",
  hint: "每个档案有各自的插件、密钥和数据。",
  current: "使用中",
  switch: "切换",
  switchTo: (name) => `切换到 ${name}`,
  name: "新档案的名称",
  create: "创建档案",
  taken: (name) => `已有名为 ${name} 的档案。`,
  ask: (name) => `切换到档案 ${name}？`,
  askBody: "Alcove 将重新启动，插件正在进行的工作会停止。当前档案中的内容都会保留。",
};

export const doctor: Messages["doctor"] = {
  title: "运行检查",
  again: "重新检查",
  checking: "正在检查…",
  checked: "已重新检查",
  topics: {
    display: "显示",
    sandbox: "沙箱",
    keychain: "钥匙串",
    receipts: "插件记录",
    proxy: "代理",
    certificates: "证书",
    node: "Node.js",
  },
  health: { good: "正常", limited: "受限", broken: "不可用" },
};
