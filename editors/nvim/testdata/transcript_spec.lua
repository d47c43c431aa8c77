local transcript = require("stoker.transcript")
require("stoker.panel").open(false)
local buf = transcript.buffer()

local function lines()
  transcript.draw()
  return vim.api.nvim_buf_get_lines(buf, 0, -1, false)
end

local words = {
  "a",
  " ",
  "\n",
  "\n",
  "```",
  "go",
  "**",
  "`",
  "é",
  "# ",
  "- ",
  "[x](y)",
  "\n| a |\n",
  "|",
  "\r\n",
  ("long "):rep(150),
}
local function random_text()
  local text = ""
  for _ = 1, math.random(1, 6) do
    text = text .. words[math.random(#words)]
  end
  return text
end

-- However the frames fall, the buffer ends up as if it were drawn in one go.
math.randomseed(1)
for _ = 1, 200 do
  local events, answer = {}, ""
  transcript.reset({})
  for _ = 1, 25 do
    local id, text = tostring(math.random(3)), random_text()
    local event = ({
      { kind = "text", text = text },
      { kind = "text", text = text },
      { kind = "text", text = text, plain = true },
      { kind = "thinking", text = text },
      { kind = "toolStart", id = id, name = "bash", summary = text },
      { kind = "toolOutput", id = id, text = text },
      { kind = "toolEnd", id = id, summary = text, failed = id == "1" },
      { kind = "notice", text = text },
      { kind = "retract", text = vim.fn.strcharpart(answer, vim.fn.strchars(answer) - math.random(20)) },
    })[math.random(9)]
    answer = event.kind == "text" and answer .. text
      or event.kind == "retract" and answer:sub(1, -#event.text - 1)
      or answer
    table.insert(events, event)
    transcript.add(event)
    transcript.set_footer("queue", math.random(2) == 1 and { { text = "queued" } } or {})
    if math.random(2) == 1 then
      transcript.draw()
    end
  end
  transcript.set_footer("queue", {})
  transcript.settle()
  local streamed = lines()
  transcript.reset(events)
  assert(vim.deep_equal(streamed, lines()), vim.inspect({ events, streamed, lines() }))
end

-- A piece rewrites only the end of the buffer, whatever stands above it.
transcript.reset({ { kind = "text", text = ("line\n"):rep(5000) .. ("word "):rep(5000) } })
local count, first_changed = #lines(), math.huge
vim.api.nvim_buf_attach(buf, false, {
  on_lines = function(_, _, _, first)
    first_changed = math.min(first_changed, first)
  end,
})
transcript.add({ kind = "text", text = "end" })
assert(#lines()[count] <= 2001 and first_changed == count - 1)

transcript.reset({ { kind = "text", text = "| a | b |\n|-|:-:|\n| `é` x | long |" } })
assert(vim.deep_equal(lines(), { "| a   | b    |", "| --- | ---- |", "| `é` x | long |" }))

-- Code is highlighted by its language, and a finished call is folded.
transcript.reset({
  { kind = "text", text = "```go\nreturn 1\n```\nreturn\n" },
  { kind = "toolStart", id = "1", name = "bash", summary = "ls" },
  { kind = "toolOutput", id = "1", text = "\27[1ma\27[0m\n10%\r99%\n" },
  { kind = "toolEnd", id = "1", summary = "exit 0" },
})
assert(
  vim.deep_equal(lines(), { "╭─ go", "return 1", "╰─", "return", "", "✓ bash ls · exit 0", "  a", "  99%" })
)
vim.api.nvim_win_call(vim.fn.bufwinid(buf), function()
  assert(vim.fn.synIDattr(vim.fn.synID(2, 1, 1), "name") == "goStatement" and vim.fn.synID(4, 1, 1) == 0)
  assert(vim.fn.foldclosed(8) == 6)
end)

-- The status event fills the bar and the todo list.
require("stoker.status").set({
  model = "m",
  mode = "ask",
  context = 800,
  window = 1000,
  usage = { input = 1500, output = 20, cost = 0.25 },
  badges = { "goal" },
  todos = { { text = "first", state = "done" }, { text = "second", state = "active" } },
})
assert(require("stoker").status() == "m · ask · 80% full · $0.25 · ↑1.5k ↓20 · goal")
assert(vim.deep_equal(vim.list_slice(lines(), 10), { "Todo 1/2", "✓ first", "● second" }))

-- Places fill the quickfix list, and progress shows until its call ends.
local calls = require("stoker.calls")
calls.progress("t", { kind = "begin" })
calls.progress(
  "t",
  { event = { kind = "places", places = { { path = "/a.go", name = "a.go", line = 3, text = "x" } } } }
)
calls.progress("t", { event = { kind = "progress", label = "audit", done = 1, total = 4 } })
assert(vim.fn.getqflist()[1].lnum == 3 and vim.startswith(require("stoker").status(), "audit 1/4"))
calls.progress("t", { kind = "end" })
assert(not require("stoker").status():find("audit"))
