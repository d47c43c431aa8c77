---`:Stoker`, and the picker of commands.
local server = require("stoker.server")

local M = {}

local COMPLETION_WAIT_MS = 2000
local COMPLETE, COMMANDS = "stoker/complete", "stoker/commands" ---@type stoker.Method, stoker.Method

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  local stoker = require("stoker")
  if command.range > 0 then
    require("stoker.context").select(command.line1, command.line2, vim.fn.histget(":"):find("^'<,'>") ~= nil)
  end
  local line = vim.trim(command.args)
  if line == "/" then
    stoker.pick()
  elseif line ~= "" then
    stoker.send(line, { context = not command.bang })
  elseif command.range > 0 or not require("stoker.questions").present() then
    stoker.open()
  end
end

---@param lead string The word that Neovim will replace.
---@param cmdline string
---@param column integer
---@return string[]
function M.complete(lead, cmdline, column)
  local line = cmdline:sub(1, column):match("Sto?k?e?r?!?%s+(.*)$") or ""
  local function ready()
    return server.client() ~= nil
  end
  if server.start() or not vim.wait(COMPLETION_WAIT_MS, ready, 10) then
    return {}
  end
  local params = { line = line == "" and "/" or line }
  local reply = assert(server.client()):request_sync(COMPLETE, params, COMPLETION_WAIT_MS)
  local result = reply and reply.result or { word = "" } ---@type stoker.Completion
  return vim.tbl_map(function(item)
    local completed = params.line:sub(1, #params.line - #result.word) .. item.text
    return completed:sub(#line - #lead + 1)
  end, result.items or {})
end

---@param commands stoker.Command[]
local function choose(commands)
  local width = 0
  for _, command in ipairs(commands) do
    width = math.max(width, #command.name)
  end
  vim.ui.select(commands, {
    prompt = "Stoker",
    kind = "stoker",
    format_item = function(command)
      return ("/%s%s  %s"):format(command.name, (" "):rep(width - #command.name), command.summary or "")
    end,
  }, function(command)
    if command and command.id then
      require("stoker").send("/" .. command.name) -- the server asks for what is missing
    elseif command then
      require("stoker.prompt").set("/" .. command.name .. " ")
      require("stoker").open()
    end
  end)
end

function M.pick()
  server.with(function(client)
    if client then
      client:request(COMMANDS, vim.empty_dict(), function(err, commands)
        if err then
          require("stoker.calls").report("error", err.message)
        else
          choose(commands)
        end
      end)
    end
  end)
end

return M
