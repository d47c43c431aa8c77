---The buffer that the user writes in: sending, history and completion.
local api = vim.api
local config = require("stoker.config")
local display = require("stoker.display")

local M = {}

local COMPLETE = "stoker/complete" ---@type stoker.Method

local buf = -1
local history = {} ---@type string[]
local recalled ---@type {index: integer, draft: string}?

---@return string
local function draft()
  return table.concat(api.nvim_buf_get_lines(buf, 0, -1, false), "\n")
end

---@param keys string
local function press(keys)
  api.nvim_feedkeys(vim.keycode(keys), "in", false)
end

---Replaces the draft.
---@param text string
function M.set(text)
  require("stoker.panel").open(false)
  local lines = vim.split(text, "\r?\n")
  api.nvim_buf_set_lines(M.buffer(), 0, -1, false, lines)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    api.nvim_win_set_cursor(win, { #lines, #lines[#lines] })
  end
  require("stoker.panel").refresh()
end

---@param line string
function M.remember(line)
  if history[#history] ~= line then
    table.insert(history, line)
  end
  recalled = nil
end

---Puts the prompts of a resumed conversation ahead of those that were typed here.
---@param events stoker.Event[]
function M.seed_history(events)
  local known, earlier = {}, {}
  for _, line in ipairs(history) do
    known[line] = true
  end
  for _, event in ipairs(events) do
    if event.kind == "prompt" and not known[event.text] then
      table.insert(earlier, event.text)
    end
  end
  history, recalled = vim.list_extend(earlier, history), nil
end

---@param step -1|1
local function recall(step)
  if vim.fn.pumvisible() == 1 or vim.fn.line(".") ~= (step < 0 and 1 or vim.fn.line("$")) then
    return press(step < 0 and "<Up>" or "<Down>")
  end
  local at = recalled or { index = #history + 1, draft = draft() }
  local index = at.index + step
  if index >= 1 and index <= #history + 1 then
    recalled = history[index] and { index = index, draft = at.draft } or nil
    M.set(history[index] or at.draft)
  end
end

local function send()
  if vim.fn.pumvisible() == 1 then
    if vim.fn.complete_info({ "selected" }).selected ~= -1 then
      return press("<C-y>")
    end
    vim.fn.complete(vim.fn.col("."), {})
  end
  local line = vim.trim(draft())
  if line ~= "" then
    M.set("")
    require("stoker").send(line)
  end
end

---@return string
local function before_cursor()
  local row, column = unpack(api.nvim_win_get_cursor(0))
  return table.concat(api.nvim_buf_get_text(0, 0, 0, row - 1, column, {}), "\n")
end

local function complete()
  local client, line = require("stoker.server").client(), before_cursor()
  if not client then
    return
  end
  ---@param result stoker.Completion?
  local function offer(_, result)
    if result and api.nvim_get_current_buf() == buf and vim.fn.mode() == "i" and before_cursor() == line then
      local items = vim.tbl_map(function(item)
        return { word = item.text, menu = item.detail, equal = 1 }
      end, result.items or {})
      vim.fn.complete(vim.fn.col(".") - #result.word, items)
    end
  end
  client:request(COMPLETE, { line = line }, offer)
end

---Opens the menu as a command or an `@path` is typed.
local function complete_as_typed()
  vim.schedule(function()
    local line = api.nvim_get_current_buf() == buf and before_cursor() or ""
    if line:find("^/[^\n]*$") or (" " .. line:sub(-500)):find("%s@%S*$") then
      complete()
    end
  end)
end

---@return integer buf, boolean created
function M.buffer()
  if api.nvim_buf_is_loaded(buf) then
    return buf, false
  end
  buf = display.buffer("stoker://prompt")
  vim.bo[buf].completeopt, vim.bo[buf].textwidth = "menuone,noselect", 0
  vim.b[buf].completion = false -- how blink.cmp is told to keep out
  config.map(buf, { "n", "i" }, "send", send)
  config.map(buf, "i", "newline", function()
    press("<CR>")
  end)
  config.map(buf, "i", "complete", function()
    if vim.fn.pumvisible() == 1 then
      press("<C-n>")
    else
      complete()
    end
  end)
  config.map(buf, { "n", "i" }, "older", function()
    recall(-1)
  end)
  config.map(buf, { "n", "i" }, "newer", function()
    recall(1)
  end)
  api.nvim_create_autocmd("InsertCharPre", { buffer = buf, callback = complete_as_typed })
  api.nvim_create_autocmd(
    { "TextChanged", "TextChangedI" },
    { buffer = buf, callback = require("stoker.panel").refresh }
  )
  vim.bo[buf].filetype = "stoker-prompt"
  return buf, true
end

return M
