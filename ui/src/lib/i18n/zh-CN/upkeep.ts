import type { Messages } from "../messages";

export const upkeep: Messages["upkeep"] = {
  troubles: {
    crashed: "它崩溃了三次，重新加载之前不会再运行。",
    changed: "它的文件与安装时不一致，因此已被停止。“修复”会还原文件，密钥、设置和数据都会保留。",
    unreadable: "Alcove 无法读取或信任这个插件的安装记录。“恢复”会重建记录，密钥、设置和数据都会保留。",
    locked:
      "保护其安装记录的密钥在钥匙串中，而钥匙串已锁定或没有响应。在此期间，任何内容都不能离开它的沙箱。",
  },
  repair: "修复",
  restore: "恢复",
  repaired: (name) => `已修复 ${name}`,
  changes: "磁盘上的改动",
  changeKinds: { modified: "被修改", missing: "丢失", added: "多出", link: "不是普通文件" },
  parts: { content: "插件的文件", skills: "它的技能", package: "留存的插件包" },
  source: "来源",
  sources: {
    file: "文件",
    folder: "文件夹",
    draft: "作者的开发文件夹",
    example: "Alcove 的示例",
    cindy: "从 Cindy 导入",
    market: "市场",
    recovered: "从留存的插件包恢复",
  },
  rollBack: "回退版本",
  rollBackTitle: (name) => `回退 ${name}？`,
  rollBackLoses: (version) => `版本 ${version} 将被替换为你之前使用的版本。`,
  rollBackKeeps: "它的密钥、设置和数据保持现状。",
  rolledBack: (name, version) => `已将 ${name} 回退到 ${version}`,
  deleteLibrary: (size) => `同时删除它的大容量存储（${size}）。否则会保留，供以后重新安装时使用。`,
};

export const batch: Messages["batch"] = {
  recover: {
    title: "恢复这些插件？",
    body: "它们的安装记录已丢失或损坏。请核对每个插件可以做什么。密钥、设置和数据都会保留。",
    confirm: "恢复",
    done: "已恢复的插件",
  },
  import: {
    title: "从 Cindy 导入这些插件？",
    body: "它们的设置和文件会一并导入，权限不会增加。Cindy 中的内容不会有任何改动。",
    confirm: "导入",
    done: "已从 Cindy 导入",
  },
  reserved: "它的标识看起来像 Cindy 的官方插件，但这一点无法证实。",
  skipped: "已跳过",
  nothing: "没有添加任何插件。",
  enterAgain: (labels) => `需要重新输入：${labels.join("、")}`,
  cindy: "从 Cindy 导入",
  cindyHint: "把你的插件连同设置和文件一起带过来。",
  found: (number) => `Cindy 中有 ${number} 个插件`,
  account: (owner) => `账号 ${owner}`,
  local: "未登录",
  notFound: "如果 Cindy 的数据存放在其他位置，请选择那个文件夹。",
  importing: "正在从 Cindy 导入…",
  failed: "无法从 Cindy 导入",
};
