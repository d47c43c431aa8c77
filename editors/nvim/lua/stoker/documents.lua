---The user's buffers: telling the server about them, and editing, saving and reloading them for it.
local api = vim.api

local M = {}

local client ---@type vim.lsp.Client
local reported = {} ---@type table<integer, string?>

---@param buf integer
---@return boolean
function M.is_file(buf)
  local name = api.nvim_buf_is_loaded(buf) and api.nvim_buf_get_name(buf) or ""
  return name ~= ""
    and vim.bo[buf].buftype == ""
    and not vim.bo[buf].binary
    and not name:find("^%a[%w+.-]+://")
    and vim.fn.isdirectory(name) == 0
end

---Finds a loaded buffer by its path, since two programs seldom spell a URI alike.
---@param uri string
---@return integer?
function M.find(uri)
  local path = vim.fs.normalize(vim.uri_to_fname(uri), { expand_env = false })
  return vim.iter(api.nvim_list_bufs()):find(function(buf)
    return api.nvim_buf_is_loaded(buf) and vim.fs.normalize(api.nvim_buf_get_name(buf), { expand_env = false }) == path
  end)
end

---Sends a notification. Neovim sends every pending change ahead of it.
---@param to vim.lsp.Client
---@param method string
---@param params table
function M.notify(to, method, params)
  to:notify(method --[[@as any]], params)
end

---@param buf integer
---@param always? boolean Also when the server knows the state, to bring it the text at once.
local function report(buf, always)
  if not (api.nvim_buf_is_loaded(buf) and vim.lsp.buf_is_attached(buf, client.id)) then
    return
  end
  local modified, encoding = vim.bo[buf].modified, vim.bo[buf].fileencoding
  local state = tostring(modified) .. encoding
  if always or reported[buf] ~= state then
    reported[buf] = state
    M.notify(client, "stoker/buffer", {
      uri = vim.uri_from_bufnr(buf),
      version = vim.lsp.util.buf_versions[buf],
      modified = modified,
      encoding = encoding ~= "" and encoding or "utf-8",
    })
  end
end

---@param buf integer
local function attach(buf)
  if not client:is_stopped() and M.is_file(buf) and not vim.lsp.buf_is_attached(buf, client.id) then
    vim.lsp.buf_attach_client(buf, client.id)
    report(buf, true)
  end
end

---Brings the server up to date with every buffer, also those that were loaded without autocommands.
function M.sync()
  for _, buf in ipairs(api.nvim_list_bufs()) do
    attach(buf)
    report(buf)
  end
end

---Keeps a server informed of all file buffers from now on.
---@param started vim.lsp.Client
function M.track(started)
  client, reported = started, {}
  local group = api.nvim_create_augroup("stoker.documents", {})
  ---@param events string[]
  ---@param action fun(buf: integer)
  local function on(events, action)
    api.nvim_create_autocmd(events, {
      group = group,
      callback = function(event)
        action(event.buf)
      end,
    })
  end
  on({ "BufReadPost", "BufNewFile", "BufFilePost", "BufWritePost" }, vim.schedule_wrap(attach))
  on({ "BufModifiedSet" }, report)
  on({ "BufFilePre" }, function(buf)
    if vim.lsp.buf_is_attached(buf, client.id) then
      vim.lsp.buf_detach_client(buf, client.id)
    end
  end)
  vim.schedule(M.sync)
end

---@param buf integer
---@param command string
---@return boolean
local function run_in(buf, command)
  return (pcall(api.nvim_buf_call, buf, function()
    api.nvim_command(command)
  end))
end

---@param buf integer
---@param position lsp.Position
---@return string line, integer column In bytes.
local function locate(buf, position)
  local line = api.nvim_buf_get_lines(buf, position.line, position.line + 1, false)[1] or ""
  return line, vim.str_byteindex(line, "utf-16", position.character, false)
end

