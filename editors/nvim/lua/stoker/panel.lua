---The chat's two windows: the conversation, and the prompt below it.
local api = vim.api
local config = require("stoker.config")
local context = require("stoker.context")
local display = require("stoker.display")
local places = require("stoker.places")
local status = require("stoker.status")
local transcript = require("stoker.transcript")

local M = {}

local PROMPT_HEIGHT, TALLEST_PROMPT = 3, 12

---@param filetype string
---@return integer?
local function window(filetype)
  return vim.iter(api.nvim_tabpage_list_wins(0)):find(function(win)
    return vim.bo[api.nvim_win_get_buf(win)].filetype == filetype
  end)
end

---@return boolean
function M.visible()
  return window("stoker-chat") ~= nil
end

---@return boolean
function M.focused()
  return vim.startswith(vim.bo.filetype, "stoker-")
end

---Joins as many parts as fit. The first is cut short rather than left out.
---@param parts [string, string][]
---@param width integer
---@return string
local function fit(parts, width)
  local shown = {}
  for i, part in ipairs(parts) do
    width = width - vim.fn.strdisplaywidth(part[1]) - (i > 1 and 3 or 2)
    if width >= 0 or i == 1 then
      table.insert(shown, ("%%#%s#%s%%*"):format(part[2], display.bar_text(part[1])))
    end
  end
  return " %<" .. table.concat(shown, "%#StokerMuted# · %*")
end

