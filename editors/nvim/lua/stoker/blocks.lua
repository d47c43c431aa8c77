---How each kind of event looks in the chat.
local display = require("stoker.display")

local M = {}

local GUTTER = "  "
local LIVE_LINES, KEPT_LINES, KEPT_PLACES = 6, 400, 200

---Puts lines in a fold under the first of them.
---@param lines stoker.Line[]
---@return stoker.Line[]
local function folded(lines)
  lines[1].fold = #lines > 1 and #lines - 1 or nil
  return lines
end

---@param place stoker.Place
---@return fun()
local function jump(place)
  return function()
    require("stoker.places").jump(place)
  end
end

---@param event stoker.Event
---@return stoker.Line[]
function M.prompt(event)
  local lines = {}
  for _, text in ipairs(display.split(event.text)) do
    table.insert(lines, display.line({ "▌ ", "StokerPrompt" }, { text, "StokerBold" }))
  end
  if #(event.attached or {}) > 0 then
    local names = "with " .. table.concat(event.attached, ", ")
    table.insert(lines, display.line({ "▌ ", "StokerPrompt" }, { names, "StokerMuted" }))
  end
  return lines
end

---@param event stoker.Event
---@return stoker.Line[]
function M.notice(event)
  local group = ({ warning = "StokerWarning", error = "StokerError" })[event.level]
  return display.lines(event.text, group or "StokerMuted")
end