---Neovim's own function leaves an empty line behind an edit that appends to a file.
---@param buf integer
---@param edit lsp.TextEdit
local function apply_edit(buf, edit)
  local from, to, count = edit.range.start, edit.range["end"], api.nvim_buf_line_count(buf)
  local lines = vim.split(edit.newText, vim.bo[buf].fileformat == "unix" and "\n" or "\r?\n")
  local first, from_column = locate(buf, from)
  if to.line < count then
    local _, to_column = locate(buf, to)
    return api.nvim_buf_set_text(buf, from.line, from_column, to.line, to_column, lines)
  end
  lines[1] = first:sub(1, from_column) .. lines[1]
  if lines[#lines] == "" then
    table.remove(lines) -- the final line end is no line of a buffer
  end
  api.nvim_buf_set_lines(buf, math.min(from.line, count), count, false, lines)
end

---@param buf integer
---@param edits lsp.TextEdit[]
function M.edit(buf, edits)
  local order = vim.fn.range(1, #edits) ---@type integer[]
  table.sort(order, function(i, j) -- last first, so that positions hold
    local a, b = edits[i].range.start, edits[j].range.start
    if a.line ~= b.line then
      return a.line > b.line
    end
    return a.character > b.character or a.character == b.character and i > j
  end)
  local end_undo_step = "let &l:undolevels = &l:undolevels"
  run_in(buf, end_undo_step)
  for _, i in ipairs(order) do
    apply_edit(buf, edits[i])
  end
  run_in(buf, end_undo_step)
end

---Applies an edit to all of its buffers or to none. Neovim's handler checks only the first version.
---@param edit lsp.WorkspaceEdit
---@return lsp.ApplyWorkspaceEditResult
function M.apply(edit)
  local changes = edit.documentChanges or {} --[[@as lsp.TextDocumentEdit[] ]]
  local buffers, refusal = {}, edit.changes and "the edit names no versions" or nil
  for i, change in ipairs(changes) do
    local buf = change.textDocument and M.find(change.textDocument.uri)
    if not buf then
      refusal = "the file is not open"
    elseif change.textDocument.version ~= vim.lsp.util.buf_versions[buf] then
      refusal = "the buffer has changed"
    elseif not vim.bo[buf].modifiable or vim.bo[buf].readonly then
      refusal = "the buffer is read-only"
    end
    buffers[i] = buf
  end
  for i, buf in pairs(buffers) do
    if not refusal then
      M.edit(buf, changes[i].edits)
    end
    report(buf, true)
  end
  return { applied = not refusal, failureReason = refusal }
end

---Writes a buffer as it is: no formatter runs, and no final line end is added.
---@param buf integer
---@return boolean
local function write(buf)
  local fix = vim.bo[buf].fixendofline
  vim.bo[buf].fixendofline = false
  -- The server has compared the disk's text; without "!" a newer time stamp alone would prompt.
  local written = run_in(buf, "silent noautocmd lockmarks write! ++p")
  vim.bo[buf].fixendofline = fix
  for _, other in ipairs(written and vim.lsp.get_clients({ bufnr = buf, method = "textDocument/didSave" }) or {}) do
    M.notify(other, "textDocument/didSave", { textDocument = { uri = vim.uri_from_bufnr(buf) } })
  end
  return written
end

---@param wanted {uri: string, version: integer}[]
---@return string[] uris Those that were saved.
function M.save(wanted)
  local saved = {}
  for _, document in ipairs(wanted) do
    local buf = M.find(document.uri)
    if buf then
      if vim.lsp.util.buf_versions[buf] == document.version and not vim.bo[buf].readonly and write(buf) then
        table.insert(saved, document.uri)
      end
      report(buf, true)
    end
  end
  return saved
end

---@param uris string[]
---@param discard string[] Those whose unsaved changes the user has given up.
function M.reload(uris, discard)
  for _, uri in ipairs(uris) do
    local buf = M.find(uri)
    if buf and (not vim.bo[buf].modified or vim.list_contains(discard, uri)) then
      run_in(buf, "silent keepalt keepjumps edit!")
      attach(buf)
    end
  end
end

return M
