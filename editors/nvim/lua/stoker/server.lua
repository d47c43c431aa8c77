---The one server of this Neovim: starting it, and starting it again.
local api = vim.api
local config = require("stoker.config")
local documents = require("stoker.documents")

local M = {}

local MAX_CRASHES, CRASH_MEMORY_SECONDS = 3, 60

local client ---@type vim.lsp.Client?
local root ---@type string?
local session ---@type string?
local ready, restarting = false, false
local waiting = {} ---@type fun(client: vim.lsp.Client?)[]
local crashes = {} ---@type integer[]

---@return string
local function find_root()
  local cwd, markers = vim.fn.getcwd(-1, -1), { ".git", ".stoker.toml" }
  return vim.fs.root(cwd, markers) or documents.is_file(0) and vim.fs.root(0, markers) or cwd
end

---@return string
local function session_file()
  return vim.fs.joinpath(vim.fn.stdpath("state"), "stoker", vim.fn.sha256(M.root()):sub(1, 16) .. ".json")
end

---@return string?
local function stored_session()
  local ok, stored = pcall(function()
    return vim.json.decode(vim.fn.readfile(session_file())[1])
  end)
  return ok and type(stored) == "table" and stored.version == 1 and stored.session or nil
end

---Notes the session that the next server resumes.
---@param id string?
---@param store boolean Whether the next Neovim resumes it too.
function M.remember(id, store)
  session = id ~= "" and id or session
  if store and session and session ~= stored_session() then
    pcall(function() -- a read-only state folder costs only the resuming
      vim.fn.mkdir(vim.fs.dirname(session_file()), "p", "0700")
      vim.fn.writefile({ vim.json.encode({ version = 1, session = session }) }, session_file())
    end)
  end
end

local function release_waiting()
  local callbacks = waiting
  waiting = {}
  for _, callback in ipairs(callbacks) do
    callback(M.client())
  end
end

---@param stderr string
local function on_exit(stderr)
  local was_ready, asked = ready, restarting
  local stopped_by_user = client and client._is_stopping
  client, ready, restarting = nil, false, false
  if vim.v.exiting ~= vim.NIL then
    return
  end
  local calls = require("stoker.calls")
  calls.server_gone()
  if asked then
    M.start()
    return
  elseif stopped_by_user then
    return release_waiting()
  end
  crashes = vim.tbl_filter(function(time)
    return os.time() - time < CRASH_MEMORY_SECONDS
  end, crashes)
  table.insert(crashes, os.time())
  local cause = stderr:match("panic: [^\n]*") or stderr:match("fatal error: [^\n]*") or stderr:match("([^\n]+)%s*$")
  local stopped = "The server stopped" .. (cause and " (" .. cause .. ")" or "")
  if was_ready and #crashes < MAX_CRASHES then
    calls.report("warning", stopped .. ". It was restarted, and the conversation goes on.")
    M.start()
  else
    calls.report("error", stopped .. ". Run :checkhealth stoker; :Stoker tries again.")
    release_waiting()
  end
end

---@param started vim.lsp.Client
local function on_init(started)
  client, ready = started, true -- `:lsp restart` makes a client without M.start
  for _, id in ipairs(vim.tbl_get(started.server_capabilities, "executeCommandProvider", "commands") or {}) do
    started.commands[id] = function(command)
      require("stoker.calls").execute(command)
    end
  end
  documents.track(started)
  -- Neovim opens the buffers after this callback, and a command must not overtake them.
  vim.schedule(release_waiting)
end

---@type table<string, stoker.Responder>
local requests = {
  ["workspace/applyEdit"] = function(params, respond)
    respond(documents.apply(params.edit))
  end,
  ["stoker/save"] = function(params, respond)
    respond({ saved = documents.save(params.documents or {}) })
  end,
  ["stoker/reload"] = function(params, respond)
    documents.reload(params.uris or {}, params.discard or {})
    respond(vim.empty_dict())
  end,
  ["stoker/ask"] = function(params, respond)
    return require("stoker.questions").ask(params, respond)
  end,
  ["stoker/lookup"] = function(params, respond)
    require("stoker.lookup").answer(params, respond)
  end,
}

---@type table<string, lsp.Handler>
local handlers = {
  ["$/progress"] = function(err, params, context)
    require("stoker.calls").progress(params.token, params.value)
    if not params.value.event then -- a progress plugin has no use for each word
      vim.lsp.handlers["$/progress"](err, params, context)
    end
  end,
  ["stoker/event"] = function(_, event)
    if event.kind == "status" then
      require("stoker.status").set(event)
    else
      require("stoker.calls").session_event(event)
    end
  end,
}

---Follows `:cd` into another project, unless a turn is running.
local function follow_directory()
  local inside = root and vim.fs.relpath(root, vim.fn.getcwd(-1, -1))
  if client and not inside and not require("stoker.status").get().busy then
    M.restart()
  end
end

---Starts the server unless it runs. Returns what is wrong if it cannot.
---@return string?
function M.start()
  if client then
    return nil
  end
  local options = config.get()
  if vim.fn.executable(options.cmd[1] or "") == 0 then
    return ("Cannot find %s. Put it on PATH, or set vim.g.stoker = { cmd = { '/path/to/stoker', 'lsp' } }."):format(
      options.cmd[1]
    )
  end
  root = root or find_root()
  local id = vim.lsp.start({
    name = "stoker",
    root_dir = root,
    cmd = function(dispatchers)
      local spawn = { cmd = options.cmd, cwd = M.root(), requests = requests, on_exit = on_exit }
      return require("stoker.rpc").start(dispatchers, spawn)
    end,
    before_init = function(params)
      local resumed = { session = session or options.resume and stored_session() or nil }
      params.initializationOptions = vim.tbl_extend("force", vim.empty_dict(), options.settings, resumed)
    end,
    capabilities = {
      general = { positionEncodings = { "utf-16" } },
      workspace = { workspaceEdit = { documentChanges = true } },
      experimental = { stoker = { ask = true, save = true, reload = true, lookup = true } },
    },
    handlers = handlers,
    on_init = on_init,
  }, {
    attach = false,
    reuse_client = function()
      return false
    end,
  })
  client = id and vim.lsp.get_client_by_id(id)
  api.nvim_create_autocmd("DirChanged", {
    group = api.nvim_create_augroup("stoker.server", {}),
    pattern = "global",
    callback = follow_directory,
  })
  return not client and "The server did not start. Run :checkhealth stoker." or nil
end

---Calls back once the server is ready, or with nil after reporting why it is not.
---@param callback fun(client: vim.lsp.Client?)
function M.with(callback)
  if M.client() and #waiting == 0 then
    return callback(client)
  end
  table.insert(waiting, callback)
  local problem = M.start()
  if problem then
    require("stoker.calls").report("error", problem)
    release_waiting()
  end
end

---Starts a new server, for the project that Neovim is in now.
function M.restart()
  local now = find_root()
  if now ~= root then
    root, session = now, nil
    require("stoker.calls").forget()
  end
  if client then
    restarting = true
    client:stop(true)
  else
    M.with(function() end)
  end
end

---@return vim.lsp.Client? client The server, if it is ready.
function M.client()
  return ready and not restarting and client or nil
end

---@return string
function M.root()
  return root or find_root()
end

return M
