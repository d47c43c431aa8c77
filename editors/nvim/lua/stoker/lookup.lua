---Answers `stoker/lookup` from the other language servers that Neovim already runs.
local api = vim.api
local documents = require("stoker.documents")

local M = {}

local DIAGNOSTICS_WAIT_MS, QUIET_MS, REQUEST_WAIT_MS = 1500, 150, 10000

local methods = {
  definition = "textDocument/definition",
  references = "textDocument/references",
  rename = "textDocument/rename",
}

---The version of each buffer when its diagnostics were last known to be complete.
local settled = {} ---@type table<integer, integer>

---Returns a function that changes positions from one encoding to another.
---@param from string
---@param to string
---@return fun(uri: string, position: lsp.Position): lsp.Position
local function converter(from, to)
  local files = {} ---@type table<string, string[]>
  return function(uri, position)
    if from == to then
      return position
    end
    if not files[uri] then
      local buf, path = documents.find(uri), vim.uri_to_fname(uri)
      files[uri] = buf and api.nvim_buf_get_lines(buf, 0, -1, false)
        or vim.fn.filereadable(path) == 1 and vim.fn.readfile(path)
        or {}
    end
    local line = files[uri][position.line + 1] or ""
    local byte = vim.str_byteindex(line, from, position.character, false)
    return { line = position.line, character = vim.str_utfindex(line, to, byte, false) }
  end
end

---@param client vim.lsp.Client
---@return fun(uri: string, range: lsp.Range): lsp.Range
local function ranges_from(client)
  local convert = converter(client.offset_encoding, "utf-16")
  return function(uri, range)
    return { start = convert(uri, range.start), ["end"] = convert(uri, range["end"]) }
  end
end

---Returns the servers of a file, and a function to call when done with them.
---A closed file is lent to those that serve its type in its project.
---@param uri string
---@return vim.lsp.Client[], fun()
local function borrow(uri)
  local buf, path = documents.find(uri), vim.uri_to_fname(uri)
  local filetype = not buf and vim.fn.filereadable(path) == 1 and vim.filetype.match({ filename = path })
  local clients = vim.tbl_filter(function(client)
    if client.name == "stoker" or buf then
      return client.name ~= "stoker"
    end
    return vim.list_contains(client.config.filetypes or {}, filetype)
      and vim.fs.relpath(client.root_dir or vim.fn.getcwd(), path) ~= nil
  end, vim.lsp.get_clients({ bufnr = buf }))
  if buf then
    return clients, function() end
  end
  for _, client in ipairs(clients) do
    local text = table.concat(vim.fn.readfile(path, "b"), "\n")
    documents.notify(client, "textDocument/didOpen", {
      textDocument = { uri = uri, version = 0, languageId = filetype, text = text },
    })
  end
  return clients,
    function()
      for _, client in ipairs(documents.find(uri) and {} or clients) do
        documents.notify(client, "textDocument/didClose", { textDocument = { uri = uri } })
      end
    end
end

---Calls back when a file's diagnostics have arrived and then stayed the same for a moment.
---@param buf integer
---@param callback fun()
local function await_diagnostics(buf, callback)
  local version = api.nvim_buf_is_loaded(buf) and vim.lsp.util.buf_versions[buf] or nil
  local seconds_unchanged = version and version > 0 and os.time() - vim.fn.undotree(buf).time_cur or 0
  if version and settled[buf] == version or 1000 * (seconds_unchanged - 1) > DIAGNOSTICS_WAIT_MS then
    return callback()
  end
  local timer, deadline = assert(vim.uv.new_timer()), vim.uv.now() + DIAGNOSTICS_WAIT_MS
  local listener ---@type integer
  local finish = vim.schedule_wrap(function()
    if not timer:is_closing() then
      timer:close()
      pcall(api.nvim_del_autocmd, listener) -- it goes with a buffer that is wiped
      settled[buf] = version
      callback()
    end
  end)
  listener = api.nvim_create_autocmd("DiagnosticChanged", {
    buffer = buf,
    callback = function()
      timer:start(math.max(0, math.min(QUIET_MS, deadline - vim.uv.now())), 0, finish)
    end,
  })
  timer:start(version == 0 and QUIET_MS or DIAGNOSTICS_WAIT_MS, 0, finish)
