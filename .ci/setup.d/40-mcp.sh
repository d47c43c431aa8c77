# shellcheck shell=bash
# The MCP client is tried against the protocol's reference servers.
mcp_servers=(@modelcontextprotocol/server-filesystem@2026.8.31 @modelcontextprotocol/server-everything@2026.8.31)
if [ "$(cat "$TOOLS/mcp/.specs" 2>/dev/null)" != "${mcp_servers[*]}" ]; then
  npm install --prefix "$TOOLS/mcp" --no-audit --no-fund --ignore-scripts --save-exact "${mcp_servers[@]}"
  echo "${mcp_servers[*]}" >"$TOOLS/mcp/.specs"
fi
export PATH=$PATH:$TOOLS/mcp/node_modules/.bin
