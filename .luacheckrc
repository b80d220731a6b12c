-- Scripts run inside the server, which has Lua 5.1 and these globals.
std = "lua51"
read_globals = { "redis", "KEYS", "ARGV", "bit", "cjson", "cmsgpack", "struct" }
max_line_length = 100
