---`:checkhealth stoker`
local M = {}

function M.check()
  local health, server = vim.health, require("stoker.server")
  local options, problems = require("stoker.config").get()
  health.start("stoker")
  for _, problem in ipairs(problems) do
    health.error(problem)
  end
  local problem = server.start()
  if problem then
    return health.error(problem)
  end
  health.ok("Found " .. vim.fn.exepath(options.cmd[1]))

  local status = require("stoker.status")
  vim.wait(5000, function()
    return status.get().model ~= nil
  end)
  local client = server.client()
  if not client then
    return health.error("The server does not answer.", "See its errors in " .. vim.lsp.log.get_filename())
  end
  health.ok(("Version %s serves %s"):format(vim.tbl_get(client, "server_info", "version") or "unknown", server.root()))
  if (status.get().model or "") == "" then
    health.warn("No model is set up; only the commands that need none work.", "Run :Stoker /doctor")
  else
    health.ok(status.text())
  end

  local others = vim.tbl_filter(
    function(name)
      return name ~= "stoker"
    end,
    vim.tbl_map(function(other)
      return other.name
    end, vim.lsp.get_clients())
  )
  health.info("Language servers that the model can consult: " .. (#others > 0 and table.concat(others, ", ") or "none"))
end

return M
