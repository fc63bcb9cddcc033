-- Draws the game in LÖVE, through LuaJIT's FFI. server.go says how to run it.
local ffi = require("ffi")

-- The FFI reads C declarations, but has no preprocessor.
local header = assert(love.filesystem.read("lib/dots.h"), 'there is no lib/dots.h: run "tickwire bind c"')
ffi.cdef((header:gsub("#ifdef __cplusplus.-#endif", ""):gsub("\n#[^\n]*", ""):gsub("DOTS_API ", "")))
local file = ({ Windows = "dots.dll", OSX = "libdots.dylib" })[ffi.os] or "libdots.so"
local dots = ffi.load(love.filesystem.getSource() .. "/lib/" .. file)

local handle = ffi.new("DotsClient[1]")
local frame = ffi.new("DotsBuffer")
local controls = ffi.new("DotsControls")
local events = ffi.new("DotsEventList")
local players = ffi.new("DotsPlayerEntityList")
local me = ffi.new("uint32_t[1]")
local failure = ffi.new("const DotsFailure *[1]")

---@param code integer
local function check(code)
  if code ~= dots.DOTS_OK then error(ffi.string(dots.dots_error_message()), 2) end
end

---@param less string
---@param more string
---@return integer
local function axis(less, more)
  return (love.keyboard.isDown(more) and 1 or 0) - (love.keyboard.isDown(less) and 1 or 0)
end

---@param args string[]
function love.load(args)
  local server = args[1] or "localhost:7777"
  check(dots.dots_connect(ffi.new("DotsGrantSource", { dev_server = { server, #server } }), nil, handle))
end

function love.update()
  dots.dots_buffer_reset(frame)
  controls.x, controls.y = axis("left", "right"), axis("up", "down")
  check(dots.dots_pad_set(handle[0], 0, controls))
  check(dots.dots_client_update(handle[0], frame, events))
end

function love.draw()
  check(dots.dots_client_id(handle[0], me))
  check(dots.dots_players_render(handle[0], frame, players))
  for i = 0, tonumber(players.count) - 1 do
    local player = players.items[i]
    love.graphics.setColor(player.owner == me[0] and { 0.3, 0.76, 1 } or { 1, 0.58, 0.29 })
    love.graphics.circle("fill", player.state.x, player.state.y, 20)
  end
  check(dots.dots_client_error(handle[0], frame, failure))
  love.graphics.setColor(1, 1, 1)
  love.graphics.print(failure[0] == nil and "Move with the arrow keys." or ffi.string(failure[0].message.data), 12, 12)
end

function love.quit()
  dots.dots_free(handle[0])
  dots.dots_buffer_free(frame)
end
