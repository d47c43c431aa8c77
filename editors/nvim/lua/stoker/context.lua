---Where the user is: the file and selection that go with a line.
local api = vim.api
local documents = require("stoker.documents")
local places = require("stoker.places")

local M = {}

local namespace = api.nvim_create_namespace("stoker.selection")

---The selection for the next line. It is an extmark, so that it moves with the text.
local selection ---@type {buf: integer, mark: integer}?
local left_out = false

---@param buf integer
---@param row integer From 0.
---@return string
local function line_at(buf, row)
  return api.nvim_buf_get_lines(buf, row, row + 1, false)[1] or ""
end

---@param buf integer
---@param row integer
---@param column integer In bytes.
---@return lsp.Position
local function position(buf, row, column)
  return { line = row, character = vim.str_utfindex(line_at(buf, row), "utf-16", column, false) }
end

function M.clear_selection()
  if selection and api.nvim_buf_is_loaded(selection.buf) then
    api.nvim_buf_clear_namespace(selection.buf, namespace, 0, -1)
  end
  selection = nil
end

---Selects lines of the current buffer, or the characters of the last Visual area if it spans just those lines.
---@param first integer From 1.
---@param last integer
---@param visual boolean The lines may come from a Visual area.
function M.select(first, last, visual)
  M.clear_selection()
  local buf = api.nvim_get_current_buf()
  local text, from = line_at(buf, last - 1), 0
  local to = #text
  if visual and vim.fn.visualmode() == "v" and vim.fn.line("'<") == first and vim.fn.line("'>") == last then
    from, to = math.min(vim.fn.col("'<") - 1, #line_at(buf, first - 1)), math.min(vim.fn.col("'>"), #text)
    to = to > 0 and to + vim.str_utf_end(text, to) or 0
  end
  local mark = api.nvim_buf_set_extmark(buf, namespace, first - 1, from, { end_row = last - 1, end_col = to })
  selection, left_out = { buf = buf, mark = mark }, false
end

---Takes the selection if Visual mode is on, and ends that mode.
function M.take_visual()
  if vim.fn.mode():find("^[vV\22]") then
    vim.cmd("normal! \27")
    M.select(vim.fn.line("'<"), vim.fn.line("'>"), true)
  end
end

---@return integer? buf, integer[]? area Rows and byte columns, from 0.
local function selected()
  if selection and api.nvim_buf_is_loaded(selection.buf) then
    local mark = api.nvim_buf_get_extmark_by_id(selection.buf, namespace, selection.mark, { details = true })
    if mark[3] then
      return selection.buf, { mark[1], mark[2], mark[3].end_row, mark[3].end_col }
    end
  end
end

---Returns a selection that the server cannot read, such as a terminal's, as a block of Markdown.
---@return string?
function M.quote()
  local buf, area = selected()
  if buf and area and not left_out and not documents.is_file(buf) then
    local lines = api.nvim_buf_get_text(buf, area[1], area[2], area[3], area[4], {})
    return ("\n\n````\n%s\n````"):format(table.concat(lines, "\n"))
  end
end

---@return stoker.Where where, string? label Its name for the user.
local function current()
  local buf, area = selected()
  if buf and not documents.is_file(buf) then
    return {}, "the selection"
  end
  local lines = area and (area[1] == area[3] and ":%d" or ":%d-%d"):format(area[1] + 1, area[3] + 1) or ""
  if not (buf and area) then
    local win = places.code_window()
    buf = win and api.nvim_win_get_buf(win)
    if not (win and buf and documents.is_file(buf)) then
      return {}
    end
    local row, column = unpack(api.nvim_win_get_cursor(win))
    area = { row - 1, column, row - 1, column }
  end
  local range = { start = position(buf, area[1], area[2]), ["end"] = position(buf, area[3], area[4]) }
  return { uri = vim.uri_from_bufnr(buf), range = range }, vim.fs.basename(api.nvim_buf_get_name(buf)) .. lines
end

---@return stoker.Where
function M.where()
  return left_out and {} or (current())
end

---@return string? label, boolean left_out
function M.describe()
  return select(2, current()), left_out
end

function M.toggle()
  left_out = not left_out
end

return M
