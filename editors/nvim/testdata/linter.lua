-- A language server that is not stoker. It counts in UTF-8, finds fault with the word "oops",
-- and takes every "target" for a reference to one symbol.
local texts = {}

local function find(uri, word)
  local ranges = {}
  for row, line in ipairs(vim.split(texts[uri], "\n")) do
    local from, to = line:find(word, 1, true)
    if from then
      table.insert(
        ranges,
        { start = { line = row - 1, character = from - 1 }, ["end"] = { line = row - 1, character = to } }
      )
    end
  end
  return ranges
end

local answers = {
  initialize = function()
    return {
      capabilities = {
        textDocumentSync = 1,
        positionEncoding = "utf-8",
        referencesProvider = true,
        renameProvider = true,
      },
    }
  end,
  ["textDocument/references"] = function(params)
    return vim.tbl_map(function(range)
      return { uri = params.textDocument.uri, range = range }
    end, find(params.textDocument.uri, "target"))
  end,
  ["textDocument/rename"] = function(params)
    local edits = vim.tbl_map(function(range)
      return { range = range, newText = params.newName .. "@" .. params.position.character }
    end, find(params.textDocument.uri, "target"))
    return { changes = { [params.textDocument.uri] = edits } }
  end,
}

local function serve(dispatchers)
  local closing = false
  local function stop()
    closing = true
    dispatchers.on_exit(0, 0)
  end
  return {
    request = function(method, params, callback)
      vim.schedule(function()
        callback(nil, answers[method] and answers[method](params))
      end)
      return true, 1
    end,
    notify = function(method, params)
      if method == "exit" then
        stop()
      elseif method == "textDocument/didOpen" or method == "textDocument/didChange" then
        local uri = params.textDocument.uri
        texts[uri] = params.textDocument.text or params.contentChanges[1].text
        local diagnostics = vim.tbl_map(function(range)
          return { range = range, severity = 1, source = "linter", message = "undefined: oops" }
        end, find(uri, "oops"))
        vim.schedule(function()
          dispatchers.notification("textDocument/publishDiagnostics", { uri = uri, diagnostics = diagnostics })
        end)
      end
      return true
    end,
    is_closing = function()
      return closing
    end,
    terminate = stop,
  }
end

vim.lsp.start({ name = "linter", cmd = serve, filetypes = { vim.bo.filetype }, root_dir = vim.fn.getcwd() })
