-- The help names every key and option, and its tags are current.
local help = table.concat(vim.fn.readfile("doc/stoker.txt"), "\n")
local defaults = require("stoker.config").get()
for name in pairs(vim.tbl_extend("error", defaults, defaults.keys)) do
  assert(help:find("`" .. name .. "`", 1, true), "doc/stoker.txt lacks " .. name)
end

local copy = vim.fn.tempname()
vim.fn.mkdir(copy)
vim.uv.fs_copyfile("doc/stoker.txt", copy .. "/stoker.txt")
vim.cmd.helptags(copy)
assert(vim.deep_equal(vim.fn.readfile(copy .. "/tags"), vim.fn.readfile("doc/tags")), "run :helptags doc")
