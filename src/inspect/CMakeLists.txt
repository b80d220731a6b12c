target_sources(latchkey PRIVATE
  console.cpp
  describe.cpp
  description.cpp
  intervene.cpp
  names.cpp)
latchkey_embed_lua(latchkey lua/describe.lua lua/remove.lua)
