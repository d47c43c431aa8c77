---The server's last status, and its wording for a status line.
local M = {}

local current = {} ---@type stoker.Status
local waiting = false
local progress ---@type stoker.Event?

local function announce()
  vim.api.nvim_exec_autocmds("User", { pattern = "StokerStatus", modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

---@return stoker.Status
function M.get()
  return current
end

---@param status stoker.Status
function M.set(status)
  local news = status.busy ~= current.busy or status.session ~= current.session
  -- Merely opening a file must not displace the conversation that another Neovim stored.
  require("stoker.server").remember(status.session, news and package.loaded["stoker.calls"] ~= nil)
  current = status
  announce()
end

---@param value boolean Whether a question waits for the user.
function M.set_waiting(value)
  waiting = value
  announce()
end

---@param event stoker.Event? How far a long job has come; nil when it is over.
function M.set_progress(event)
  if event ~= progress then
    progress = event
    announce()
  end
end

---@param count integer
---@return string
local function tokens(count)
  if count < 1000 then
    return tostring(count)
  end
  return count < 1e6 and ("%.1fk"):format(count / 1e3) or ("%.1fM"):format(count / 1e6)
end

---@return string? words, string? highlight
function M.activity()
  if waiting then
    return "waiting for you", "StokerQuestion"
  elseif progress then
    local done, total = progress.done or 0, progress.total or 0
    local amount = total > 100 and ("%d%%"):format(100 * done / total) or total > 0 and done .. "/" .. total or done
    return ("%s %s"):format(progress.label, amount), "StokerRunning"
  elseif current.busy then
    return "working", "StokerRunning"
  end
end

---Returns words and their highlight groups, the most important first.
---@return [string, string][]
function M.parts()
  if not current.model then
    return {}
  end
  local usage = current.usage or {}
  local parts = {
    current.model == "" and { "no model: see /doctor", "StokerWarning" } or { current.model, "StokerTitle" },
    { current.mode or "", "StokerMuted" },
  }
  if (current.window or 0) > 0 and (current.context or 0) > 0 then
    local fill = 100 * current.context / current.window
    table.insert(parts, { ("%d%% full"):format(math.ceil(fill)), fill > 75 and "StokerWarning" or "StokerMuted" })
  end
  if (usage.cost or 0) > 0 then
    local cost = (usage.cost < 0.01 and "$%.4f" or "$%.2f"):format(usage.cost) .. (usage.unpriced and "+" or "")
    table.insert(parts, { cost, "StokerMuted" })
  end
  if (usage.input or 0) + (usage.output or 0) > 0 then
    table.insert(parts, { ("↑%s ↓%s"):format(tokens(usage.input or 0), tokens(usage.output or 0)), "StokerMuted" })
  end
  for _, badge in ipairs(current.badges or {}) do
    table.insert(parts, { badge, "StokerBadge" })
  end
  return parts
end

---@return string
function M.text()
  local words = { (M.activity()) }
  for _, part in ipairs(M.parts()) do
    table.insert(words, part[1])
  end
  return table.concat(words, " · ")
end

return M
