---Whether the user is still waiting for what they just asked for. Only then may a reply take the
---focus: at any other time it could catch a key that was meant for something else.
local M = {}

local PATIENCE_MS = 3000

local namespace = vim.api.nvim_create_namespace("stoker.attention")
local since ---@type integer?

function M.release()
  since = nil
  vim.on_key(nil, namespace)
end

---Notes that the user has asked for something. The next typed key ends the wait.
function M.expect()
  vim.uv.update_time()
  since = vim.uv.now()
  vim.on_key(function(_, typed)
    if typed ~= "" then
      M.release()
    end
  end, namespace)
end

---@return boolean
function M.held()
  return since ~= nil and vim.uv.now() - since < PATIENCE_MS
end

return M
