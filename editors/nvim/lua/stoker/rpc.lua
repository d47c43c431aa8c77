---JSON-RPC with the server's process. `vim.lsp.rpc` hides three things that we need: the id of a
---question that is withdrawn, the reply to a cancelled call, and the stderr of a crash.
local M = {}

---Answers a request, at once or later. It may return what to do if the server withdraws the request.
---@alias stoker.Responder fun(params: any, respond: fun(result: any)): fun()?

---@class stoker.rpc.Options
---@field cmd string[]
---@field cwd string
---@field requests table<string, stoker.Responder> Others go to Neovim's own handlers.
---@field on_exit fun(stderr: string)

local STDERR_KEPT = 4000

---Returns a function that takes the pieces of a stream and calls `deliver` with each whole body.
---@param deliver fun(body: string)
---@return fun(piece: string)
function M.reader(deliver)
  local pieces, size, needed = {}, 0, 0
  return function(piece)
    pieces[#pieces + 1], size = piece, size + #piece
    if size < needed then
      return
    end
    local text, at = table.concat(pieces), 1
    needed = 0
    while true do
      local _, header_end = text:find("\r\n\r\n", at, true)
      if not header_end then
        break
      end
      local body_end = header_end + (tonumber(text:sub(at, header_end):match("Content%-Length: *(%d+)")) or 0)
      if body_end > #text then
        needed = body_end - at + 1
        break
      end
      deliver(text:sub(header_end + 1, body_end))
      at = body_end + 1
    end
    pieces, size = { text:sub(at) }, #text - at + 1
  end
end

---@param dispatchers vim.lsp.rpc.Dispatchers
---@param options stoker.rpc.Options
---@return vim.lsp.rpc.PublicClient
function M.start(dispatchers, options)
  local process ---@type vim.SystemObj
  local closed, last_id, stderr = false, 0, ""
  local awaited = {} ---@type table<integer, fun(err: lsp.ResponseError?, result: any)>
  local withdrawals = {} ---@type table<integer|string, fun()?>

  ---@param message table
  ---@return boolean
  local function send(message)
    if closed then
      return false
    end
    message.jsonrpc = "2.0"
    local body = vim.json.encode(message)
    process:write(("Content-Length: %d\r\n\r\n%s"):format(#body, body))
    return true
  end

  ---@param request {id: integer|string, method: string, params: any}
  local function serve(request)
    local answered = false
    local function respond(result, err)
      if not answered then
        answered, withdrawals[request.id] = true, nil
        send({ id = request.id, error = err, result = not err and vim.F.if_nil(result, vim.NIL) or nil })
      end
    end
    local responder = options.requests[request.method]
    local ok, problem = pcall(function()
      if not responder then
        return respond(dispatchers.server_request(request.method, request.params))
      end
      local withdraw = responder(request.params, respond)
      withdrawals[request.id] = not answered and withdraw or nil
    end)
    if not ok then
      respond(nil, { code = vim.lsp.protocol.ErrorCodes.InternalError, message = tostring(problem) })
    end
  end

  ---@param body string
  local function receive(body)
    local ok, message = pcall(vim.json.decode, body, { luanil = { object = true } })
    if not ok or type(message) ~= "table" then
      vim.lsp.log.error("stoker sent a message that is not JSON", body)
    elseif message.method == "$/cancelRequest" then
      local withdraw = withdrawals[message.params.id]
      if withdraw then
        withdraw()
      end
    elseif message.method and message.id then
      coroutine.wrap(serve)(message) -- Neovim's own handlers may yield
    elseif message.method then
      dispatchers.notification(message.method, message.params)
    elseif awaited[message.id] then
      awaited[message.id](message.error, message.result)
    end
  end

  local read = M.reader(vim.schedule_wrap(receive))
  process = vim.system(options.cmd, {
    cwd = options.cwd,
    stdin = true,
    stdout = function(_, piece)
      read(piece or "")
    end,
    stderr = function(_, piece)
      stderr = (stderr .. (piece or "")):sub(1, STDERR_KEPT)
      if piece then
        vim.lsp.log.error("stoker", "stderr", piece)
      end
    end,
  }, function()
    closed = true
    vim.schedule(function()
      awaited[1] = nil -- Neovim throws on a failed `initialize`
      for _, withdraw in pairs(withdrawals) do
        withdraw()
      end
      for _, finish in pairs(awaited) do
        finish({ code = vim.lsp.protocol.ErrorCodes.RequestCancelled, message = "the server stopped" })
      end
      dispatchers.on_exit(0, 0) -- the one message about it is ours
      options.on_exit(stderr)
    end)
  end)

  return {
    request = function(method, params, callback, on_reply)
      last_id = last_id + 1
      local id = last_id
      if not send({ id = id, method = method, params = params }) then
        return false
      end
      awaited[id] = function(err, result)
        awaited[id] = nil
        if on_reply then
          on_reply(id)
        end
        -- Neovim's own features expect no reply to what they have cancelled.
        local cancelled = err and err.code == vim.lsp.protocol.ErrorCodes.RequestCancelled
        if not cancelled or method == "workspace/executeCommand" then
          callback(err, result, id)
        end
      end
      return true, id
    end,
    notify = function(method, params)
      return send({ method = method, params = params })
    end,
    is_closing = function()
      return closed
    end,
    terminate = function()
      if not closed then
        closed = true
        process:kill("sigterm")
      end
    end,
  }
end

return M
