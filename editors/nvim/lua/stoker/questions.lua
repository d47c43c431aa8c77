---The server's questions. One waits at the end of the chat until it is answered or withdrawn, and
---takes the focus only when the user asks for it.
local attention = require("stoker.attention")
local blocks = require("stoker.blocks")
local config = require("stoker.config")
local display = require("stoker.display")
local panel = require("stoker.panel")
local review = require("stoker.review")
local transcript = require("stoker.transcript")

local M = {}

local PREVIEW_LINES = 16

---@class stoker.Pending
---@field question stoker.Question
---@field respond fun(result: any)
---@field chosen table<string, boolean> The ticked options, or the rejected hunks.

local pending = {} ---@type stoker.Pending[]

---@param entry stoker.Pending
---@return stoker.Line[]
local function render(entry)
  local question = entry.question
  local lines = display.lines(question.message, "StokerQuestion")
  vim.list_extend(lines, display.lines(question.detail, "StokerCode", "  "))
  local files = question.files or {}
  for _, file in ipairs(files) do
    for _, line in ipairs(blocks.file(file, #files <= 2 and PREVIEW_LINES / #files or 0)) do
      line.follow = M.present
      table.insert(lines, line)
    end
  end
  for number, option in ipairs(question.options or {}) do
    local box = question.multiple and (entry.chosen[option.id] and "[x] " or "[ ] ") or ""
    local line = display.line(
      { number <= 9 and ("g%d "):format(number) or "   ", "StokerQuestion" },
      { box .. option.label }
    )
    line.follow = function()
      M.choose(number)
    end
    table.insert(lines, line)
  end
  local hint = config.hints({ { "answer", #files > 0 and "opens the diff" or "answers" } })
  local others = #pending > 1 and (" · %d more waiting"):format(#pending - 1) or ""
  table.insert(lines, { text = hint .. others, group = "StokerMuted", follow = M.present })
  return lines
end

local function show()
  transcript.set_footer("question", pending[1] and render(pending[1]) or {})
  require("stoker.status").set_waiting(pending[1] ~= nil)
end

---@param entry stoker.Pending
---@param answer stoker.Answer
local function resolve(entry, answer)
  for i, other in ipairs(pending) do
    if other == entry then
      table.remove(pending, i)
      review.close(entry.question)
      entry.respond({ answer = answer.answer or vim.NIL, chosen = answer.chosen, reason = answer.reason })
      return show()
    end
  end
end

---@param entry stoker.Pending
---@return stoker.Answer
local function ticked(entry)
  local ids = {}
  for _, option in ipairs(entry.question.options) do
    table.insert(ids, entry.chosen[option.id] and option.id or nil)
  end
  return { answer = "yes", chosen = ids }
end

---@param entry stoker.Pending
---@param direct boolean It follows straight on the user's own command, so that dismissing it means no.
local function present(entry, direct)
  local question, options = entry.question, entry.question.options or {}
  ---@param answer stoker.Answer?
  local function finish(answer)
    if answer or direct then
      resolve(entry, answer or {})
    end
    if answer and direct then
      attention.expect()
    end
  end
  local prompt = question.message:gsub("%s+", " ")
  if #(question.files or {}) > 0 then
    return review.propose(question, entry.chosen, finish)
  elseif #options == 0 then
    M.suggestions = question.suggest or {}
    local completion = #M.suggestions > 0 and "customlist,v:lua.require'stoker.questions'.suggest" or nil
    return vim.ui.input({ prompt = prompt .. " ", default = question.default, completion = completion }, function(text)
      finish(text and { answer = text })
    end)
  end
  local done = { id = "", label = "Done" }
  vim.ui.select(vim.list_extend({ question.multiple and done or nil }, options), {
    prompt = prompt,
    kind = "stoker",
    format_item = function(option)
      local box = question.multiple and option ~= done and (entry.chosen[option.id] and "[x] " or "[ ] ")
      return (box or "") .. option.label
    end,
  }, function(option)
    if option and question.multiple and option ~= done then
      entry.chosen[option.id] = not entry.chosen[option.id]
      show()
      return present(entry, direct)
    end
    finish(option and (option == done and ticked(entry) or { answer = option.id }))
  end)
end

---@type string[]
M.suggestions = {}

---Completes a free-text answer.
---@param lead string
---@return string[]
function M.suggest(lead)
  return vim.tbl_filter(function(text)
    return vim.startswith(text, lead)
  end, M.suggestions)
end

---Brings up the oldest question.
---@return boolean found
function M.present()
  if pending[1] then
    vim.cmd.stopinsert()
    present(pending[1], false)
    return true
  end
  return false
end

---Gives the oldest question one of its answers, or ticks it where several may be chosen.
---@param number integer
function M.choose(number)
  local entry = pending[1]
  local option = entry and (entry.question.options or {})[number]
  if option and entry.question.multiple then
    entry.chosen[option.id] = not entry.chosen[option.id]
    show()
  elseif option then
    resolve(entry, review.answer(entry.question, entry.chosen, option.id))
  end
end

---@param question stoker.Question
---@param respond fun(result: any)
---@return fun() withdraw
function M.ask(question, respond)
  local entry = { question = question, respond = respond, chosen = {} }
  table.insert(pending, entry)
  show()
  local direct = attention.held() and #pending == 1
  -- A picker has no room for the detail, and nobody should agree to what they cannot see.
  if not direct or (question.detail or "") ~= "" and #(question.files or {}) == 0 then
    panel.open(false)
    if not panel.focused() then
      display.notify("waiting for you (:Stoker): " .. question.message, vim.log.levels.WARN)
    end
  else
    vim.schedule(function() -- a prompt blocks, and the request must be withdrawable by then
      if pending[1] == entry and attention.held() then
        vim.cmd.stopinsert()
        present(entry, true)
      elseif pending[1] == entry then
        panel.open(false)
      end
    end)
  end
  return function()
    resolve(entry, {})
  end
end

return M
