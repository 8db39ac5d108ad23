-- What a user does in Neovim, from opening a file to saving its fix. A failed assertion exits with 1.

local messages = {}
vim.notify = function(message)
  table.insert(messages, message)
end

local function marks()
  local all = vim.tbl_map(function(diagnostic)
    local file = vim.fs.basename(vim.api.nvim_buf_get_name(diagnostic.bufnr))
    return ('%s:%d %s'):format(file, diagnostic.lnum + 1, diagnostic.code)
  end, vim.diagnostic.get())
  table.sort(all)
  return table.concat(all, ', ')
end

local function await(what, done)
  assert(vim.wait(120000, done, 20), ('never %s\nmarks: %s\n%s'):format(what, marks(), vim.inspect(messages)))
end

local function sees(want)
  await(want, function()
    return marks() == want
  end)
end

local function hears(words)
  await(words, function()
    return table.concat(messages, '\n'):find(words, 1, true) ~= nil
  end)
  messages = {}
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n')
end

local function take_quick_fix()
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.isPreferred == true
    end,
  })
  sees('')
  hears('2 tests pass')
end

local ALL_THREE = 'calc.py:2 root-cause, calc.py:2 verified-fix, test_calc.py:5 test-failure'
local scenes = {}

function scenes.with_a_question()
  vim.lsp.enable('redgreen')
  vim.cmd.edit('paging.py')
  await('a question', function()
    return require('redgreen').status() == '1 failing, one question'
  end)
  vim.ui.input = function(options, confirm)
    assert(options.prompt:find('What should `pages(', 1, true), options.prompt)
    confirm("'no number'")
  end
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return vim.endswith(action.title, 'should give something else…')
    end,
  })
  await('the answer to be taken', function()
    return require('redgreen').status() == '1 failing'
  end)
  vim.cmd('Redgreen answer 2')
  hears('No question is open')
end

function scenes.from_the_code()
  vim.lsp.enable('redgreen')
  vim.cmd.edit('calc.py')
  sees(ALL_THREE)

  vim.api.nvim_buf_set_lines(0, 0, 0, false, { '"""Sums \u{1f600}."""', '', '' })
  sees('calc.py:5 root-cause, test_calc.py:5 test-failure')
  sees('calc.py:5 root-cause, calc.py:5 verified-fix, test_calc.py:5 test-failure')

  vim.api.nvim_win_set_cursor(0, { 5, 6 })
  vim.lsp.buf.hover()
  await('a hover', function()
    return vim.b.lsp_floating_preview ~= nil
  end)
  local hover = text_of(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview))
  for _, part in ipairs({ 'assert -1 == 5', 'Likely cause:** `calc.py:5`', '+    return a + b', 'passes-after' }) do
    assert(hover:find(part, 1, true), ('no %s in\n%s'):format(part, hover))
  end

  take_quick_fix()
  assert(vim.fn.getline(5) == '    return a + b' and vim.bo.modified)
  vim.api.nvim_buf_set_lines(0, 0, 3, false, {})
  vim.cmd.write()
end

function scenes.from_the_test()
  vim.cmd('Redgreen fix')
  hears('the server is not running')
  vim.lsp.enable('redgreen')
  vim.cmd.edit('test_calc.py')
  sees(ALL_THREE)
  vim.api.nvim_win_set_cursor(0, { 5, 6 })
  take_quick_fix()

  assert(vim.deep_equal(vim.fn.getcompletion('Redgreen und', 'cmdline'), { 'undo' }))
  assert(vim.deep_equal(vim.fn.getcompletion('Redgreen fix test_', 'cmdline'), { 'test_calc.py' }))
  local code = vim.fn.bufnr('^' .. vim.fn.fnamemodify('calc.py', ':p') .. '$')
  vim.api.nvim_buf_call(code, vim.cmd.undo)
  vim.cmd('Redgreen fix')
  sees(ALL_THREE)
  vim.cmd('Redgreen revert')
  hears('2 tests pass')
  vim.cmd('Redgreen runTests %::test_add')
  hears('1 test passes')
  vim.cmd('Redgreen showReport')
  await('the report', function()
    return vim.bo.filetype == 'markdown' and text_of(0):find('1 test passes', 1, true) ~= nil
  end)
  vim.cmd.wall()
  vim.cmd('Redgreen undo')
  hears('Took back')
  assert(text_of(code):find('a - b', 1, true))
