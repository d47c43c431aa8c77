---A change in Neovim's diff mode, in a tab page of its own: a heading, then before beside after.
---Both sides are copies, so the user's buffers are untouched until the server applies the answer.
local api = vim.api
local blocks = require("stoker.blocks")
local config = require("stoker.config")
local display = require("stoker.display")

local M = {}

local namespace = api.nvim_create_namespace("stoker.review")

---@class stoker.Review
---@field question stoker.Question
---@field rejected table<string, boolean>
---@field finish? fun(answer: stoker.Answer?) Missing when there is nothing to decide.
---@field index integer The file on show.
---@field origin integer The window to return to.
---@field tab integer
---@field heading integer A window, as are the next two.
---@field before integer
---@field after integer

local open ---@type stoker.Review?

---Returns the answer for one of a question's options, less the hunks that were rejected.
---@param question stoker.Question
---@param rejected table<string, boolean>
---@param id string
---@return stoker.Answer
function M.answer(question, rejected, id)
  if id == "no" or not next(rejected) then
    return { answer = id }
  end
  local chosen = {}
  for _, file in ipairs(question.files or {}) do
    for _, hunk in ipairs(file.hunks or {}) do
      table.insert(chosen, not rejected[hunk.id] and hunk.id or nil)
    end
  end
  return #chosen > 0 and { answer = id, chosen = chosen } or { answer = "no" }
end

---Closes the view, or only if it shows that question.
---@param question? stoker.Question
function M.close(question)
  local view = open
  if not view or question and view.question ~= question then
    return
  end
  open = nil
  local wins = { view.heading, view.before, view.after }
  local inside = vim.list_contains(wins, api.nvim_get_current_win())
  pcall(api.nvim_tabpage_del_var, view.tab, "stoker_review") -- it stays if the user split it further
  for _, win in ipairs(wins) do
    pcall(api.nvim_win_close, win, true) -- the user may have closed it
  end
  if inside and api.nvim_win_is_valid(view.origin) then
    api.nvim_set_current_win(view.origin)
  end
end

---@param view stoker.Review
---@param id string
---@return string? label The server's words for an answer, where they say more than its id.
local function label(view, id)
  local option = vim.iter(view.question.options or {}):find(function(candidate)
    return candidate.id == id
  end)
  return option and (id == "always" or option.label:lower() ~= id) and option.label or nil
end

local show_file ---@type fun(view: stoker.Review, index: integer)

