local questions = require("stoker.questions")
local options = { { id = "a", label = "A" }, { id = "b", label = "B" }, { id = "c", label = "C" } }
local answers, script = {}, {}

local function ask(question)
  return questions.ask(question, function(answer)
    table.insert(answers, answer)
  end)
end

vim.ui.select = function(items, how, pick)
  local wanted = table.remove(script, 1)
  pick(vim.iter(items):find(function(item)
    return how.format_item(item) == wanted
  end))
end
vim.ui.input = function(how, enter)
  enter(how.default .. "!")
end
vim.notify = function() end

-- Questions wait in order, and one that is dismissed goes on waiting.
ask({ message = "Which?", options = options, multiple = true })
ask({ message = "Name?", default = "x" })
questions.present()
assert(#answers == 0)
script = { "[ ] A", "[ ] B", "[x] A", "Done" }
questions.choose(3)
questions.present()
questions.present()
assert(vim.deep_equal(answers, { { answer = "yes", chosen = { "b", "c" } }, { answer = "x!" } }))

-- A withdrawn question takes no answer.
ask({ message = "Sure?", options = options })()
questions.choose(1)
assert(#answers == 3 and answers[3].answer == vim.NIL and not questions.present())