end

function scenes.from_a_report()
  vim.lsp.config('redgreen', { settings = { redgreen = { run = 'manual' } } })
  vim.lsp.enable('redgreen')
  vim.cmd.edit('bug.md')
  await('the server', function()
    return #vim.fn.getcompletion('Redgreen ', 'cmdline') > 0
  end)
  vim.cmd('%Redgreen reproduce')
  sees('test_larger.py:5 test-failure')
  await('the status', function()
    return require('redgreen').status() == '1 failing'
  end)
  vim.cmd.wall()

  vim.cmd.help(':Redgreen')
  for _, name in ipairs(vim.fn.getcompletion('Redgreen ', 'cmdline')) do
    assert(text_of(0):find('Redgreen ' .. name, 1, true), 'the help lacks ' .. name)
  end
  vim.cmd.checkhealth('redgreen')
  await('a healthy report', function()
    return text_of(0):find('pytest, as', 1, true) ~= nil and not text_of(0):find('ERROR', 1, true)
  end)
end

local function shows(words)
  await(words, function()
    return require('redgreen').status() == words
  end)
end

function scenes.with_a_data_file()
  vim.lsp.enable('redgreen')
  vim.cmd.edit('test_rates.py')
  shows('1 failing, update or revert ready')
  vim.cmd.edit('rates.json')
  shows('1 failing, update or revert ready')
  vim.cmd('Redgreen apply')
  hears('Revert my change')

  -- The buffer changes after the server has made its edit, and before Neovim has taken it.
  vim.cmd('Redgreen revert')
  vim.api.nvim_buf_set_lines(0, 0, 0, false, { 'unsaved = 1', 'other = 2' })
  hears('rates.json has changed meanwhile')
  vim.cmd('Redgreen revert')
  shows('1 passing')
  assert(text_of(0) == 'unsaved = 1\nother = 2\nsmall = 5\nmedium = 7\nlarge = 9\nlimit = 10', text_of(0))
end

function scenes.without_a_verdict()
  vim.lsp.config('redgreen', { settings = { redgreen = { search = false } } })
  vim.lsp.enable('redgreen')
  vim.cmd.edit('calc.py')
  shows('1 failing')
  vim.cmd('Redgreen mute test_calc.py')
  shows('1 failing, muted')
  vim.fn.setline(2, '    return a + b')
  vim.cmd.write()
  shows('2 passing')
  vim.fn.setline(2, '    return (a +')
  vim.cmd.write()
  await('the reason', function()
    return require('redgreen').reason():find('syntax error at calc.py', 1, true) ~= nil
  end)
  shows('2 passed, stale')
  vim.fn.writefile({ 'command = "/no/such/python -m pytest"' }, 'redgreen.toml')
  vim.fn.setline(2, '    return a + b')
  vim.cmd.write()
  shows('tests cannot run')
  assert(require('redgreen').reason():find('/no/such/python', 1, true))
end

--- Picks "Fix with Gemini CLI", and answers its one question with the option at this place, if any.
local function ask_the_agent(place)
  vim.lsp.enable('redgreen')
  vim.cmd.edit('test_slugs.py')
  await('the search', function()
    return table.concat(messages):find('No fix was found', 1, true) ~= nil and marks():find('test%-failure') ~= nil
  end)
  local questions = {}
  vim.ui.select = function(options, shown, choose)
    table.insert(questions, shown.prompt)
    choose(options[place], place)
  end
  vim.fn.inputlist = function(lines)
    table.insert(questions, lines[1])
    return place or 0
  end
  vim.api.nvim_win_set_cursor(0, { 13, 4 })
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title == 'Fix with Gemini CLI'
    end,
  })
  await('the question', function()
    return #questions > 0
  end)
  assert(questions[1]:find('with your rights and your login', 1, true), questions[1])
  return questions
end

function scenes.refusing_an_agent()
  ask_the_agent(nil)
  vim.cmd('Redgreen runTests')
  hears('test_marks fails')
end

function scenes.with_an_agent()
  local questions = ask_the_agent(1)
  await('the fix', function()
    return marks():find('verified%-fix') ~= nil
  end)
  vim.cmd('Redgreen apply')
  hears('3 tests pass')
  vim.cmd.wall()
  assert(#questions == 1)
end

scenes[arg[1]]()
