---What the chat and the diff view share: styled lines, their buffers, and messages that never block.
local api = vim.api

local M = {}

---@class stoker.Mark
---@field from integer A byte column, from 0.
---@field to integer
---@field group? string
---@field conceal? string

---@class stoker.Line
---@field text string
---@field group? string The highlight of the text.
---@field background? string The highlight of the whole row.
---@field marks? stoker.Mark[]
---@field fold? integer How many of the next lines fold under this one.
---@field follow? fun() What Enter does here.

local namespace = api.nvim_create_namespace("stoker.display")

local links = {
  StokerTitle = "Title",
  StokerMuted = "Comment",
  StokerPrompt = "Function",
  StokerHeading = "@markup.heading",
  StokerBold = "@markup.strong",
  StokerItalic = "@markup.italic",
  StokerCode = "String",
  StokerLink = "Underlined",
  StokerPath = "Directory",
  StokerTool = "Statement",
  StokerRunning = "DiagnosticInfo",
  StokerDone = "DiagnosticOk",
  StokerWarning = "DiagnosticWarn",
  StokerError = "DiagnosticError",
  StokerQuestion = "DiagnosticWarn",
  StokerBadge = "Special",
  StokerAdded = "Added",
  StokerRemoved = "Removed",
  StokerRejected = "DiagnosticDeprecated",
}
for group, link in pairs(links) do
  api.nvim_set_hl(0, group, { link = link, default = true })
end

---Makes one line of pieces, each a text and its highlight group.
---@param ... [string, string?]
---@return stoker.Line
function M.line(...)
  local text, marks = "", {}
  for _, piece in ipairs({ ... }) do
    local from = #text
    text = text .. piece[1]:gsub("[\r\n]+", " ")
    if piece[2] then
      table.insert(marks, { from = from, to = #text, group = piece[2] })
    end
  end
  return { text = text, marks = marks }
end

---A longer line of a stream is broken, as Neovim lays out the whole of it on each redraw.
M.LONGEST_LINE = 2000

---Returns how many bytes of an overlong line to keep on it.
---@param text string
---@return integer
function M.break_point(text)
  local fitting = text:sub(1, M.LONGEST_LINE + 1)
  return fitting:match("^.*() ") or math.max(1, M.LONGEST_LINE + vim.str_utf_start(fitting, #fitting))
end

---@param text string?
---@return string[]
function M.split(text)
  return (text or "") == "" and {} or vim.split((assert(text):gsub("\r?\n$", "")), "\r?\n")
end

---@param text string?
---@param group? string
---@param prefix? string
---@return stoker.Line[]
function M.lines(text, group, prefix)
  return vim.tbl_map(function(line)
    return { text = (prefix or "") .. line, group = group }
  end, M.split(text))
end

---Replaces a buffer's lines from a row to its end.
---@param buf integer
---@param row integer From 0.
---@param lines stoker.Line[]
function M.paint(buf, row, lines)
  local texts = {}
  for i, line in ipairs(lines) do
    texts[i] = line.text
  end
  api.nvim_buf_clear_namespace(buf, namespace, row, -1)
  vim.bo[buf].modifiable = true
  -- Adding and then deleting takes the old lines' folds with them; replacing would keep those.
  local count = api.nvim_buf_line_count(buf)
  api.nvim_buf_set_lines(buf, count, count, false, texts)
  api.nvim_buf_set_lines(buf, row, count, false, {})
  vim.bo[buf].modifiable = false
  for i, line in ipairs(lines) do
    if line.group or line.background then
      local whole = { end_col = #line.text, hl_group = line.group, line_hl_group = line.background, priority = 100 }
      api.nvim_buf_set_extmark(buf, namespace, row + i - 1, 0, whole)
    end
    for _, mark in ipairs(line.marks or {}) do
      local part = { end_col = mark.to, hl_group = mark.group, conceal = mark.conceal }
      api.nvim_buf_set_extmark(buf, namespace, row + i - 1, mark.from, part)
    end
  end
end

---Makes a buffer for untrusted text: it is no file, and its modelines mean nothing.
---@param name? string
---@return integer
function M.buffer(name)
  local buf = api.nvim_create_buf(false, true)
  vim.bo[buf].modeline = false
  if name then
    local stale = vim.fn.bufnr("^" .. name .. "$") -- from :bdelete or a session file
    if stale ~= -1 then
      api.nvim_buf_delete(stale, { force = true })
    end
    api.nvim_buf_set_name(buf, name)
  end
  return buf
end

---Sets options for a window's present buffer alone, without the decorations of a code window.
---@param win integer
---@param options table<string, any>
function M.style(win, options)
  local bare = { number = false, relativenumber = false, list = false, spell = false, cursorline = false }
  local columns = { signcolumn = "no", foldcolumn = "0", colorcolumn = "", statuscolumn = "" }
  local unbound = { diff = false, scrollbind = false, cursorbind = false, wrap = true, linebreak = true }
  for name, value in pairs(vim.tbl_extend("force", bare, columns, unbound, options)) do
    vim.wo[win][0][name] = value
  end
end

---Returns text for 'winbar' or 'statusline', where a bare % could run code.
---@param text string
---@return string
function M.bar_text(text)
  return (text:gsub("%c", " "):gsub("%%", "%%%%"))
end

---Shows one line that fits, since a longer one makes Neovim swallow the next key.
---@param text string
---@param level? integer
function M.notify(text, level)
  local line, room = "stoker: " .. vim.trim(text:gsub("[%c%s]+", " ")), math.max(vim.v.echospace, 20)
  if vim.fn.strdisplaywidth(line) > room then
    line = vim.fn.printf("%." .. (room - 1) .. "S…", line)
  end
  vim.notify(line, level)
end

return M
