-- Goes through the interpreter's parts and libraries, with errors, coroutines and both collectors.
math.randomseed(1)

local function word(length)
    local letters = {}
    for index = 1, length do
        letters[index] = string.char(math.random(97, 122))
    end
    return table.concat(letters)
end

local parts = {}

function parts.strings()
    local text = word(math.random(1, 3000))
    assert(text:upper():lower():reverse():reverse() == text)
    assert(select(2, text:gsub("(%a)", "%1%1")) == #text)
    assert(load("return " .. ("%q"):format(text .. "\0\n"))() == text .. "\0\n")
    assert(string.unpack("<s4", string.pack("<s4i3d", text, 5, 0.5)) == text)
    assert(("f(a(b)c)d"):match("%b()") == "(a(b)c)" and text:find(text:sub(-3), 1, true))
    assert(#("%99.20f"):format(1e300) > 300 and tonumber(("%a"):format(0.1)) == 0.1)
    assert(utf8.len(utf8.char(0x7FF, 0xFFFF, 0x10FFFF):rep(#text)) == 3 * #text)
end

function parts.tables()
    local list, seen, count = {}, {}, math.random(1, 500)
    for index = 1, count do
        table.insert(list, math.random(index), word(6) .. index)
    end
    table.sort(list, function(one, other) return one > other end)
    for index, each in ipairs(table.move(list, 1, count, 1, {})) do
        assert(index == 1 or list[index - 1] >= each)
        seen[each], seen[index + 0.5] = index, each
    end
    for key in pairs(seen) do
        seen[key] = nil
    end
    assert(next(seen) == nil and select("#", table.unpack(list)) == count)
end

function parts.compiler()
    local lines = { "local sum = 0" }
    for index = 1, 100 do
        lines[#lines + 1] = ("do local %s_ <const> = %d; for i = 1, 2 do if i > 1 then goto on end "
            .. "sum = sum + (function(...) return ... end)(%d) ::on:: end end"):format(word(8), index, index)
    end
    local source = table.concat(lines, "\n") .. " return sum"
    assert(load(string.dump(assert(load(source)), math.random(2) == 1), "dumped", "b")() == 5050)
    assert(not load(source:sub(1, math.random(#source)) .. " ) ]] '"))
end

function parts.errors()
    local function dive(depth) return depth == 0 and error({ "bottom" }) or 1 + dive(depth - 1) end
    assert(select(2, pcall(dive, math.random(5000)))[1] == "bottom")
    assert(select(2, xpcall(string.rep, debug.traceback)):find("traceback"))
    local closed = false
    assert(not pcall(function()
        local guard <close> = setmetatable({}, { __close = function() closed = true end })
        return guard + 1
    end) and closed)
end

function parts.coroutines()
    local function count(from)
        return coroutine.wrap(function()
            for number = from, from + 50 do
                pcall(coroutine.yield, number)
            end
        end)
    end
    local sum = 0
    for outer in count(1) do
        sum = sum + count(outer)()
    end
    assert(sum == 51 * 26)
end

function parts.collector()
    local weak, finished = setmetatable({}, { __mode = "kv" }), 0
    for index = 1, 200 do
        weak[index] = setmetatable({ word(50) }, { __gc = function() finished = finished + 1 end })
    end
    collectgarbage()
    collectgarbage()
    assert(finished >= 199 and #weak <= 200)
end

function parts.files_and_hooks()
    local file, text, lines = io.tmpfile(), word(5000), 0
    debug.sethook(function() lines = lines + 1 end, "l")
    file:write(text, "\n", 12.5, "\n"):seek("set")
    debug.sethook()
    assert(lines > 0 and file:read("l") == text and file:read("n") == 12.5 and file:close())
    assert(os.date("!%Y-%m-%d", 86400) == "1970-01-02")
end

for round = 1, 300 do
    collectgarbage(round % 2 == 0 and "incremental" or "generational")
    for _, name in ipairs { "strings", "tables", "compiler", "errors", "coroutines", "collector", "files_and_hooks" } do
        parts[name]()
    end
end
local function endless() return 1 + endless() end
assert(select(2, pcall(endless)):find("stack overflow"))
