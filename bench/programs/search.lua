-- Builds a full-text index with word positions, then answers queries with ranked snippets.
local documents, index = {}, {}

local function split(text)
    local words = {}
    for word in text:gmatch("%a+") do
        words[#words + 1] = word
    end
    return words
end

for line in io.lines(arg[1]) do
    documents[#documents + 1] = line
    local seen = {}
    for position, word in ipairs(split(line)) do
        if not seen[word] then
            seen[word] = { document = #documents, positions = {} }
            index[word] = index[word] or {}
            table.insert(index[word], seen[word])
        end
        table.insert(seen[word].positions, position)
    end
end

local function search(query)
    local hits, by_document = {}, {}
    for _, word in ipairs(query) do
        for _, posting in ipairs(index[word]) do
            local hit = by_document[posting.document]
            if not hit then
                hit = { document = posting.document, score = 0, matches = {} }
                by_document[posting.document] = hit
                hits[#hits + 1] = hit
            end
            hit.score = hit.score + #posting.positions / #index[word]
            table.insert(hit.matches, { word = word, position = posting.positions[1] })
        end
    end
    local best = hits[1]
    for _, hit in ipairs(hits) do
        best = hit.score > best.score and hit or best
    end
    return best, #hits
end

for number = 1, #documents, 20 do
    local query = { table.unpack(split(documents[number]), 1, 3) }
    local best, count = search(query)
    local snippet = documents[best.document]
    for _, match in ipairs(best.matches) do
        snippet = snippet:gsub(match.word, "<b>%0</b>")
    end
    print(("%s: %d hits, %s"):format(table.concat(query, " "), count, snippet))
end
