---The chat's buffer. Events become blocks of lines, and each frame rewrites only what changed at the end.
local api = vim.api
local blocks = require("stoker.blocks")
local display = require("stoker.display")
local markdown = require("stoker.markdown")

local M = {}

local FRAME_MS = 25

---@class stoker.Block
---@field kind string
---@field index integer
---@field row? integer How many lines stand above its own, once it is drawn.
---@field lines? stoker.Line[] For a block that is complete.
---@field activity? stoker.Activity
---@field text? stoker.Markdown
---@field pieces? string[] The source of `text`.
---@field plain? boolean
---@field drawn? integer How many finished lines of `text` are in the buffer.

local buf = -1
local list = {} ---@type stoker.Block[]
local tools = {} ---@type table<string, stoker.Block>
local shown = {} ---@type stoker.Line[]
local body = 0 -- the lines above the footer
local footer = {} ---@type table<string, stoker.Line[]>
local stale ---@type integer? The first block to draw again; past the last, only the footer.
local languages = {} ---@type table<string, boolean>

---Tool calls stand close together; all else is set apart by an empty line.
local compact = { tool = true, thinking = true, changed = true }

---@param language string
local function highlight_code(language)
  if languages[language] or language == "" or not api.nvim_buf_is_loaded(buf) then
    return
  end
  languages[language] = true
  local known = #api.nvim_get_runtime_file("syntax/" .. language .. ".vim", false) > 0
  local syntax = known and language or vim.filetype.match({ filename = "code." .. language })
  if not (syntax and syntax:find("^%w+$")) then
    return
  end
  api.nvim_buf_call(buf, function()
    vim.b.current_syntax = nil
    vim.cmd(("silent! syntax include @stoker_%s syntax/%s.vim"):format(syntax, syntax))
    local region =
      [[syntax region stokerCodeBlock matchgroup=Comment start=/^\V%s %s\$/ end=/^%s$/ keepend contains=@stoker_%s]]
    vim.cmd(region:format(markdown.CODE_START, language, markdown.CODE_END, syntax))
    vim.cmd("syntax sync clear | syntax sync minlines=200")
  end)
end

