local root = vim.fn.tempname()
vim.fn.mkdir(root)
vim.fn.writefile({ "😀 target oops" }, root .. "/open.go")
vim.fn.writefile({ "", "é oops" }, root .. "/closed.go")
vim.fn.writefile({ "oops" }, root .. "/other.txt")
local linter = assert(loadfile("testdata/linter.lua"))
local lookup = require("stoker.lookup")
require("stoker.documents")
vim.cmd.cd(root)
vim.cmd.edit("open.go")
linter()
assert(vim.wait(60000, function()
  return #vim.diagnostic.get(0) == 1
end))

local function ask(kind, name)
  local done, result = false, nil
  local params = { kind = kind, uri = vim.uri_from_fname(root .. "/" .. name), newName = "new" }
  params.position = { line = 0, character = 3 }
  lookup.answer(params, function(answer)
    done, result = true, answer
  end)
  assert(vim.wait(60000, function()
    return done
  end))
  return result
end

-- The other server counts in UTF-8, and stoker in UTF-16.
assert(ask("diagnostics", "open.go")[1].range.start.character == 10)
assert(ask("references", "open.go")[1].range.start.character == 3)
local _, edits = next(ask("rename", "open.go").changes)
assert(edits[1].newText == "new@5" and edits[1].range["end"].character == 9)

assert(vim.deep_equal(ask("diagnostics", "closed.go")[1].range.start, { line = 1, character = 2 }))
assert(ask("diagnostics", "other.txt") == nil and ask("definition", "open.go") == nil)
assert(#vim.lsp.get_clients() == 1)
