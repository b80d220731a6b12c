target_sources(latchkey PRIVATE member.cpp phaser.cpp registration.cpp)
latchkey_embed_lua(latchkey lua/phaser.lua)
