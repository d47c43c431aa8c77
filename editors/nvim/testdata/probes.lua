-- The init.lua of the tests: short ways to look into the editor.

function Show(value)
  return vim.json.encode(type(value) == "string" and value or vim.json.encode(value))
end

function Text(name)
  return table.concat(vim.api.nvim_buf_get_lines(vim.fn.bufnr(name), 0, -1, false), "\n") .. "\n"
end

function Chat()
  return vim.fn.bufexists("stoker://chat") == 1 and Text("stoker://chat") or ""
end

function Modified(name)
  return vim.bo[vim.fn.bufnr(name)].modified
end

-- One "file:line: SEVERITY source: message" for each diagnostic.
function Diagnostics()
  local lines = vim.tbl_map(function(d)
    local name = vim.fs.basename(vim.api.nvim_buf_get_name(d.bufnr))
    return ("%s:%d: %s %s: %s"):format(name, d.lnum + 1, vim.diagnostic.severity[d.severity], d.source, d.message)
  end, vim.diagnostic.get())
  return table.concat(lines, "\n")
end

function Quickfix()
  local lines = vim.tbl_map(function(item)
    return ("%s:%d: %s"):format(vim.fs.basename(vim.fn.bufname(item.bufnr)), item.lnum, item.text)
  end, vim.fn.getqflist())
  return table.concat(lines, "\n")
end

-- Keeps in Watched the processor time from now on, and the most of it between two turns of the event loop.
function Watch()
  local start, last = os.clock(), os.clock()
  Watched = { 0, 0 }
  local function tick()
    local now = os.clock()
    Watched, last = { 1000 * (now - start), math.max(Watched[2], 1000 * (now - last)) }, now
    vim.defer_fn(tick, 2)
  end
  tick()
  return true
end
