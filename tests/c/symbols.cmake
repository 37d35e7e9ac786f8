# The shared library exports the functions that the headers declare, and nothing else.
execute_process(COMMAND ${NM} --dynamic --defined-only ${LIBRARY} OUTPUT_VARIABLE table
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^ \n]+\n" exported "${table}")
list(TRANSFORM exported STRIP)

file(GLOB_RECURSE headers ${HEADERS}/*.h)
foreach(header ${headers})
  file(READ ${header} text)
  string(REGEX MATCHALL "\nTD_API [^(]+" found "${text}")
  list(TRANSFORM found REPLACE ".*[ *\n](td_[a-z0-9_]+)$" "\\1")
  list(APPEND declared ${found})
endforeach()

set(extra ${exported})
list(REMOVE_ITEM extra ${declared})
list(REMOVE_ITEM declared ${exported})
if(extra OR declared)
  message(FATAL_ERROR "Exported but not declared: ${extra}\nDeclared but not exported: ${declared}")
endif()