---@param view stoker.Review
local function draw_heading(view)
  local question, hints = view.question, {}
  if view.finish then
    local accept = (label(view, "yes") or "accept") .. (next(view.rejected) and " the rest" or "")
    hints = { { "accept", accept }, { "reject", label(view, "no") or "reject" } }
    table.insert(hints, not question.whole and { "hunk", "reject or restore hunk" } or nil)
  end
  table.insert(hints, #question.files > 1 and { "next_file", "next file" } or nil)
  table.insert(hints, { "close", "close" })
  table.insert(hints, label(view, "always") and { "always", label(view, "always") } or nil)
  local lines = display.lines(question.message, "StokerQuestion")
  vim.list_extend(lines, display.lines(question.detail, "StokerMuted"))
  local above = #lines
  for i, file in ipairs(question.files) do
    local line = blocks.file(file, 0)[1]
    line.background = i == view.index and #question.files > 1 and "Visual" or nil
    table.insert(lines, line)
  end
  local buf = api.nvim_win_get_buf(view.heading)
  display.paint(buf, 0, lines)
  vim.wo[view.heading][0].statusline = " " .. display.bar_text(config.hints(hints)) .. "%<"
  vim.wo[view.heading][0].winbar = vim.o.laststatus % 3 == 0 and vim.wo[view.heading].statusline or ""
  local height = api.nvim_win_text_height(view.heading, {}).all + (vim.wo[view.heading].winbar ~= "" and 1 or 0)
  api.nvim_win_set_height(view.heading, math.min(height, math.floor(vim.o.lines / 4)))
  api.nvim_win_set_cursor(view.heading, { above + view.index, 0 })
  config.map(buf, "n", "follow", function()
    show_file(view, math.max(1, vim.fn.line(".") - above))
  end)
end

---@param view stoker.Review
local function mark_rejected(view)
  local buf = api.nvim_win_get_buf(view.after)
  api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for _, hunk in ipairs(view.question.files[view.index].hunks or {}) do
    if view.rejected[hunk.id] then
      local row = math.min(hunk.newStart, api.nvim_buf_line_count(buf)) - 1
      api.nvim_buf_set_extmark(buf, namespace, row, 0, {
        end_row = row + hunk.newLines,
        hl_group = "StokerRejected",
        virt_text = { { hunk.newLines > 0 and " ✗ rejected " or " ✗ removal rejected ", "StokerError" } },
        virt_text_pos = "right_align",
        strict = false,
      })
    end
  end
end

---Rejects the hunk nearest to the cursor, or takes that back.
---@param view stoker.Review
local function toggle_hunk(view)
  local old = api.nvim_get_current_win() == view.before
  local row, nearest, least = api.nvim_win_get_cursor(old and view.before or view.after)[1], nil, math.huge
  for _, hunk in ipairs(view.question.files[view.index].hunks or {}) do
    local first, count = old and hunk.oldStart or hunk.newStart, old and hunk.oldLines or hunk.newLines
    local distance = math.max(first - row, row - (first + math.max(count, 1) - 1), 0)
    if distance < least then
      nearest, least = hunk, distance
    end
  end
  if view.question.whole or not nearest then
    return display.notify("this change can only be taken whole")
  end
  view.rejected[nearest.id] = not view.rejected[nearest.id] or nil
  mark_rejected(view)
  draw_heading(view)
end

---@param view stoker.Review
---@param id string
local function decide(view, id)
  local answer = M.answer(view.question, view.rejected, id)
  if answer.answer ~= "no" and not answer.chosen or view.question.whole then
    return view.finish(answer)
  end
  vim.ui.input({ prompt = "Why not? (optional) " }, function(reason)
    if reason then
      answer.reason = reason ~= "" and reason or nil
      view.finish(answer)
    end
  end)
end

---@param view stoker.Review
---@return integer
local function new_buffer(view)
  local buf = display.buffer()
  vim.bo[buf].bufhidden = "wipe"
  local keys = {
    next_file = function()
      show_file(view, view.index % #view.question.files + 1)
    end,
    previous_file = function()
      show_file(view, (view.index - 2) % #view.question.files + 1)
    end,
    close = function()
      M.close()
      if view.finish then
        view.finish(nil)
      end
    end,
  }
  if view.finish then
    for action, id in pairs({ accept = "yes", reject = "no", always = label(view, "always") and "always" }) do
      keys[action] = function()
        decide(view, id)
      end
    end
    keys.hunk = function()
      toggle_hunk(view)
    end
  end
  for action, run in pairs(keys) do
    config.map(buf, "n", action, run)
  end
  return buf
end

function show_file(view, index)
  view.index = index
  local file = view.question.files[index]
  local known = file.before ~= nil or file.after ~= nil
  vim.cmd("diffoff!")
  for _, side in ipairs({ "before", "after" }) do
    local win, buf = view[side], new_buffer(view)
    local text = known and (file[side] or "") or side == "after" and file.diff or ""
    display.paint(buf, 0, display.lines((text:gsub("^\239\187\191", ""))))
    api.nvim_win_set_buf(win, buf)
    api.nvim_buf_set_name(buf, ("stoker://%s/%s"):format(side, vim.fs.basename(file.name)))
    vim.bo[buf].filetype = known and (vim.filetype.match({ filename = file.path }) or "") or "diff"
    vim.wo[win][0].statusline = " %<" .. display.bar_text(file.name) .. " (" .. side .. ")"
    vim.wo[win][0].number, vim.wo[win][0].winbar = known, ""
    api.nvim_win_call(win, known and vim.cmd.diffthis or function() end)
    vim.wo[win][0].wrap = true -- nothing that is agreed to may hide past the edge
  end
  api.nvim_win_set_width(view.before, known and math.floor(vim.o.columns / 2) or 1)
  api.nvim_set_current_win(view.after)
  vim.cmd("silent! normal! gg]c[c")
  if file.hunks and file.hunks[1] then
    vim.fn.cursor(file.hunks[1].newStart, 1)
  end
  mark_rejected(view)
  draw_heading(view)
end

---Shows a proposed change. `finish` gets the answer, or nil when the view is closed without one.
---@param question stoker.Question
---@param rejected table<string, boolean> Kept by the caller, so that it outlasts the view.
---@param finish? fun(answer: stoker.Answer?)
function M.propose(question, rejected, finish)
  M.close()
  vim.cmd.stopinsert()
  local view = { question = question, rejected = rejected, finish = finish, origin = api.nvim_get_current_win() }
  vim.cmd("tab sbuffer " .. new_buffer(view))
  view.tab, view.after, vim.t.stoker_review = api.nvim_get_current_tabpage(), api.nvim_get_current_win(), true
  view.before = api.nvim_open_win(new_buffer(view), false, { split = "left", win = view.after })
  view.heading = api.nvim_open_win(new_buffer(view), false, { split = "above", win = -1, height = 2 })
  display.style(view.heading, { winfixheight = true, fillchars = "eob: ", scrolloff = 0 })
  open = view
  show_file(view, 1)
  api.nvim_create_autocmd("WinClosed", {
    pattern = { tostring(view.heading), tostring(view.before), tostring(view.after) },
    group = api.nvim_create_augroup("stoker.review", {}),
    callback = vim.schedule_wrap(function()
      if open == view then
        M.close()
      end
    end),
  })
end

---Shows a command's diff, with nothing to decide.
---@param event stoker.Event
function M.show(event)
  if #(event.files or {}) > 0 then
    M.propose({ message = event.title or "", files = event.files }, {})
  end
end

return M
