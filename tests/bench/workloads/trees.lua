-- Builds and drops binary trees beside one that stays.
local function build(depth)
  if depth == 0 then
    return {}
  end
  return { build(depth - 1), build(depth - 1), name = "n" .. depth }
end

local function size(node)
  if not node[1] then
    return 1
  end
  return 1 + size(node[1]) + size(node[2])
end

local kept, nodes = build(15), 0
for _ = 1, 150 do
  nodes = nodes + size(build(12))
end
print(nodes + size(kept))
