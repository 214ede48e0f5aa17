"""The source, lines and layouts of the program that wrote a trace, from its ELF and DWARF."""
