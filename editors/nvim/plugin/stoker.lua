-- This file is all that runs at start-up, so it requires no module.
if vim.g.loaded_stoker then
  return
end
vim.g.loaded_stoker = true

local api = vim.api

if vim.fn.has("nvim-0.11") == 0 then
  api.nvim_create_user_command("Stoker", "echoerr 'stoker needs Neovim 0.11 or later'", { nargs = "*" })
  return
end

api.nvim_create_user_command("Stoker", function(command)
  require("stoker.excommand").run(command)
end, {
  nargs = "*",
  range = true,
  bang = true,
  desc = "Send a prompt or a /command to stoker, or open its chat",
  complete = function(lead, line, column)
    return require("stoker.excommand").complete(lead, line, column)
  end,
})

for name, description in pairs({
  open = "Open the chat, with the selection",
  toggle = "Show or hide the chat",
  pick = "Pick a command",
  answer = "Answer the waiting question",
  stop = "Stop the turn",
  restart = "Restart the server",
}) do
  local plug, call = "<Plug>(stoker-" .. name .. ")", "<Cmd>lua require('stoker')." .. name .. "()<CR>"
  api.nvim_set_keymap("n", plug, call, { desc = description })
  api.nvim_set_keymap("x", plug, call, { desc = description })
end

-- Code actions need a server, so the first file starts one, once the screen is drawn.
api.nvim_create_autocmd({ "BufReadPost", "BufNewFile" }, {
  group = api.nvim_create_augroup("stoker.autostart", {}),
  once = true,
  callback = function()
    vim.defer_fn(function()
      if require("stoker.config").get().autostart then
        require("stoker.server").start()
      end
    end, 20)
  end,
})
