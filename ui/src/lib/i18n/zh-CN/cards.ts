import type { Messages } from "../messages";

export const cards: Messages["cards"] = {
  title: "卡片",
  hint: "插件为“任务”之外的调用绘制的内容。",
  from: (plugin) => `来自 ${plugin} 的卡片`,
  working: "处理中…",
  older: "显示更早的卡片",
  fewer: "收起",
  picture: "查看图片",
  play: "播放",
  pause: "暂停",
  position: "播放进度",
  unplayable: "无法播放这段音频。",
  promptFor: (action) => `要随“${action}”发送的内容`,
  send: "发送",
  pressed: (action) => `你点击了卡片上的 ${action}`,
  hookOutcomes: {
    blocked: "拦下了一条消息",
    rewritten: "修改了一条消息",
    rendered: "用卡片替换了一条回复",
    "too-long": "它对消息的修改过长，已被忽略",
    timeout: "未及时回应，消息已原样放行",
    crashed: "回应之前已停止，消息已原样放行",
    fused: "连续失败三次，已不再接收消息。关闭再开启即可重试。",
  },
};
