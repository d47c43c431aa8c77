---Styles streamed Markdown a line at a time, so that a piece costs the same however long the answer is.
local display = require("stoker.display")

local M = {}

---Code stands between these, where Vim's syntax rules for its language apply.
M.CODE_START, M.CODE_END = "╭─", "╰─"

local RULE = "^[|:%s]*%-[-|:%s]*$"

---A table is laid out anew while it grows, so a long one goes in parts.
local TABLE_ROWS = 40

---@type {pattern: string, group: string, edge: integer}[]
local spans = {
  { pattern = "^`[^`]+`", group = "StokerCode", edge = 1 },
  { pattern = "^%*%*[^*%s][^*]*%*%*", group = "StokerBold", edge = 2 },
  { pattern = "^%*[^*%s][^*]-%*%f[^%w*]", group = "StokerItalic", edge = 1 },
}

---@param text string
---@param at integer
---@param marks stoker.Mark[]
---@return integer? last The end of the span that starts at `at`.
local function mark_span(text, at, marks)
  local _, label_end = text:find("^%[[^][]+%]%f[(]", at)
  local _, link_end = text:find("^%([^()%s]+%)", (label_end or #text) + 1)
  if label_end and link_end then -- the target stays in sight: a label can lie
    table.insert(marks, { from = at, to = label_end - 1, group = "StokerLink" })
    table.insert(marks, { from = label_end, to = link_end, group = "StokerMuted" })
    return link_end
  end
  for _, span in ipairs(spans) do
    local _, last = text:find(span.pattern, at)
    if last and not (span.group == "StokerItalic" and text:sub(at - 1, at - 1):find("%w")) then
      table.insert(marks, { from = at - 1, to = last, group = span.group })
      table.insert(marks, { from = at - 1, to = at - 1 + span.edge, conceal = "" })
      table.insert(marks, { from = last - span.edge, to = last, conceal = "" })
      return span.group == "StokerBold" and at + 1 or last
    end
  end
end

---@param text string
---@return stoker.Line
local function prose(text)
  local line = { text = text, marks = {} } ---@type stoker.Line
  local marks, at = assert(line.marks), 1 ---@type stoker.Mark[], integer?
  local heading, bullet = text:match("^#+ "), text:match("^%s*[-*+] ")
  if heading then
    line.group = "StokerHeading"
    table.insert(marks, { from = 0, to = #heading, conceal = "" })
  elseif bullet then
    table.insert(marks, { from = #bullet - 2, to = #bullet - 1, conceal = "•" })
    at = #bullet
  elseif text:find("^>") or text:find(RULE) then
    line.group = "StokerMuted"
  end
  while true do
    at = text:find("[`*[]", at)
    if not at then
      break
    end
    at = (mark_span(text, at, marks) or at) + 1
  end
  for from, place in text:gmatch("%f[%w_./-]()([%w_./-]+:%d+)") do
    if place:find("%.%a+:") then
      table.insert(marks, { from = from - 1, to = from - 1 + #place, group = "StokerPath" })
    end
  end
  return line
end

---@param cell string
---@return integer
local function cell_width(cell)
  local width = vim.fn.strdisplaywidth(cell)
  for _, mark in ipairs(prose(cell).marks) do
    width = width - (mark.conceal == "" and mark.to - mark.from or 0)
  end
  return width
end

---Lines up the columns of a table, unless that makes it wider than the chat.
---@param rows string[]
---@param room integer
---@return stoker.Line[]
local function align(rows, room)
  local cells, widths, total = {}, {}, 1
  for i, row in ipairs(rows) do
    cells[i] = vim.tbl_map(vim.trim, vim.split(row:gsub("|%s*$", ""):sub(2), "|", { plain = true }))
    for j, cell in ipairs(cells[i]) do
      local width = math.max(widths[j] or 1, row:find(RULE) and 1 or cell_width(cell))
      total, widths[j] = total + width - (widths[j] or -3), width
    end
  end
  local lines = {}
  for i, row in ipairs(rows) do
    for j, cell in ipairs(cells[i]) do
      cells[i][j] = row:find(RULE) and ("-"):rep(widths[j]) or cell .. (" "):rep(widths[j] - cell_width(cell))
    end
    lines[i] = prose(total <= room and "| " .. table.concat(cells[i], " | ") .. " |" or row)
  end
  return lines
end

---@class stoker.Markdown
---@field done stoker.Line[] The lines that have ended.
---@field private rest string The line that has not.
---@field private fence? string The open code fence.
---@field private rows string[] The table that has not ended.
---@field private room integer
---@field private plain boolean
---@field private on_language fun(language: string)
local Markdown = {}
Markdown.__index = Markdown

---@param plain boolean The text is preformatted.
---@param on_language fun(language: string) Called for each block of code.
---@return stoker.Markdown
function M.new(plain, on_language)
  local room = require("stoker.config").width() - 1
  return setmetatable(
    { done = {}, rest = "", rows = {}, room = room, plain = plain, on_language = on_language },
    Markdown
  )
end

---@private
---@param text string
---@return stoker.Line line, string? fence The fence that is open after it.
function Markdown:style(text)
  local fence, info = text:match("^%s*(```+)([^`]*)$")
  if not fence then
    fence, info = text:match("^%s*(~~~+)(.*)$")
  end
  if self.plain then
    return { text = text }
  elseif self.fence and fence and vim.startswith(fence, self.fence) and not info:find("%S") then
    return { text = M.CODE_END, group = "StokerMuted" }
  elseif self.fence then
    return { text = text }, self.fence
  elseif fence then
    return { text = vim.trim(M.CODE_START .. " " .. info:match("^%s*([%w_+#-]*)")), group = "StokerMuted" }, fence
  end
  return prose(text)
end

---@private
---@param text string
function Markdown:finish_line(text)
  local is_row = not (self.plain or self.fence) and text:find("^|.*|%s*$")
  if #self.rows == TABLE_ROWS or #self.rows > 0 and not is_row then
    vim.list_extend(self.done, align(self.rows, self.room))
    self.rows = {}
  end
  if is_row then
    return table.insert(self.rows, vim.trim(text))
  end
  local line, fence = self:style((text:gsub("\r$", "")))
  if fence and not self.fence then
    self.on_language(line.text:sub(#M.CODE_START + 2))
  end
  self.fence = fence
  if #self.done > 0 or line.text ~= "" then
    table.insert(self.done, line)
  end
end

---@param piece string
function Markdown:add(piece)
  local text, at = self.rest .. piece, 1
  while true do
    local window = text:sub(at, at + display.LONGEST_LINE)
    local length = window:find("\n", 1, true)
    if length then
      self:finish_line(window:sub(1, length - 1))
    elseif #window > display.LONGEST_LINE then
      length = display.break_point(window)
      self:finish_line(window:sub(1, length))
    else
      break
    end
    at = at + length
  end
  self.rest = text:sub(at)
end

---Returns the lines that follow `done` for now.
---@return stoker.Line[]
function Markdown:tail()
  local rest, fence = self.rest:gsub("\r$", ""), self.fence
  local is_row = #self.rows > 0 and rest:find("^|.*|$")
  local lines = align(vim.list_extend(vim.list_slice(self.rows), { is_row and rest or nil }), self.room)
  if rest ~= "" and not is_row then
    lines[#lines + 1], fence = self:style(rest)
  end
  if fence then
    table.insert(lines, { text = M.CODE_END, group = "StokerMuted" })
  end
  return lines
end

return M
