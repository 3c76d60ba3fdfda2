// The page's own words, keyed by the English.

/**
 * Translates a phrase, and puts the arguments in place of {0}, {1} and so on.
 * @param {string} phrase
 * @param {...(string | number)} args
 */
function say(phrase, ...args) {
  const words = document.documentElement.lang === "zh" ? chinese : english;
  return (words[phrase] ?? phrase).replace(/\{(\d)\}/g, (_, i) => String(args[i]));
}

/** @type {Record<string, string>} */
const english = {
  "about free": "No task holds the slot",
  "about claimed": "The slot is taken, and not yet handed to an executor",
  "about queued": "Ready, and waiting for its executor",
  "about running": "Its poll has the core",
  "about pre-empted": "An interrupt has the core, in the middle of its poll",
  "about sleeping": "Waiting, with a timer set",
  "about parked": "Waiting for something to use its waker",
  "about stale": "Its task has ended, but an old waker has queued it",
};

/** @type {Record<string, string>} */
const chinese = {
  // The frame and the lesson.
  "Lesson": "课文",
  "Run": "运行",
  "Memory": "内存",
  "Back": "上一屏",
  "Next": "下一屏",
  "Large text, for a projector (P)": "大字号，适合投影（P）",
  "Light or dark (D)": "浅色或深色（D）",
  "{0} cycles": "{0} 个周期",
  "{0} bytes of stack": "栈峰值 {0} 字节",
  "status {0} ({1})": "退出状态 {0}（{1}）",

  // The timeline.
  "Timeline": "时间线",
  "not to scale": "不按时间比例",
  "By event": "按事件",
  "By time": "按时间",
  "Every event has the same width (T)": "每个事件宽度相同（T）",
  "Widths are to scale (T)": "宽度与时间成比例（T）",
  "Zoom out (−)": "缩小（−）",
  "Zoom in (+, or Ctrl and the wheel)": "放大（+，或 Ctrl 加滚轮）",
  "All": "全部",
  "Show the whole run (0)": "显示整次运行（0）",
  "waiting": "等待中",
  "handler": "中断处理",
  "spawn or wake": "spawn 或唤醒",
  "output or pin": "输出或引脚",
  "executor": "执行器",
  "asleep": "睡眠",
  "Event": "事件",
  "First event (Home)": "第一个事件（Home）",
  "Previous event (←)": "上一个事件（←）",
  "Next event (→)": "下一个事件（→）",
  "Last event (End)": "最后一个事件（End）",
  "event {0} of {1} · cycle {2} · {3}": "事件 {0} / {1} · 周期 {2} · {3}",
  "← → step · Shift with them follows the selected slot · + − zoom · drag the timeline to move it":
    "← → 单步 · 同时按 Shift 只跟随选中的槽位 · + − 缩放 · 拖动可平移时间线",

  // Events.
  "Code outside any task": "任务之外的代码",
  "Pin {0}": "引脚 {0}",
  "{0} claims the slot {1}": "{0} 占用槽位 {1}",
  "{0} spawns {1}": "{0} spawn 了 {1}",
  "{0} wakes {1}": "{0} 唤醒 {1}",
  "{0} wakes itself": "{0} 唤醒自己",
  "{0} uses a stale waker of {1}": "{0} 使用了 {1} 过期的 waker",
  "{0} is polled": "轮询 {0}",
  "{0} has ended, so its poll does nothing": "{0} 已经结束，这次轮询什么也不做",
  "{0} ends": "{0} 结束",
  "{0} returns Pending": "{0} 返回 Pending",
  "The poll of {0} returns": "对 {0} 的轮询返回",
  "The handler of {0} begins": "进入 {0} 的处理函数",
  "The handler of {0} returns": "{0} 的处理函数返回",
  "The core sleeps": "内核进入睡眠",
  "The core wakes up": "内核醒来",
  "The chip is reset": "芯片复位",
  "Printed: {0}": "输出：{0}",

  // Slots and queues.
  "Slots": "槽位",
  "slot": "槽位",
  "state": "状态",
  "header": "任务头",
  "{0} more, never used": "另有 {0} 个，从未使用",
  "free": "空闲",
  "claimed": "刚占用",
  "queued": "排队中",
  "running": "运行中",
  "pre-empted": "被抢占",
  "sleeping": "等定时器",
  "parked": "等唤醒",
  "stale": "过期唤醒",
  "about free": "没有任务占用这个槽位",
  "about claimed": "槽位已被占用，还没有交给执行器",
  "about queued": "已就绪，等待执行器轮询",
  "about running": "内核正在执行它的轮询",
  "about pre-empted": "轮询进行到一半，内核被中断占用",
  "about sleeping": "正在等待，并设有定时器",
  "about parked": "等待别人使用它的 waker",
  "about stale": "任务已结束，但旧的 waker 把它放进了队列",
  "Header of {0} at {1}": "{0} 的任务头，位于 {1}",
  "offset": "偏移",
  "field": "字段",
  "bytes": "字节",
  "meaning": "含义",
  "Marked": "高亮",
  " bytes have changed since the event before. The lowest byte comes first.": "的字节自上一个事件以来有变化。低位字节在前。",
  "spawned": "已占用",
  "run-queued": "已入队",
  "none": "无",
  "never": "永不",
  "tick {0}": "第 {0} 个 tick",
  "Queues": "队列",
  "Run queue, newest first": "运行队列（最新的在前）",
  "Taken from it, to be polled": "已取出，等待轮询",
  "Timer queue, earliest first": "定时器队列（最早的在前）",
  "Latest output": "最近的输出",
  "empty": "空",

  // The memory map.
  "Memory map": "内存分布",
  "Click a part to open it. Esc closes the last.": "点击某一部分可以展开，按 Esc 收起最后一层。",
  "Inside {0}": "{0} 的内部",
  "section": "段",
  "task pool": "任务池",
  "static": "静态变量",
  "address": "地址",
  "name": "名称",
  "{0} bytes": "{0} 字节",
  "room for the stack": "留给栈的空间",
  "its first value": "它的初值",
  "unnamed": "无名",
  "slot {0}": "槽位 {0}",
  "task header": "任务头",
  "padding": "填充",
  "not started": "尚未开始",
  "argument": "参数",
  "state, padding or other awaits": "状态、填充或其他 await 所用",
  "other fields": "其他字段",
};