---Returns the row from which the buffer is out of date, and the lines from there on.
---@param first integer
---@return integer, stoker.Line[]
local function layout(first)
  local lines = {}
  local start = list[first] and list[first].row and list[first].row + (list[first].drawn or 0) or body
  for i = first, #list do
    local block, above = list[i], list[i - 1]
    local resumed = i == first and block.row ~= nil
    if not resumed then
      local last = lines[#lines] or shown[start]
      if above and last and last.text ~= "" and not (compact[block.kind] and compact[above.kind]) then
        table.insert(lines, { text = "" })
      end
      block.row = start + #lines
    end
    if block.text then
      vim.list_extend(lines, block.text.done, (resumed and block.drawn or 0) + 1)
      vim.list_extend(lines, block.text:tail())
      block.drawn = #block.text.done
    else
      vim.list_extend(lines, block.lines or blocks.activity(block.activity))
    end
  end
  body = start + #lines
  for _, part in ipairs({ "todos", "queue", "question" }) do
    if #(footer[part] or {}) > 0 then
      vim.list_extend(lines, start + #lines > 0 and { { text = "" } } or {})
      vim.list_extend(lines, footer[part])
    end
  end
  return start, lines
end

---@param win integer
function M.scroll_to_end(win)
  api.nvim_win_call(win, function()
    -- Coming from the top, Neovim scrolls no further than it must, so the window stays full.
    vim.fn.winrestview({ topline = 1, skipcol = 0 })
    vim.fn.cursor(vim.fn.line("$"), vim.v.maxcol)
    vim.fn.line("w0")
  end)
end

---@param win integer
---@return boolean follows Its cursor is on the last line, so it keeps up with new output.
function M.follows(win)
  return api.nvim_win_call(win, function()
    return math.max(vim.fn.line("."), vim.fn.foldclosedend(".")) >= vim.fn.line("$")
  end)
end

---Folds are made by hand, since Neovim computes none while the user types in the prompt.
---@param win integer
---@param start integer How many lines have theirs already.
local function make_folds(win, start)
  api.nvim_win_call(win, function()
    for row = start + 1, vim.wo.foldmethod == "manual" and #shown or 0 do
      if shown[row].fold then
        vim.cmd(("%d,%dfold"):format(row, row + shown[row].fold))
      end
    end
  end)
end

---Readies a new window on the chat.
---@param win integer
function M.show_in(win)
  api.nvim_win_call(win, function()
    vim.cmd("normal! zE")
  end)
  make_folds(win, 0)
  M.draw()
  M.scroll_to_end(win)
end

---Brings the buffer up to date now.
function M.draw()
  if not (stale and api.nvim_buf_is_loaded(buf)) then
    return
  end
  local start, lines = layout(stale)
  stale = nil
  local views = {}
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    views[win] = not M.follows(win) and api.nvim_win_call(win, vim.fn.winsaveview)
  end
  for row = #shown, start + 1, -1 do
    shown[row] = nil
  end
  vim.list_extend(shown, lines)
  display.paint(buf, start, lines)
  for win, view in pairs(views) do
    make_folds(win, start)
    if view then
      api.nvim_win_call(win, function()
        vim.fn.winrestview(view)
      end)
    else
      M.scroll_to_end(win)
    end
  end
end

---@param index integer
local function invalidate(index)
  if not stale then
    vim.defer_fn(M.draw, FRAME_MS)
  end
  stale = math.min(stale or index, index)
end

local function invalidate_all()
  for _, block in ipairs(list) do
    block.row, block.drawn = nil, nil
  end
  body = 0
  invalidate(1)
end

---@param block stoker.Block
---@param result string
---@param failed? boolean
local function finish(block, result, failed)
  local activity = block.activity
  if activity then
    activity.result, activity.failed = result, failed
    block.lines, block.activity = blocks.activity(activity), nil
    invalidate(block.index)
  end
end

---@param block table
---@return stoker.Block
local function append(block)
  if list[#list] and list[#list].kind == "thinking" then
    finish(list[#list], "")
  end
  block.index = #list + 1
  list[block.index] = block
  invalidate(block.index)
  return block
end

---@param name string
---@param summary? string
---@param depth integer
---@return stoker.Activity
local function new_activity(name, summary, depth)
  return { name = name, summary = summary or "", depth = depth, output = {}, dropped = 0 }
end

---@param block stoker.Block?
---@param piece string
local function add_output(block, piece)
  if block and block.activity then
    blocks.add_output(block.activity, piece)
    invalidate(block.index)
  end
end

---@type table<string, fun(event: stoker.Event)>
local streams = {}

function streams.text(event)
  local block, plain = list[#list], event.plain or false
  if not (block and block.text and block.plain == plain) then
    block = append({ kind = "text", plain = plain, pieces = {}, text = markdown.new(plain, highlight_code) })
  end
  table.insert(block.pieces, event.text)
  block.text:add(event.text)
  invalidate(block.index)
end

function streams.retract(event)
  local left = #event.text
  for i = #list, 1, -1 do
    local block = list[i]
    if left > 0 and block.text then
      local source = table.concat(block.pieces)
      local kept = source:sub(1, math.max(0, #source - left))
      left = left - (#source - #kept)
      block.pieces, block.text, block.drawn = { kept }, markdown.new(block.plain, highlight_code), 0
      block.text:add(kept)
      invalidate(i)
    end
  end
end

function streams.thinking(event)
  local block = list[#list]
  if not (block and block.kind == "thinking" and block.activity) then
    block = append({ kind = "thinking", activity = new_activity("thinking", nil, 0) })
  end
  add_output(block, event.text)
end

function streams.toolStart(event)
  local parent = tools[event.parent or ""]
  local depth = parent and parent.activity and parent.activity.depth + 1 or 0
  tools[event.id] = append({ kind = "tool", activity = new_activity(event.name, event.summary, depth) })
end

function streams.toolOutput(event)
  add_output(tools[event.id], event.text)
end

function streams.toolEnd(event)
  if tools[event.id] then
    finish(tools[event.id], event.summary or "", event.failed)
    tools[event.id] = nil
  end
end

local complete = {
  prompt = blocks.prompt,
  notice = blocks.notice,
  table = blocks.table,
  places = blocks.places,
  changed = blocks.changed,
  diff = blocks.diff,
}

---@param event stoker.Event
function M.add(event)
  if streams[event.kind] then
    streams[event.kind](event)
  elseif complete[event.kind] then
    append({ kind = event.kind, lines = complete[event.kind](event) })
  end
end

---Marks what still runs as over, when nothing more can arrive for it.
function M.settle()
  for _, block in pairs(tools) do
    finish(block, "stopped", true)
  end
  tools = {}
  if list[#list] then
    finish(list[#list], "")
  end
end

---Replaces the conversation.
---@param events stoker.Event[]
function M.reset(events)
  list, tools = {}, {}
  invalidate_all()
  for _, event in ipairs(events) do
    M.add(event)
  end
  M.settle()
end

---Sets one of the parts that stay below the conversation.
---@param part "todos"|"queue"|"question"
---@param lines stoker.Line[]
function M.set_footer(part, lines)
  if #lines > 0 or #(footer[part] or {}) > 0 then
    footer[part] = lines
    invalidate(#list + 1)
  end
end

---@param row integer From 1.
---@return stoker.Line?
function M.line(row)
  return shown[row]
end

---@return integer buf, boolean created
function M.buffer()
  if api.nvim_buf_is_loaded(buf) then
    return buf, false
  end
  buf, shown = display.buffer("stoker://chat"), {}
  vim.bo[buf].undolevels, vim.bo[buf].tabstop, vim.bo[buf].modifiable = -1, 4, false
  -- A wrapped line hangs under what follows its bullet, or under its second column.
  vim.bo[buf].formatlistpat = [[^\s*\(\d\+[.)]\|g\d\|[-*+▌●○✓✗±]\)\s\+\|^\S.\{-,24}  \+]]
  vim.bo[buf].filetype = "stoker-chat"
  languages = {}
  for _, block in ipairs(list) do
    for _, line in ipairs(block.text and block.text.done or {}) do
      highlight_code(line.text:match("^" .. markdown.CODE_START .. " ([%w_+#-]+)$") or "")
    end
  end
  invalidate_all()
  return buf, true
end

return M
