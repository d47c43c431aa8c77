---The plugin's Lua interface. See `:help stoker-lua`.
local M = {}

---Sets options, for plugin managers that call it. `vim.g.stoker` does the same.
---@param options? stoker.Options
function M.setup(options)
  vim.g.stoker = vim.tbl_deep_extend("force", vim.g.stoker or {}, options or {})
  if require("stoker.config").get().autostart then
    vim.schedule(require("stoker.server").start) -- a lazy loader may have missed the first file
  end
end

---Opens the chat with the cursor in its prompt. In Visual mode, the selection goes with the next line.
function M.open()
  require("stoker.context").take_visual()
  require("stoker.panel").open(true)
  require("stoker.calls").load()
end

function M.toggle()
  local panel = require("stoker.panel")
  if panel.visible() and not vim.fn.mode():find("^[vV\22]") then
    panel.close()
  else
    M.open()
  end
end

---Sends a prompt, a `/command` or a `!command`.
---@param line string
---@param options? {context?: boolean} With `context = false`, neither file nor selection goes with it.
function M.send(line, options)
  local context, panel = require("stoker.context"), require("stoker.panel")
  context.take_visual()
  local wanted = not options or options.context ~= false
  local where, quote = wanted and context.where() or {}, wanted and not line:find("^[/!]") and context.quote() or ""
  context.clear_selection()
  require("stoker.prompt").remember(line)
  panel.open(false)
  panel.follow_output()
  require("stoker.calls").send(line .. quote, where)
end

---Offers every command, skill and template through `vim.ui.select`.
function M.pick()
  require("stoker.context").take_visual()
  require("stoker.excommand").pick()
end

---Brings up the question that waits.
function M.answer()
  if not require("stoker.questions").present() then
    require("stoker.display").notify("no question is waiting")
  end
end

---Stops the turn and any running command.
function M.stop()
  require("stoker.calls").stop()
end

---Starts a new server, which goes on with the conversation.
function M.restart()
  require("stoker.server").restart()
end

---Returns plain text for a status line, such as "working · gpt-5 · ask · 12% full · $0.04".
---@return string
function M.status()
  return require("stoker.status").text()
end

return M
