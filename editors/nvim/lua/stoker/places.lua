---Getting from the chat to the code.
local api = vim.api

local M = {}

---Returns the window that the user last edited a file in.
---@return integer?
function M.code_window()
  local candidates = { api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr("#")), vim.t.stoker_code_window or 0 }
  return vim.iter(vim.list_extend(candidates, api.nvim_tabpage_list_wins(0))):find(function(win)
    return win ~= 0 and api.nvim_win_is_valid(win) and vim.bo[api.nvim_win_get_buf(win)].buftype == ""
  end)
end

---@param place stoker.Place
function M.jump(place)
  local buf, win = vim.fn.bufadd(place.path), M.code_window()
  vim.bo[buf].buflisted = true
  if win then
    api.nvim_set_current_win(win)
    vim.cmd("normal! m'")
    api.nvim_win_set_buf(win, buf)
  else
    api.nvim_open_win(buf, true, { split = "left", win = -1 })
  end
  if (place.line or 0) > 0 then
    vim.fn.cursor(place.line, math.max(place.column or 1, 1))
    vim.cmd("normal! zv")
  end
end

---Finds the file that a line names at a column, or else its first. Only files that exist count.
---@param text string
---@param column integer From 1.
---@return stoker.Place?
function M.named_in(text, column)
  local root, first = require("stoker.server").root(), nil
  ---@param from integer
  ---@param word string
  ---@return stoker.Place? place Only if the column is in the word.
  local function try(from, word)
    local name = word:gsub("[:#]L?%d.*$", ""):gsub("[.:!?]+$", "")
    local path = vim.fn.isabsolutepath(name) == 1 and name or vim.fs.joinpath(root, name)
    if not name:find("://") and not name:find("^[/\\][/\\]") and vim.fn.filereadable(path) == 1 then
      local line, byte = word:sub(#name + 1):match("^[:#]L?(%d+):?(%d*)")
      local place = { path = path, line = tonumber(line), column = tonumber(byte) }
      first = first or place
      return from <= column and column <= from + #word and place or nil
    end
  end
  for _, pattern in ipairs({ "()`([^`]+)`", "()([^%s`'\"()<>%[%],;*@]+)" }) do
    for from, word in text:gmatch(pattern) do
      local place = try(from --[[@as integer]], word)
      if place then
        return place
      end
    end
  end
  return first
end

---Makes a new quickfix list. The older ones stay, for `:colder`.
---@param event stoker.Event
function M.to_quickfix(event)
  local items = vim.tbl_map(function(place)
    return { filename = place.path, lnum = place.line, col = place.column, text = place.text }
  end, event.places)
  vim.fn.setqflist({}, " ", { title = "stoker: " .. (event.title or "results"), items = items, nr = "$" })
end

return M
