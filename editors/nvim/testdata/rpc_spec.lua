-- A stream gives the same bodies wherever it is cut, and noise never throws.
math.randomseed(1)
for _ = 1, 500 do
  local bodies, stream, got = {}, "", {}
  for i = 1, math.random(5) do
    bodies[i] = ("é\r\n\r\n"):rep(math.random(0, 20))
    stream = stream .. ("Content-Length: %d\r\n\r\n%s"):format(#bodies[i], bodies[i])
  end
  local read = require("stoker.rpc").reader(function(body)
    table.insert(got, body)
  end)
  local at = 1
  while at <= #stream do
    local size = math.random(40)
    read(stream:sub(at, at + size - 1))
    at = at + size
  end
  assert(vim.deep_equal(got, bodies))
  read(stream:sub(math.random(#stream)))
end