end

---Calls back with a server's result, or with nil if it fails or is late.
---@param client vim.lsp.Client
---@param method string
---@param params table
---@param callback fun(result: any)
local function request(client, method, params, callback)
  local done = false
  local function finish(_, result)
    if not done then
      done = true
      callback(result)
    end
  end
  vim.defer_fn(finish, REQUEST_WAIT_MS)
  if
    not client:request(method --[[@as any]], params, finish)
  then
    finish()
  end
end

---@param clients vim.lsp.Client[]
---@param uri string
---@param respond fun(result: lsp.Diagnostic[])
local function diagnostics(clients, uri, respond)
  local buf, all, left = vim.uri_to_bufnr(uri), {}, #clients
  for _, client in ipairs(clients) do
    ---@param items lsp.Diagnostic[]
    local function collect(items)
      local convert = ranges_from(client)
      for _, item in ipairs(items) do
        local range = convert(uri, item.range)
        table.insert(all, { range = range, severity = item.severity, message = item.message, source = item.source })
      end
      left = left - 1
      if left == 0 then
        respond(all)
      end
    end
    if client:supports_method("textDocument/diagnostic") then
      request(client, "textDocument/diagnostic", { textDocument = { uri = uri } }, function(report)
        collect(report and report.items or {})
      end)
    else
      await_diagnostics(buf, function()
        local namespace = vim.lsp.diagnostic.get_namespace(client.id)
        local shown = api.nvim_buf_is_valid(buf) and vim.diagnostic.get(buf, { namespace = namespace }) or {}
        collect(vim.tbl_map(function(diagnostic)
          return diagnostic.user_data.lsp
        end, shown))
      end)
    end
  end
end

---@param client vim.lsp.Client
---@param result table One location or a list of them, or of links.
---@return lsp.Location[]
local function locations(client, result)
  local convert = ranges_from(client)
  return vim.tbl_map(function(place)
    local uri = place.uri or place.targetUri
    return { uri = uri, range = convert(uri, place.range or place.targetSelectionRange) }
  end, vim.islist(result) and result or { result })
end

---@param client vim.lsp.Client
---@param edit table A WorkspaceEdit.
---@return lsp.WorkspaceEdit
local function workspace_edit(client, edit)
  local convert = ranges_from(client)
  local function convert_all(uri, edits)
    for _, text_edit in ipairs(edits) do
      text_edit.range = convert(uri, text_edit.range)
    end
  end
  for uri, edits in pairs(type(edit.changes) == "table" and edit.changes or {}) do
    convert_all(uri, edits)
  end
  for _, change in ipairs(type(edit.documentChanges) == "table" and edit.documentChanges or {}) do
    if change.textDocument then
      convert_all(change.textDocument.uri, change.edits)
    end
  end
  return edit
end

---@param lookup stoker.Lookup
---@param respond fun(result: any)
function M.answer(lookup, respond)
  local open = documents.find(lookup.uri)
  local uri = open and vim.uri_from_bufnr(open) or vim.uri_from_fname(vim.uri_to_fname(lookup.uri))
  local clients, give_back = borrow(uri)
  local function finish(result)
    give_back()
    respond(result)
  end
  if lookup.kind == "diagnostics" and #clients > 0 then
    return diagnostics(clients, uri, finish)
  end
  local method = methods[lookup.kind]
  local client = method
    and vim.iter(clients):find(function(candidate)
      return candidate:supports_method(method)
    end)
  if not client then
    return finish(nil)
  end
  request(client, method, {
    textDocument = { uri = uri },
    position = converter("utf-16", client.offset_encoding)(uri, lookup.position),
    context = lookup.kind == "references" and { includeDeclaration = true } or nil,
    newName = lookup.kind == "rename" and lookup.newName or nil,
  }, function(result)
    finish(result and (lookup.kind == "rename" and workspace_edit or locations)(client, result))
  end)
end

return M
