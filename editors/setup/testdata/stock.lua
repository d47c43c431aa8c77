-- Neovim with no plugin: sends a prompt, and types at the last moment before the edit is made.
vim.cmd.edit("calc.go")
local typed = vim.env.TYPED or ""
local id = vim.lsp.start({
  cmd = { "stoker", "lsp" },
  root_dir = vim.fn.getcwd(),
  handlers = {
    ["workspace/applyEdit"] = function(...)
      if typed ~= "" then
        vim.api.nvim_buf_set_lines(0, 0, 0, true, { typed })
        typed = ""
      end
      return vim.lsp.handlers["workspace/applyEdit"](...)
    end,
    ["window/showMessageRequest"] = function()
      return vim.NIL
    end,
  },
})
local client = assert(vim.lsp.get_client_by_id(assert(id)))
assert(vim.wait(60000, function()
  return client.initialized == true
end))
client:exec_cmd({ title = "", command = "stoker.chat", arguments = { "Make the test pass." } })
assert(vim.wait(60000, function()
  return vim.fn.search("+", "nw") > 0
end))
vim.cmd.write()
