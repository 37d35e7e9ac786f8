# Turns files under src/ into a C table of their names and texts.

if(CMAKE_SCRIPT_MODE_FILE)
  set(texts "")
  set(rows "")
  set(count 0)
  foreach(name IN LISTS FILES)
    file(READ ${ROOT}/${name} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    string(APPEND texts "static const unsigned char text_${count}[] = {${bytes}0};\n")
    string(APPEND rows "    {\"${name}\", (const char *)text_${count}},\n")
    math(EXPR count "${count} + 1")
  endforeach()
  file(WRITE ${OUTPUT} "#include \"jit/module.h\"\n${texts}"
       "const tdi_file ${PREFIX}_files[] = {\n${rows}};\n"
       "const int ${PREFIX}_file_count = ${count};\n")
  return()
endif()

# Generates `output`, which defines PREFIX_files and PREFIX_file_count for the files that follow.
function(treadle_embed output prefix)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/ OUTPUT_VARIABLE paths)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/src "-DFILES=${ARGN}" -DPREFIX=${prefix}
            -DOUTPUT=${output} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${paths} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
endfunction()
