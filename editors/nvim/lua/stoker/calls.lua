---Runs commands on the server, and takes their events to the chat.
local attention = require("stoker.attention")
local display = require("stoker.display")
local panel = require("stoker.panel")
local server = require("stoker.server")
local status = require("stoker.status")
local transcript = require("stoker.transcript")

local M = {}

---@class stoker.Call
---@field line? string What the user typed, until the chat shows it.
---@field echoed? string What the chat shows of it.
---@field events stoker.Event[] Its output, to show again after a redraw. A turn's is in the history.
---@field turn? boolean A prompt reached the model.
---@field answered? boolean Its output came as events.
---@field foreign? boolean The server made its token, so no reply ends it.

local HISTORY_TOKEN = "stoker-history"
local levels = { info = vim.log.levels.INFO, warning = vim.log.levels.WARN, error = vim.log.levels.ERROR }
local outputs = { text = true, table = true, places = true, diff = true }

local running = {} ---@type table<string|integer, stoker.Call>
local queued = {} ---@type string[]
local count = 0
local loaded, outdated = false, false
local after_load ---@type fun(client: vim.lsp.Client?)[]? Set while the history is on its way.
local early = {} ---@type stoker.Event[] Notices from before the history.

local function show_queue()
  local lines = {}
  for _, text in ipairs(queued) do
    table.insert(lines, display.line({ "▌ queued: " .. text, "StokerMuted" }))
  end
  transcript.set_footer("queue", lines)
end

---Tells the user something, in the chat, and as a message if that is hidden.
---@param level "info"|"warning"|"error"
---@param text string
function M.report(level, text)
  local notice = { kind = "notice", level = level, text = text }
  transcript.add(notice)
  if not loaded then
    table.insert(early, notice)
  end
  if not panel.visible() then
    display.notify(text, levels[level])
  end
end

---Calls back once the server is ready and the chat shows the conversation so far.
---@param callback fun(client: vim.lsp.Client?)
local function with_history(callback)
  server.with(function(client)
    if after_load then
      return table.insert(after_load, callback)
    elseif loaded or not client then
      return callback(client)
    end
    after_load = { callback }
    local function finish(err, result)
      local events = not err and result and vim.islist(result.data) and result.data or {}
      local callbacks = after_load or {}
      require("stoker.prompt").seed_history(events)
      transcript.reset(vim.list_extend(events, early))
      loaded, after_load, early = true, nil, {}
      for _, waiting in ipairs(callbacks) do
        waiting(server.client())
      end
    end
    local params = { command = "stoker.history", workDoneToken = HISTORY_TOKEN }
    if not client:request("workspace/executeCommand", params, finish) then
      finish(true)
    end
  end)
end

function M.load()
  with_history(function() end)
end

---Empties the chat, for another project.
function M.forget()
  loaded = false
  transcript.reset({})
end

---Fetches a replaced conversation once no call is writing to the chat.
---@param keep stoker.Event[] Output to show below it.
local function redraw_if_due(keep)
  if outdated and not next(running) then
    loaded, outdated, early = false, false, keep
    M.load()
  end
end

---@type table<string, fun(text: string)>
local actions = {
  copy = function(text)
    vim.fn.setreg('"', text)
    if vim.fn.has("clipboard") == 1 then
      vim.fn.setreg("+", text)
    end
  end,
  draft = function(text)
    require("stoker.prompt").set(text)
    panel.open(attention.held())
  end,
  redraw = function()
    outdated = true
    redraw_if_due({})
  end,
  quit = panel.close,
}

---@param call stoker.Call
---@param event stoker.Event
local function show(call, event)
  transcript.add(event)
  if not call.turn then
    table.insert(call.events, event)
  end
end

---@param call stoker.Call
local function echo(call)
  if call.line then
    show(call, { kind = "prompt", text = call.line })
    call.echoed, call.line = call.line, nil
  end
end

---@param call stoker.Call
---@param event stoker.Event
local function on_prompt(call, event)
  attention.release() -- a model takes its time, so the user moves on
  if not call.turn then
    panel.open(false)
  end
  local repeated = call.echoed == event.text
  call.turn, call.line, call.echoed = true, nil, nil
  if not repeated then
    transcript.add(event)
  end
  if queued[1] and vim.startswith(event.text or "", vim.trim(queued[1])) then
    table.remove(queued, 1)
    show_queue()
  end
