# Gives sennit::sennit, the shared library, and sennit::static.
include("${CMAKE_CURRENT_LIST_DIR}/sennit-targets.cmake")