---Brings the bars above both windows, and the prompt's height, up to date.
function M.refresh()
  local chat, prompt = window("stoker-chat"), window("stoker-prompt")
  if chat then
    local parts = status.parts()
    vim.wo[chat][0].winbar = fit(#parts > 0 and parts or { { "stoker", "StokerTitle" } }, api.nvim_win_get_width(chat))
  end
  if not prompt then
    return
  end
  local label, left_out = context.describe()
  local activity, group = status.activity()
  local parts = { activity and { activity, group } or nil }
  if label then
    table.insert(parts, left_out and { "without " .. label, "StokerMuted" } or { "with " .. label, "StokerPath" })
  end
  local hint = group == "StokerQuestion" and { "answer", "answers" }
    or activity and { "stop", "stops" }
    or label and { "context", left_out and "adds it" or "leaves it out" }
    or { "send", "sends" }
  table.insert(parts, { config.hints({ hint }), "StokerMuted" })
  vim.wo[prompt][0].winbar = fit(parts, api.nvim_win_get_width(prompt))
  local height = math.min(math.max(api.nvim_win_text_height(prompt, {}).all, PROMPT_HEIGHT), TALLEST_PROMPT) + 1
  if chat and api.nvim_win_get_height(prompt) ~= height then
    api.nvim_win_set_height(prompt, height)
  end
end

function M.close()
  for _, filetype in ipairs({ "stoker-prompt", "stoker-chat" }) do
    local win = window(filetype)
    if win == api.nvim_get_current_win() then
      vim.cmd.stopinsert()
    end
    if win and not pcall(api.nvim_win_close, win, true) then -- the last window cannot close
      vim.wo[win].winfixbuf = false
      api.nvim_win_set_buf(win, api.nvim_create_buf(true, false))
    end
  end
end

---Acts on the line under the cursor: answers, opens a fold, or goes to the file that it names.
local function follow()
  local row, column = unpack(api.nvim_win_get_cursor(0))
  local line = transcript.line(row) or { text = "" }
  if vim.fn.foldclosed(row) ~= -1 or line.fold then
    return vim.cmd("normal! za")
  elseif line.follow then
    return line.follow()
  end
  local place = places.named_in(line.text, column + 1)
  if place then
    places.jump(place)
  end
end

---@param buf integer
local function map_shared_keys(buf)
  local stoker = require("stoker")
  config.map(buf, "n", "close", M.close)
  config.map(buf, { "n", "i" }, "answer", stoker.answer)
  config.map(buf, { "n", "i" }, "stop", function()
    if require("stoker.calls").busy() then
      stoker.stop()
    else
      vim.cmd.stopinsert()
    end
  end)
  config.map(buf, { "n", "i" }, "context", function()
    context.toggle()
    M.refresh()
  end)
  config.map(buf, "n", "help", function()
    vim.cmd.help("stoker-keys")
  end)
  for number = 1, 9 do
    vim.keymap.set("n", "g" .. number, function()
      require("stoker.questions").choose(number)
    end, { buffer = buf, desc = "stoker: give answer " .. number })
  end
end

---@return integer
local function open_chat()
  local buf, created = transcript.buffer()
  if created then
    map_shared_keys(buf)
    config.map(buf, "n", "follow", follow)
    for _, key in ipairs({ "i", "a", "o", "I", "A" }) do
      vim.keymap.set("n", key, require("stoker").open, { buffer = buf, desc = "stoker: write a prompt" })
    end
  end
  local win = api.nvim_open_win(buf, false, { split = config.get().position, win = -1, width = config.width() })
  display.style(win, {
    winfixwidth = true,
    winfixbuf = true,
    breakindent = true,
    breakindentopt = "list:-1,min:20",
    smoothscroll = true,
    scrolloff = 0,
    conceallevel = 2,
    concealcursor = "nc",
    foldmethod = "manual",
    foldenable = true,
    foldlevel = 0,
    foldtext = "",
    foldcolumn = "1",
    fillchars = "eob: ,fold: ,foldclose:▸,foldopen:▾,foldsep: ,stl:─,stlnc:─",
    statusline = "%#WinSeparator#%=",
    winhighlight = "Folded:StokerFolded,Conceal:StokerMuted",
  })
  transcript.show_in(win)
  return win
end

---@param chat integer
---@return integer
local function open_prompt(chat)
  local buf, created = require("stoker.prompt").buffer()
  if created then
    map_shared_keys(buf)
  end
  local win = api.nvim_open_win(buf, false, { split = "below", win = chat, height = PROMPT_HEIGHT + 1 })
  display.style(win, {
    winfixheight = true,
    winfixwidth = true,
    winfixbuf = true,
    foldmethod = "manual",
    foldcolumn = "1",
    conceallevel = 0,
    fillchars = "eob: ",
    statusline = " stoker%=" .. display.bar_text(config.hints({ { "help", "keys " } })),
    winhighlight = "WinBar:Normal,WinBarNC:Normal",
  })
  return win
end

---Shows the chat in this tab page.
---@param focus boolean Put the cursor in the prompt.
function M.open(focus)
  if vim.t.stoker_review and focus then
    require("stoker.review").close()
  elseif vim.t.stoker_review or vim.fn.getcmdwintype() ~= "" then
    return
  end
  vim.t.stoker_code_window = places.code_window()
  local chat = window("stoker-chat") or open_chat()
  local prompt = window("stoker-prompt") or open_prompt(chat)
  if focus then
    api.nvim_set_current_win(prompt)
    vim.cmd.startinsert({ bang = true })
  end
  M.refresh()
end

---Makes the chat follow new output again, wherever the user had scrolled.
function M.follow_output()
  local chat = window("stoker-chat")
  if chat then
    transcript.draw()
    transcript.scroll_to_end(chat)
  end
end

local group = api.nvim_create_augroup("stoker.panel", {})
api.nvim_create_autocmd("User", {
  group = group,
  pattern = "StokerStatus",
  callback = function()
    transcript.set_footer("todos", require("stoker.blocks").todos(status.get().todos or {}))
    M.refresh()
  end,
})
api.nvim_create_autocmd({ "BufEnter", "WinResized", "TabEnter" }, {
  group = group,
  callback = vim.schedule_wrap(function()
    vim.t.stoker_code_window = places.code_window()
    M.refresh()
  end),
})
api.nvim_create_autocmd("VimResized", {
  group = group,
  callback = function()
    local chat = window("stoker-chat")
    if chat then
      api.nvim_win_set_width(chat, config.width())
    end
  end,
})
api.nvim_create_autocmd("WinResized", {
  group = group,
  callback = function()
    local chat = window("stoker-chat")
    if chat and transcript.follows(chat) then
      transcript.scroll_to_end(chat)
    end
  end,
})
-- The two windows close as one, and do not outlast the last of the others.
api.nvim_create_autocmd("WinClosed", {
  group = group,
  callback = function(event)
    if vim.list_contains({ "stoker-chat", "stoker-prompt" }, vim.bo[event.buf].filetype) then
      vim.schedule(function()
        if not (window("stoker-chat") and window("stoker-prompt")) then
          M.close()
        end
      end)
    end
  end,
})
api.nvim_create_autocmd("QuitPre", {
  group = group,
  callback = function()
    local splits = vim.tbl_filter(function(win)
      return api.nvim_win_get_config(win).relative == ""
    end, api.nvim_tabpage_list_wins(0))
    if M.visible() and #splits == (M.focused() and 2 or 3) then
      local other = M.focused() and window(vim.bo.filetype == "stoker-chat" and "stoker-prompt" or "stoker-chat")
      if other then
        api.nvim_win_close(other, true)
      else
        M.close()
      end
    end
  end,
})

return M
