-- memcached's built-in proxy in front of a pool of memleased, with failover to a gutter pool:
--   memcached -l 127.0.0.1 -p 22122 -o proxy_config=memcached-proxy.lua
-- It carries the classic and the meta commands, but not lease-get, lease-wait or lease-set.

-- In the same spelling as the pool file, so that keys are placed as the client library places them.
local SERVERS = { "127.0.0.1:11211", "127.0.0.1:11212" }
local GUTTER = { "127.0.0.1:11219" } -- Started with --gutter.
local TIMEOUT_SECONDS = 0.5

local function ketama_pool(addresses)
  local backends = {}
  for index, address in ipairs(addresses) do
    local host, port = address:match("^(.+):(%d+)$")
    backends[index] = mcp.backend(address, host, tonumber(port))
  end
  local ring = mcp.dist_ring_hash
  return mcp.pool(backends, { dist = ring, hash = ring.hash, omode = "twemproxy" })
end

function mcp_config_pools()
  mcp.backend_connect_timeout(TIMEOUT_SECONDS)
  mcp.backend_read_timeout(TIMEOUT_SECONDS)
  mcp.backend_retry_waittime(1)
  return { servers = ketama_pool(SERVERS), gutter = ketama_pool(GUTTER) }
end

-- A miss is an answer. Only a failure sends the request on to the gutter.
local function fail_over(context, server, gutter, request)
  local reply = context:enqueue_and_wait(request, server)
  if reply:ok() then
    return reply
  end
  return context:enqueue_and_wait(request, gutter)
end

-- A delete goes to both, and the client is told if either missed it.
local function send_to_both(context, server, gutter, request)
  context:enqueue(request, { server, gutter })
  context:wait_cond(2, mcp.WAIT_ANY)
  local gutter_reply = context:res_any(gutter)
  return gutter_reply:ok() and context:res_any(server) or gutter_reply
end

local function route(pools, policy)
  local generator = mcp.funcgen_new()
  local server = generator:new_handle(pools.servers)
  local gutter = generator:new_handle(pools.gutter)
  generator:ready({
    f = function(context)
      return function(request)
        return policy(context, server, gutter, request)
      end
    end,
  })
  return generator
end

function mcp_config_routes(pools)
  mcp.attach(mcp.CMD_ANY_STORAGE, route(pools, fail_over))
  local delete = route(pools, send_to_both)
  mcp.attach(mcp.CMD_DELETE, delete)
  mcp.attach(mcp.CMD_MD, delete)
end
