target_sources(latchkey PRIVATE
  console.cpp
  describe.cpp
  description.cpp
  diagnose.cpp
  findings.cpp
  intervene.cpp
  names.cpp)
latchkey_embed_lua(latchkey lua/describe.lua lua/remove.lua)
