local documents = require("stoker.documents")

local function text_of(buf)
  return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\n") .. "\n"
end

local function buffer(text)
  local buf = vim.api.nvim_create_buf(true, false)
  vim.api.nvim_buf_set_name(buf, vim.fn.tempname())
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, vim.split(text:sub(1, -2), "\n"))
  return buf
end

local alphabet = { "a", "b", "é", "😀", "\n", "\n" }
local function random_characters(most)
  local characters = {}
  for i = 1, math.random(0, most) do
    characters[i] = alphabet[math.random(#alphabet)]
  end
  return characters
end

local function position(characters, count)
  local lines = vim.split(table.concat(characters, "", 1, count), "\n")
  return { line = #lines - 1, character = vim.str_utfindex(lines[#lines], "utf-16") }
end

-- Any edits give the text that they give to a string, and one undo takes them all back.
math.randomseed(1)
for _ = 1, 1000 do
  local characters = vim.list_extend(random_characters(12), { "\n" })
  local before, after, edits, at = table.concat(characters), "", {}, 0
  while at < #characters and #edits < 3 do
    local from = math.random(at, #characters)
    local to = math.random(from, #characters)
    local new = table.concat(random_characters(4)) .. (to == #characters and "\n" or "")
    table.insert(
      edits,
      { range = { start = position(characters, from), ["end"] = position(characters, to) }, newText = new }
    )
    after, at = after .. table.concat(characters, "", at + 1, from) .. new, to
  end
  after = after .. table.concat(characters, "", at + 1)
  local buf = buffer(before)
  documents.edit(buf, edits)
  assert(text_of(buf) == after, vim.inspect({ before, edits, after, text_of(buf) }))
  vim.api.nvim_buf_call(buf, function()
    vim.cmd("silent undo")
  end)
  assert(text_of(buf) == before, vim.inspect({ before, edits, text_of(buf) }))
  vim.api.nvim_buf_delete(buf, { force = true })
end

-- A stale version in any document, also version 0, leaves every document alone and unsaved.
documents.track({
  id = -1,
  is_stopped = function()
    return true
  end,
})
local fresh, typed = buffer("one\n"), buffer("two\n")
vim.lsp.util.buf_versions[typed] = 5
local function change(buf)
  local start = { line = 0, character = 0 }
  local edits = { { range = { start = start, ["end"] = start }, newText = "x" } }
  return { textDocument = { uri = vim.uri_from_bufnr(buf), version = 0 }, edits = edits }
end
assert(not documents.apply({ documentChanges = { change(fresh), change(typed) } }).applied)
assert(text_of(fresh) == "one\n" and text_of(typed) == "two\n")
assert(documents.apply({ documentChanges = { change(fresh) } }).applied and text_of(fresh) == "xone\n")
local saved = documents.save({ change(fresh).textDocument, change(typed).textDocument })
assert(vim.deep_equal(saved, { vim.uri_from_bufnr(fresh) }) and vim.bo[typed].modified)

-- Unsaved changes go only when the user has given them up.
local uris = { vim.uri_from_bufnr(typed) }
vim.fn.writefile({ "disk" }, vim.api.nvim_buf_get_name(typed))
documents.reload(uris, {})
assert(text_of(typed) == "two\n")
documents.reload(uris, uris)
assert(text_of(typed) == "disk\n")
