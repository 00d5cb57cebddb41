"""`--teacher llm:MODEL`: a language model labels some rows, and `auto` learns from them beside any people's."""