---@param event stoker.Event
---@return stoker.Line[]
function M.table(event)
  local header = #(event.columns or {}) > 0 and event.columns or nil
  local rows, widths = vim.list_extend({ header }, event.rows or {}), {}
  for _, row in ipairs(rows) do
    for i, cell in ipairs(row) do
      widths[i] = math.max(widths[i] or 0, i < #row and vim.fn.strdisplaywidth(cell) or 0)
    end
  end
  local lines = display.lines(event.title, "StokerHeading")
  for _, row in ipairs(rows) do
    local pieces = {}
    for i, cell in ipairs(row) do
      local gap = i < #row and (" "):rep(widths[i] - vim.fn.strdisplaywidth(cell) + 2) or ""
      pieces[i] = { cell .. gap, row == header and "StokerMuted" or i == 1 and #row > 1 and "StokerCode" or nil }
    end
    table.insert(lines, display.line(unpack(pieces)))
  end
  return lines
end

---@param event stoker.Event
---@return stoker.Line[]
function M.places(event)
  local lines, places = display.lines(event.title, "StokerHeading"), event.places or {}
  for _, place in ipairs(vim.list_slice(places, 1, KEPT_PLACES)) do
    local name = (place.name or place.path) .. ((place.line or 0) > 0 and ":" .. place.line or "")
    local line = display.line({ name, "StokerPath" }, { (place.text or "") ~= "" and ": " .. place.text or "" })
    line.follow = jump(place)
    table.insert(lines, line)
  end
  if #places > KEPT_PLACES then
    table.insert(
      lines,
      { text = ("… %d more in the quickfix list"):format(#places - KEPT_PLACES), group = "StokerMuted" }
    )
  end
  return lines
end

---Returns a file's heading, then up to a limit its changed lines and their neighbours. Enter on one goes there.
---@param file stoker.File
---@param limit integer
---@return stoker.Line[]
function M.file(file, limit)
  local texts, body, number, added, removed = display.split(file.diff), {}, nil, 0, 0
  local gap = false
  for i, text in ipairs(texts) do
    local sign, start = text:sub(1, 1), tonumber(text:match("^@@ %S+ %+(%d+)"))
    if start then
      number, gap = start, true
    elseif number then
      added, removed = added + (sign == "+" and 1 or 0), removed + (sign == "-" and 1 or 0)
      local near = sign ~= " " or texts[i - 1]:find("^[-+]") or (texts[i + 1] or ""):find("^[-+]")
      if near and #body < limit then
        table.insert(body, gap and #body > 0 and { text = GUTTER .. "…", group = "StokerMuted" } or nil)
        table.insert(body, {
          text = GUTTER .. sign .. text:sub(2):gsub("\t", "  "),
          group = sign == "+" and "StokerAdded" or sign == "-" and "StokerRemoved" or "StokerMuted",
          follow = jump({ path = file.path, line = number }),
        })
      elseif near and limit > 0 and body[#body].follow then
        table.insert(body, { text = GUTTER .. "… and more", group = "StokerMuted" })
      end
      number, gap = number + ((sign == "+" or sign == " ") and 1 or 0), not near
    end
  end
  local heading = display.line(
    { "± ", "StokerMuted" },
    { file.name, "StokerPath" },
    { " +" .. (file.added or added), "StokerAdded" },
    { " -" .. (file.removed or removed), "StokerRemoved" }
  )
  return vim.list_extend({ heading }, body)
end

---@param event stoker.Event
---@return stoker.Line[]
function M.changed(event)
  local lines = {}
  for _, file in ipairs(event.files or {}) do
    vim.list_extend(lines, folded(M.file(file, KEPT_LINES)))
  end
  return lines
end

---@param event stoker.Event
---@return stoker.Line[]
function M.diff(event)
  local title = display.line({ event.title or "", "StokerHeading" }, { " (open the diff view)", "StokerMuted" })
  title.follow = function()
    require("stoker.review").show(event)
  end
  return vim.list_extend({ title }, M.changed(event))
end

---Output that is still arriving: a tool's, or the model's reasoning. Only its end is kept.
---@class stoker.Activity
---@field name string
---@field summary string
---@field depth integer
---@field output string[]
---@field dropped integer
---@field result? string Set once it has ended.
---@field failed? boolean

---@param activity stoker.Activity
---@param piece string
function M.add_output(activity, piece)
  local output = activity.output
  for i, text in ipairs(vim.split(piece, "\n", { plain = true })) do
    local row = i == 1 and math.max(#output, 1) or #output + 1
    text = (output[row] or "") .. text
    while #text > display.LONGEST_LINE do
      local length = display.break_point(text)
      output[row], text, row = text:sub(1, length), text:sub(length + 1), row + 1
    end
    output[row] = text
  end
  if #output > 2 * KEPT_LINES then
    activity.dropped = activity.dropped + #output - KEPT_LINES
    activity.output = vim.list_slice(output, #output - KEPT_LINES + 1)
  end
end

---While it runs, its last lines show; afterwards they are in a closed fold.
---@param activity stoker.Activity
---@return stoker.Line[]
function M.activity(activity)
  local indent, output, result = GUTTER:rep(activity.depth), activity.output, activity.result
  local icon = not result and { "● ", "StokerRunning" }
    or activity.failed and { "✗ ", "StokerError" }
    or { "✓ ", "StokerDone" }
  local lines = {
    display.line(
      { indent },
      icon,
      { activity.name, "StokerTool" },
      { activity.summary ~= "" and " " .. activity.summary or "" },
      { (result or "") ~= "" and not activity.failed and " · " .. result or "", "StokerMuted" }
    ),
  }
  local last = output[#output] == "" and #output - 1 or #output
  if result and activity.dropped > 0 then
    table.insert(lines, { text = ("%s… %d earlier lines"):format(GUTTER, activity.dropped), group = "StokerMuted" })
  end
  for i = result and 1 or math.max(1, last - LIVE_LINES + 1), last do
    -- A terminal would show only what follows the last carriage return, and no colour codes.
    local text = output[i]:gsub("\27%[[%d;?]*%a", ""):gsub("\r+$", ""):gsub("^.*\r", "")
    table.insert(lines, { text = indent .. GUTTER .. text, group = "StokerMuted" })
  end
  if not result then
    return lines
  end
  return vim.list_extend(
    folded(lines),
    activity.failed and display.lines(result, "StokerError", indent .. GUTTER) or {}
  )
end

---@param todos {text: string, state: string}[]
---@return stoker.Line[]
function M.todos(todos)
  local looks = {
    pending = { "○ ", "StokerMuted" },
    active = { "● ", "StokerRunning" },
    done = { "✓ ", "StokerDone" },
    failed = { "✗ ", "StokerError" },
  }
  local lines, done = {}, 0
  for i, todo in ipairs(todos) do
    done = done + (todo.state == "done" and 1 or 0)
    local words = { todo.text, todo.state == "done" and "StokerMuted" or nil }
    lines[i] = display.line(looks[todo.state] or looks.pending, words)
  end
  if done == #todos then
    return {}
  end
  return vim.list_extend({ { text = ("Todo %d/%d"):format(done, #todos), group = "StokerHeading" } }, lines)
end

return M
