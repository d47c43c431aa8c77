---The user's options, from `vim.g.stoker`.
local M = {}

---@class stoker.Options
---@field cmd? string[] The server's command line.
---@field autostart? boolean Start the server with the first file, rather than on first use.
---@field resume? boolean Go on with the project's last conversation.
---@field position? "left"|"right" The side of the chat.
---@field width? number Columns, or a share of the screen when below 1.
---@field settings? table<string, any> Any of stoker's own settings.
---@field keys? table<string, string|false> Keys of the chat and the diff view, by action.

---@class stoker.Config
---@field cmd string[]
---@field autostart boolean
---@field resume boolean
---@field position "left"|"right"
---@field width number
---@field settings table<string, any>
---@field keys table<string, string|false>
local defaults = {
  cmd = { "stoker", "lsp" },
  autostart = true,
  resume = true,
  position = "right",
  width = 0.4,
  settings = {},
  keys = {
    send = "<CR>",
    newline = "<C-j>",
    complete = "<Tab>",
    older = "<Up>",
    newer = "<Down>",
    context = "<C-f>",
    answer = "<C-g>",
    stop = "<C-c>",
    close = "q",
    help = "g?",
    follow = "<CR>",
    accept = "ga",
    always = "gA",
    reject = "gr",
    hunk = "gx",
    next_file = "<Tab>",
    previous_file = "<S-Tab>",
  },
}

---Returns the options in force, and what is wrong with those that were left out.
---@return stoker.Config, string[]
function M.get()
  local config, problems = vim.deepcopy(defaults), {}
  for name, value in pairs(type(vim.g.stoker) == "table" and vim.g.stoker or {}) do
    if defaults[name] == nil then
      table.insert(problems, ("vim.g.stoker.%s is no option; see :help stoker-options"):format(name))
    elseif type(value) ~= type(defaults[name]) then
      table.insert(problems, ("vim.g.stoker.%s must be a %s"):format(name, type(defaults[name])))
    elseif name == "keys" then
      config.keys = vim.tbl_extend("force", config.keys, value)
    else
      config[name] = value
    end
  end
  return config, problems
end

---@return integer columns The chat's width on the present screen.
function M.width()
  local width = M.get().width
  return math.floor(width < 1 and math.max(vim.o.columns * width, 30) or width)
end

---Maps the key of an action in one buffer, unless the user switched it off.
---@param buf integer
---@param modes string|string[]
---@param action string
---@param run fun()
function M.map(buf, modes, action, run)
  local key = M.get().keys[action]
  if key then
    vim.keymap.set(modes, key, run, { buffer = buf, nowait = true, desc = "stoker: " .. action })
  end
end

---Returns hints such as "ga accept · q close" for pairs of an action and its words.
---@param hints [string, string][]
---@return string
function M.hints(hints)
  local keys, parts = M.get().keys, {}
  for _, hint in ipairs(hints) do
    if keys[hint[1]] then
      table.insert(parts, keys[hint[1]] .. " " .. hint[2])
    end
  end
  return table.concat(parts, " · ")
end

return M
