// The panel's text. The files in locales/ translate the manifest only.
window.strings = {
  en: {
    newItem: "Add an item",
    add: "Add",
    remove: (text) => `Delete “${text}”`,
    clear: "Clear done",
    count: (done, total) => `${done} of ${total} done`,
    emptyTitle: "Nothing to do yet",
    emptyHint: "Add an item above, or ask your agent:",
    emptyExample: "Plan my move and put the steps on my checklist.",
    errors: {
      TEXT_TOO_LONG: "That item is too long. Shorten it to 500 characters.",
      LIST_FULL: "The checklist is full, so that was not added. Delete some items to make room.",
      ITEM_NOT_FOUND: "That item has already been deleted.",
      STORAGE_FAILED: "The checklist could not be read or saved. Try again, or reopen this panel.",
      NO_ANSWER: "Checklist is not answering. Turn the plugin off and on again.",
    },
  },
  "zh-CN": {
    newItem: "添加事项",
    add: "添加",
    remove: (text) => `删除“${text}”`,
    clear: "清除已完成",
    count: (done, total) => `已完成 ${done} / ${total}`,
    emptyTitle: "还没有待办事项",
    emptyHint: "在上方添加，或者对智能体说：",
    emptyExample: "帮我规划搬家，把步骤记到清单里。",
    errors: {
      TEXT_TOO_LONG: "这个事项太长了，请缩短到 500 个字符以内。",
      LIST_FULL: "清单已满，未能添加。请先删除一些事项。",
      ITEM_NOT_FOUND: "这个事项已被删除。",
      STORAGE_FAILED: "无法读取或保存清单。请重试，或重新打开此面板。",
      NO_ANSWER: "清单没有响应。请停用插件后再重新启用。",
    },
  },
};