end

---@param call stoker.Call
---@param event stoker.Event
local function on_event(call, event)
  if event.kind == "prompt" then
    return on_prompt(call, event)
  elseif event.kind == "progress" then
    return status.set_progress(event)
  elseif event.kind == "request" or event.kind == "status" then
    return M.session_event(event)
  end
  echo(call)
  show(call, event)
  call.answered = call.answered or outputs[event.kind]
  if event.kind == "places" and #(event.places or {}) > 0 then
    require("stoker.places").to_quickfix(event)
  elseif event.kind == "diff" and attention.held() then
    require("stoker.review").show(event)
  end
end

---Takes an event that belongs to no call.
---@param event stoker.Event
function M.session_event(event)
  if event.kind == "notice" then
    M.report(event.level or "info", event.text or "")
  elseif event.kind == "status" then
    status.set(event)
  elseif event.kind == "request" and actions[event.action] then
    actions[event.action](event.text or "")
  end
end

---@param token string|integer
local function finish(token)
  local call = running[token]
  running[token] = nil
  status.set_progress(nil)
  if not next(running) then
    transcript.settle()
    queued = {}
    show_queue()
  end
  transcript.draw()
  redraw_if_due(call.turn and {} or call.events)
  vim.api.nvim_exec_autocmds("User", { pattern = "StokerDone", modeline = false })
end

---@param token string|integer
---@param value {kind: string, event?: stoker.Event}
function M.progress(token, value)
  if value.kind == "begin" and not running[token] and token ~= HISTORY_TOKEN then
    running[token] = { events = {}, foreign = true }
  end
  local call = running[token]
  if call and value.event then
    on_event(call, value.event)
  elseif call and call.foreign and value.kind == "end" then
    finish(token)
  end
end

---Lets the user know how a call ended, when the chat is out of sight.
---@param call stoker.Call
---@param text string
---@param level? integer
local function announce(call, text, level)
  if panel.visible() then
    return
  elseif call.turn and not level then
    display.notify("done. " .. text)
  elseif #display.split(vim.trim(text)) > 1 or #text + 10 > vim.v.echospace then
    panel.open(false)
  elseif text ~= "" then
    display.notify(text, level)
  end
end

---@param call stoker.Call
---@param err lsp.ResponseError?
---@param result {text?: string, data?: any}
local function on_reply(call, err, result)
  if type(result.data) == "table" and result.data.queued then
    table.insert(queued, call.line)
    return show_queue()
  end
  echo(call)
  if err and err.code == vim.lsp.protocol.ErrorCodes.RequestCancelled then
    show(call, { kind = "notice", text = "Stopped." })
  elseif err then
    show(call, { kind = "notice", level = "error", text = err.message })
    announce(call, err.message, vim.log.levels.ERROR)
  else
    if not call.answered and (result.text or "") ~= "" then
      show(call, { kind = "text", text = result.text })
    end
    announce(call, result.text or "")
  end
end

---@param command lsp.Command
---@param line? string The line to show for it, if that is not its title.
function M.execute(command, line)
  attention.expect()
  with_history(function(client)
    if not client then
      return
    end
    count = count + 1
    local token, call = "stoker-" .. count, { line = line or command.title, events = {} }
    local params = { command = command.command, arguments = command.arguments, workDoneToken = token }
    require("stoker.documents").sync()
    -- With no buffer named, Neovim first sends the pending changes of all.
    local sent = client:request("workspace/executeCommand", params, function(err, result)
      on_reply(call, err, result or {})
      finish(token)
    end)
    running[token] = sent and call or nil
  end)
end

---Sends a line as it would be typed in the REPL.
---@param line string
---@param where stoker.Where
function M.send(line, where)
  local arguments = { { args = line, uri = where.uri, range = where.range } }
  M.execute({ title = line, command = "stoker.chat", arguments = arguments })
end

---@return boolean
function M.busy()
  return next(running) ~= nil or status.get().busy == true
end

function M.stop()
  local client = server.client()
  for token in pairs(client and running or {}) do
    assert(client):notify("window/workDoneProgress/cancel", { token = token })
  end
end

---Ends what the server can no longer end.
function M.server_gone()
  for token in pairs(running) do
    finish(token)
  end
  status.set({})
end

return M
